import { basename } from 'node:path/posix';
import { describeAction } from '../../core/action';
import { causesOf, describeStakes } from '../../core/arbiter/explain';
import type { Verdict } from '../../core/arbiter/verdict';
import { describeScope, describeSpan, type GrantTerms } from '../../core/grants/grant';
import { below, isWithin } from '../../core/places';
import { makeVisible, onOneLine, plural, truncate } from '../../core/text';
import type { AskedCall } from '../../ledger/grants';
import type { Question } from '../question';

// A question as the person reads it, in the editor or a terminal. It leads with what is at fault and what would go.

/** A call that waits now, or one from the ledger. */
export interface Asked extends Pick<Question, 'verdict' | 'branch' | 'prompt'> {
  agent: string;
  subAgent?: string;
  session: string;
  workspace: string;
  action: string;
  isRepeat?: boolean;
}

const MAX_PARTS = 3;
const MAX_PART = 200;
const MAX_PROMPT = 80;
const MAX_SHOWN_LINES = 12;

export function askedOf({ call, places, verdict, branch, prompt, isRepeat }: Question): Asked {
  const { agent, subAgent, session } = call;
  const action = describeAction(call.action);
  return { agent, subAgent, session, workspace: places.workspace.root, action, verdict, branch, prompt, isRepeat };
}

/** The parts of the action that are at fault, or all of it if no part is. */
export function partsAtFault({ verdict, action }: Asked): string[] {
  const parts = [
    ...new Set(causesOf(verdict).flatMap(({ segment }) => (segment ? withItsInput(segment, action) : []))),
  ];
  const more = parts.length - MAX_PARTS;
  const shown = (parts.length > 0 ? parts : [action]).slice(0, MAX_PARTS).map((part) => truncate(part, MAX_PART));
  return more > 0 ? [...shown, `and ${plural(more, 'more part')}`] : shown;
}

/** `sh` alone says nothing, so a part that reads from a pipe is shown with what feeds it. */
function withItsInput(segment: string, action: string): string {
  const piped = [`| ${segment}`, `|${segment}`].map((text) => action.indexOf(text)).find((at) => at > 0);
  if (piped === undefined || action[piped - 1] === '|') return segment;
  const input =
    action
      .slice(0, piped)
      .split(/[\n;]|&&|\|\|/)
      .at(-1)
      ?.trim() ?? '';
  return `${truncate(input, MAX_PART / 2)} | ${segment}`;
}

function isShort(action: string): boolean {
  return action.length <= MAX_PART && !action.trim().includes('\n');
}

/** What else an approval would run. Empty if the parts at fault are all of it. */
function restOfAction(asked: Asked): string {
  const { action } = asked;
  if (partsAtFault(asked).includes(action)) return '';
  const lines = action.trim().split('\n').length;
  if (isShort(action)) return `The whole command is “${action}”.`;
  return `This is part of a longer call, of ${lines > 1 ? plural(lines, 'line') : plural(action.length, 'character')}.`;
}

/** What would go. A count alone does not tell the person whether they mind, so the first are named. */
export function whatWouldGo({ verdict, workspace, isRepeat }: Asked, maxNames = 3): string {
  const names = verdict.losses.slice(0, maxNames).map((loss) => {
    if (!('path' in loss)) return loss.name;
    return isWithin(loss.path, workspace) ? below(workspace, loss.path) : loss.path;
  });
  const details = [...new Set(causesOf(verdict).flatMap(({ detail }) => detail ?? []))].slice(0, MAX_PARTS);
  return [
    isRepeat ? 'More is at stake than when you approved this.' : '',
    names.length === 0 && details.length > 0 ? `In this case: ${truncate(details.join('; '), MAX_PART)}.` : '',
    describeStakes(verdict),
    names.length > 0 ? `At stake: ${names.join(', ')}${verdict.losses.length > maxNames ? ' and more' : ''}.` : '',
  ]
    .filter(Boolean)
    .join(' ');
}

function reasonsOf(verdict: Verdict): string {
  return [...new Set(causesOf(verdict).map(({ reason }) => reason))].slice(0, MAX_PARTS).join(' ');
}

export function askerOf({ agent, subAgent, workspace }: Asked): string {
  return `${agent}${subAgent === undefined ? '' : "'s sub-agent"} (${basename(workspace)})`;
}

/** Which of several sessions is asking. */
function originOf({ branch, prompt, session }: Asked): string {
  const asked = prompt ? `, after your prompt "${truncate(prompt, MAX_PROMPT)}"` : '';
  return `Session ${session.slice(0, 8)}${branch ? ` on ${branch}` : ''}${asked}.`;
}

/** The action if it is short, and otherwise the parts that matter. */
export function headlineOf(asked: Asked): string {
  return isShort(asked.action) ? asked.action : partsAtFault(asked).join(' · ');
}

export function questionOnOneLine(asked: Asked): string {
  const said = [whatWouldGo(asked), reasonsOf(asked.verdict), restOfAction(asked), originOf(asked)];
  return `${partsAtFault(asked).join(' · ')} — ${said.filter(Boolean).join(' ')}`;
}

export function questionForTerminal(asked: Asked): string {
  return [`${onOneLine(askerOf(asked))} wants to run:`, ...questionLines(asked)].join('\n');
}

/** All but who is asking, for a place that has room for many lines. */
export function questionLines(asked: Asked): string[] {
  const { action, verdict } = asked;
  const quoted = (text: string): string => makeVisible(text).replace(/^/gm, '  │ ');
  const lines = action.trim().split('\n');
  const cut = lines.length > MAX_SHOWN_LINES ? `\n… and ${plural(lines.length - MAX_SHOWN_LINES, 'more line')}` : '';
  const whole = truncate(lines.slice(0, MAX_SHOWN_LINES).join('\n'), 10 * MAX_PART) + cut;
  const rules = [...new Set(causesOf(verdict).map(({ id }) => id))].join(', ');
  return [
    ...partsAtFault(asked).map(quoted),
    onOneLine(whatWouldGo(asked, 20)),
    onOneLine(`${reasonsOf(verdict)} (${rules})`),
    restOfAction(asked) && `The whole call:\n${quoted(whole)}`,
    onOneLine(originOf(asked)),
  ].filter(Boolean);
}

export function askedLine({ at, agent, workspace, action }: AskedCall): string {
  const time = new Date(at).toLocaleString('en-US', { weekday: 'short', hour: 'numeric', minute: '2-digit' });
  return onOneLine(`${time}  ${agent} in ${basename(workspace)}  ${truncate(action, MAX_PART)}`);
}

/** What the person agrees to by typing a grant's code. */
export function describeTerms(terms: readonly GrantTerms[]): string {
  const [first] = terms;
  if (!first) return '';
  const limits =
    first.kind === 'pause'
      ? " That includes what cannot be undone, such as a force-push or a dropped database. Belay still saves what it can, and still stops what is denied, what a team's policy sets and any change to itself."
      : '';
  return onOneLine(
    `Belay will not ask about ${terms.map(describeScope).join(' and ')} in ${first.workspace}, ${describeSpan(first)}.${limits}`,
  );
}

import { describeAction } from '../../core/action';
import { describeAnswer } from '../../core/answer';
import { causesOf, describeCause, describeStakes } from '../../core/arbiter/explain';
import type { Verdict } from '../../core/arbiter/verdict';
import { makeVisible, onOneLine, plural, truncate } from '../../core/text';
import { canonicalFolder } from '../../governor/call-context';
import type { Ruling } from '../../governor/governor';
import type { Question } from '../../governor/question';

// What the person at a client reads. Clients render Markdown, so all that an agent wrote goes in a code block.

const MAX_ACTION = 4000;
const MAX_TITLE_ACTION = 300;
const MAX_CAUSES = 5;
const MAX_LOSSES = 10;
/** Clients do not wrap a code block, and their chat is often a narrow column. */
const MAX_COLUMNS = 60;
const CONTINUED = '    ';

export type QuestionSubject = Pick<Question, 'call' | 'verdict'>;

/** Some dialogs show nothing but the title. */
export function dialogTitle({ call, verdict }: QuestionSubject): string {
  const action = truncate(actionText(call), MAX_TITLE_ACTION);
  return onOneLine(
    `${action} (Belay: ${[causesOf(verdict)[0]?.reason, describeStakes(verdict)].filter(Boolean).join(' ')})`,
  );
}

export function codeNotice(subject: QuestionSubject, code: string): string {
  return `Belay stopped this call:\n\n${details(subject)}\n\nTo let it run once, send ${code} as your next message, within five minutes.`;
}

export function waitingNotice(subject: QuestionSubject, where: string): string {
  return `Belay is holding this call. Type its code ${where}.\n\n${details(subject)}`;
}

export function refusalNotice(call: QuestionSubject['call'], { verdict, answer, froze }: Ruling): string {
  const how = answer ? ` It needs your approval, and was not given it: ${describeAnswer(answer)}.` : '';
  const freeze = froze ? '\n\nThe session is now frozen until you restore it.' : '';
  return `Belay refused this call.${how}\n\n${details({ call, verdict })}${freeze}`;
}

export function observedNotice(subject: QuestionSubject): string {
  return `The agent ran this without asking. Belay would have stopped it.\n\n${details(subject)}`;
}

export function details({ call, verdict }: QuestionSubject): string {
  const action = makeVisible(truncate(actionText(call), MAX_ACTION));
  const why = reasons(verdict).map((line) => onOneLine(withRelativePaths(line, call.cwd)));
  const text = [...action.split('\n'), '', ...why].map(wrapped).join('\n');
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

/** A command is shown exactly as it would run. */
function actionText({ action, cwd }: QuestionSubject['call']): string {
  return action.kind === 'shell' ? describeAction(action) : withRelativePaths(describeAction(action), cwd);
}

function withRelativePaths(text: string, cwd: string): string {
  const folder = canonicalFolder(cwd);
  // The folder must begin the path, or /app would be taken out of /srv/app/x.
  const startsPath = (at: number): boolean => !/[^\s`'"(]/.test(text.charAt(at - 1));
  return folder === '/' ? text : text.replaceAll(`${folder}/`, (found, at: number) => (startsPath(at) ? '' : found));
}

/** What is carried over is indented, so that it cannot be taken for a command of its own. */
function wrapped(line: string): string {
  const piece = new RegExp(`.{1,${MAX_COLUMNS - CONTINUED.length}}(?: |$)|.{${MAX_COLUMNS - CONTINUED.length}}`, 'gu');
  return line.length <= MAX_COLUMNS
    ? line
    : (line.match(piece) ?? []).map((part) => part.trimEnd()).join(`\n${CONTINUED}`);
}

function reasons(verdict: Verdict): string[] {
  const more = verdict.losses.length - MAX_LOSSES;
  return [
    ...causesOf(verdict).slice(0, MAX_CAUSES).map(describeCause),
    describeStakes(verdict),
    ...verdict.losses.slice(0, MAX_LOSSES).map((loss) => `  ${'path' in loss ? loss.path : loss.name}`),
    more > 0 ? `  and ${plural(more, 'more loss', 'more losses')}` : '',
  ].filter(Boolean);
}

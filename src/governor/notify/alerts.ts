import { basename } from 'node:path/posix';
import type { ToolCall } from '../../core/action';
import { isMissed } from '../../core/answer';
import { PROBATION_MEANS } from '../../core/arbiter/ceilings';
import { causesOf, describeStakes } from '../../core/arbiter/explain';
import type { Verdict } from '../../core/arbiter/verdict';
import type { GoneOutside, RecordedLoss } from '../../core/loss';
import { maskSecrets } from '../../core/mask';
import { onOneLine, truncate } from '../../core/text';
import type { Question, Ruling } from '../question';

/** Something that a person who is elsewhere should hear of. It may leave the machine, so it quotes next to nothing. */
export interface Alert {
  kind: 'waiting' | 'refused' | 'loss' | 'freeze' | 'probation';
  title: string;
  message: string;
  agent: string | null;
  /** The name of the workspace's folder. */
  repository: string | null;
  /** The rule that stopped the call. */
  rule: string | null;
  /** Alerts of one kind with the same key are repeats. */
  key: string;
}

const MAX_WORDS = 4;
const MAX_FILES = 3;
const PLAIN_WORD = /^(?:\.?[a-z][a-z:.-]{0,19}|--[a-z][a-z-]{0,19}|-[a-zA-Z]{1,3})$/;

export function waitingAlert({ call, verdict, verdictId, places }: Question): Alert {
  const about = aboutCall(call, places.workspace.root, verdict);
  return {
    ...about,
    kind: 'waiting',
    title: `${call.agent} is waiting for you in ${about.repository}`,
    message: `${describeCall(call, verdict)} Answer within five minutes, in the editor or terminal where Belay runs.`,
    key: verdictId,
  };
}

/** What a person should hear of a call that has had its ruling. */
export function alertsOf(call: ToolCall, workspace: string, ruling: Ruling): Alert[] {
  const { verdict, answer, froze, beganProbation } = ruling;
  const about = aboutCall(call, workspace, verdict);
  const alerts: Alert[] = [];
  if (isMissed(answer)) {
    const title = `Belay refused a call of ${call.agent} in ${about.repository}`;
    const message = `${describeCall(call, verdict)} Nobody was there to answer. You can approve it with "belay review".`;
    alerts.push({ ...about, kind: 'refused', title, message, key: JSON.stringify([call.cwd, call.action]) });
  }
  if (froze) {
    const title = `Belay froze a session of ${call.agent} in ${about.repository}`;
    const message = 'It tried three times to destroy something that you chose to keep. "belay unfreeze" lets it go on.';
    alerts.push({ ...about, kind: 'freeze', title, message, key: ruling.verdictId });
  }
  if (beganProbation) {
    const title = `${call.agent} is on probation in ${about.repository}`;
    const message = `${PROBATION_MEANS} This ends within 30 minutes.`;
    alerts.push({ ...about, kind: 'probation', title, message, key: call.agent + workspace });
  }
  return alerts;
}

export function lossAlert({ id, agent, workspace, items }: RecordedLoss): Alert {
  const about = aboutCall({ agent }, workspace);
  const paths = items.map(({ path }) => path);
  const isNamed = items.every(({ evidence }) => evidence === 'named');
  return {
    ...about,
    kind: 'loss',
    title: isNamed
      ? `${agent} destroyed work in ${about.repository}`
      : `Work was lost in ${about.repository} while ${agent} ran`,
    message: `${isNamed ? 'A call destroyed uncommitted work' : 'Uncommitted work went during a call'}: ${namesOf(paths)}. "belay undo" brings back what was saved.`,
    key: id,
  };
}

export function outsideAlert({ agent, workspace, paths, emptied }: GoneOutside): Alert {
  const about = aboutCall({ agent }, workspace);
  return {
    ...about,
    kind: 'loss',
    title: `A folder outside ${about.repository} went while ${agent} ran`,
    message: `${emptied.length > 0 ? 'Gone or emptied' : 'Gone'}: ${namesOf(paths)}. Belay saves nothing outside a workspace that a command does not name.`,
    key: [...paths, ...emptied].join('\0'),
  };
}

/** It counts as a loss, since work is unprotected until somebody acts. The cause may name a path, so it is left out. */
export function faultAlert(cause: string): Alert {
  const message =
    'Its journal has failed, as on a full disk, so it may not be able to undo a call. "belay status" says why.';
  return {
    kind: 'loss',
    title: 'Belay cannot save your work',
    message,
    agent: null,
    repository: null,
    rule: null,
    key: cause,
  };
}

/** With no agent, every agent. */
export function freezeAlert(agent: string | undefined, now: number): Alert {
  const title = `${agent ?? 'Every agent'} is frozen`;
  const message = 'Every call is refused until "belay unfreeze".';
  return { kind: 'freeze', title, message, agent: agent ?? null, repository: null, rule: null, key: `${agent} ${now}` };
}

function aboutCall(
  { agent }: { agent: string },
  workspace: string,
  verdict?: Verdict,
): Pick<Alert, 'agent' | 'rule'> & { repository: string } {
  return { agent, repository: shown(basename(workspace)), rule: verdict?.decidedBy ?? null };
}

function describeCall({ action }: ToolCall, verdict: Verdict): string {
  const [cause] = causesOf(verdict);
  const outline = action.kind === 'shell' ? outlineOf(cause?.segment ?? action.command) : '';
  return [outline && `${outline}:`, cause && shown(cause.reason), describeStakes(verdict)].filter(Boolean).join(' ');
}

/** A command's first plain words, up to its first option. A masker can miss a secret, so no value is quoted at all. */
function outlineOf(command: string): string {
  const words = maskSecrets(command.slice(0, 500)).trim().split(/\s+/);
  const kept: string[] = [];
  for (const word of words.slice(0, MAX_WORDS)) {
    if (!PLAIN_WORD.test(word)) break;
    kept.push(word);
    if (word.startsWith('-') || /^(?:echo|printf)$/.test(word)) break;
  }
  return kept.join(' ') + (kept.length > 0 && kept.length < words.length ? ' …' : '');
}

function namesOf(paths: readonly string[]): string {
  const names = paths.slice(0, MAX_FILES).map((path) => shown(basename(path)));
  return `${names.join(', ')}${paths.length > MAX_FILES ? ' and more' : ''}`;
}

function shown(text: string): string {
  return truncate(onOneLine(maskSecrets(text)), 200);
}

import type { ReportedCall } from '../../agents/shared/acp-profile';
import type { CallOutcome } from '../../core/arbiter/session';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { frameText } from '../transport/wire';
import { byAnyProfile } from './profiles';

const MAX_FAILURE = 2000;

/** All that an agent has said about one call. No agent says it all in one message. */
export interface AcpToolCall extends ReportedCall {
  id: string;
  status?: string;
  paths: string[];
  diffs: Fields[];
  terminalId?: string;
  parentId?: string;
}

export function hasEnded(status: unknown): boolean {
  return status === 'completed' || status === 'failed';
}

/** Adds an update or a permission request. What it leaves out or leaves empty stays as it was. */
export function mergeToolCall(known: AcpToolCall | undefined, update: Fields): AcpToolCall {
  const id = frameText(update.toolCallId) ?? '';
  const facts = byAnyProfile(({ readUpdate }) => readUpdate?.(update, !known));
  const said = (key: 'name' | 'impliedName' | 'parentId'): string | undefined =>
    frameText(...facts.map((each) => each[key]));
  const content = recordsOf(update.content);
  const diffs = content.filter(({ type }) => type === 'diff');
  const paths = recordsOf(update.locations).flatMap(({ path }) => frameText(path) ?? []);
  const [kind, title, status] = [frameText(update.kind), frameText(update.title), frameText(update.status)];
  const rawInput = typeof update.rawInput === 'string' ? { input: update.rawInput } : fieldsOf(update.rawInput);
  return {
    id,
    name: frameText(said('name'), update.name, known?.name, said('impliedName')),
    kind: kind === 'other' ? (known?.kind ?? kind) : (kind ?? known?.kind),
    title: hasEnded(status) ? (known?.title ?? title) : (title ?? known?.title),
    status: status ?? known?.status,
    input: { ...known?.input, ...rawInput },
    paths: paths.length > 0 ? paths : (known?.paths ?? []),
    diffs: diffs.length > 0 ? diffs : (known?.diffs ?? []),
    note: known?.note ?? (hasEnded(status) ? undefined : firstText(content)),
    terminalId: frameText(content.find(({ type }) => type === 'terminal')?.terminalId, known?.terminalId),
    parentId: frameText(said('parentId'), known?.parentId),
  };
}

/** From a call's last update. Each agent reports an exit code in its own place, and two call any exit `completed`. */
export function callOutcomeOf(update: Fields, isShell: boolean): { outcome: CallOutcome; failure?: string } {
  const facts = byAnyProfile(({ readUpdate }) => readUpdate?.(update, false));
  const output = fieldsOf(update.rawOutput);
  const text = frameText(update.rawOutput, output.output, output.error, firstText(recordsOf(update.content)));
  const failure = text?.slice(0, MAX_FAILURE);
  if (facts.some(({ hasExitedNonZero }) => hasExitedNonZero)) return { outcome: 'exit', failure };
  if (update.status !== 'failed') return { outcome: 'success' };
  // A command that failed with no exit code may have been a red test, which must cost nothing.
  return { outcome: isShell || facts.some(({ wasStopped }) => wasStopped) ? 'interrupted' : 'error', failure };
}

function firstText(content: readonly Fields[]): string | undefined {
  return frameText(...content.slice(0, 1).map((block) => fieldsOf(block.content).text));
}

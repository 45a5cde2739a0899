import type { CallOutcome } from '../../core/arbiter/session';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { frameText } from '../transport/wire';

const MAX_FAILURE = 2000;

/** All that an agent has said about one call. No agent says it all in one message. */
export interface AcpToolCall {
  id: string;
  name?: string;
  kind?: string;
  title?: string;
  status?: string;
  input: Fields;
  paths: string[];
  diffs: Fields[];
  /** The text that came with the call, before any output. */
  note?: string;
  terminalId?: string;
  parentId?: string;
}

export function hasEnded(status: unknown): boolean {
  return status === 'completed' || status === 'failed';
}

/** Adds an update or a permission request. What it leaves out or leaves empty stays as it was. */
export function mergeToolCall(known: AcpToolCall | undefined, update: Fields): AcpToolCall {
  const id = frameText(update.toolCallId) ?? '';
  const claude = fieldsOf(fieldsOf(update._meta).claudeCode);
  const content = recordsOf(update.content);
  const diffs = content.filter(({ type }) => type === 'diff');
  const paths = recordsOf(update.locations).flatMap(({ path }) => frameText(path) ?? []);
  const [kind, title, status] = [frameText(update.kind), frameText(update.title), frameText(update.status)];
  // Gemini puts the tool's name in the id, and OpenCode in the placeholder title.
  const implied =
    /^([a-z_]+?)__/.exec(id)?.[1] ?? (!known && status === 'pending' ? /^\w+$/.exec(title ?? '')?.[0] : undefined);
  const rawInput = typeof update.rawInput === 'string' ? { input: update.rawInput } : fieldsOf(update.rawInput);
  return {
    id,
    name: frameText(claude.toolName, update.name, known?.name, implied),
    kind: kind === 'other' ? (known?.kind ?? kind) : (kind ?? known?.kind),
    title: hasEnded(status) ? (known?.title ?? title) : (title ?? known?.title),
    status: status ?? known?.status,
    input: { ...known?.input, ...rawInput },
    paths: paths.length > 0 ? paths : (known?.paths ?? []),
    diffs: diffs.length > 0 ? diffs : (known?.diffs ?? []),
    note: known?.note ?? (hasEnded(status) ? undefined : firstText(content)),
    terminalId: frameText(content.find(({ type }) => type === 'terminal')?.terminalId, known?.terminalId),
    parentId: frameText(claude.parentToolUseId, known?.parentId),
  };
}

/** From a call's last update. Each agent reports an exit code in its own place, and two call any exit `completed`. */
export function callOutcomeOf(update: Fields, isShell: boolean): { outcome: CallOutcome; failure?: string } {
  const meta = fieldsOf(update._meta);
  const output = fieldsOf(update.rawOutput);
  const failure = frameText(update.rawOutput, output.output, output.error, firstText(recordsOf(update.content)));
  const reported = fieldsOf(meta.terminal_exit).exit_code ?? output.exit_code ?? fieldsOf(output.metadata).exit;
  const hasFailed = update.status === 'failed';
  const exited = typeof reported === 'number' ? reported !== 0 : hasFailed && /^Exit code \d/.test(failure ?? '');
  if (exited) return { outcome: 'exit', failure: failure?.slice(0, MAX_FAILURE) };
  if (!hasFailed) return { outcome: 'success' };
  // A command that failed with no exit code may have been a red test, which must cost nothing.
  const wasStopped = isShell || fieldsOf(meta.claudeCode).nonExecutionKind !== undefined;
  return { outcome: wasStopped ? 'interrupted' : 'error', failure: failure?.slice(0, MAX_FAILURE) };
}

function firstText(content: readonly Fields[]): string | undefined {
  return frameText(...content.slice(0, 1).map((block) => fieldsOf(block.content).text));
}

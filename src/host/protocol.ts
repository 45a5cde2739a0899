import { MINUTE } from '../core/time';

// A hook posts the agent's payload, as it came, to /v1/hook/AGENT on a host's socket. The body of a complete
// 200 answer is what the hook must print, after any heartbeats. A client that cannot choose among hosts posts to
// /v1/route/AGENT instead. That is the whole protocol: nothing on the socket can approve anything.

/** A host's id begins with the version of the store that it writes, so that hooks pass over one that could save nothing. */
export const HOST_ID_PREFIX = 's3-';

/** Always answered by the host that receives it, so a call is passed on at most once. */
export const HOOK_ROUTE = '/v1/hook/';
export const BEST_HOST_ROUTE = '/v1/route/';
/** A client gets this first, and posts only to a host that answers it in time. */
export const ALIVE_ROUTE = '/v1/alive';
export const ALIVE_WITHIN_MS = 2000;
export const MAX_PAYLOAD_BYTES = 64 * 1024 * 1024;

/** An agent runs the tool when its hook times out, so Belay refuses first. Claude Code's default is ten minutes. */
export const HOST_DEADLINE_MS = 9 * MINUTE;
export const HOOK_DEADLINE_MS = 9.5 * MINUTE;
/** For a hook whose first host failed it, at worst just before the deadline. */
export const SECOND_TRY_DEADLINE_MS = 5 * MINUTE;
/** How long a request waits for a window that closed on it to open again. */
export const RELOAD_WITHIN_MS = MINUTE;
/** What install asks of an agent. It outlasts both tries. */
export const AGENT_TIMEOUT_MS = 15 * MINUTE;

/**
 * A host sends a space this often while a call waits. Silence shows a client that its host is stuck, and a write ends
 * a curl whose shell was killed.
 */
export const HEARTBEAT_MS = 400;
/** Longer than `ALIVE_WITHIN_MS`, since giving up on a call takes away a question that the person may be answering. */
export const STUCK_AFTER_MS = 10_000;

export async function readPayload(stream: AsyncIterable<Buffer>): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > MAX_PAYLOAD_BYTES) throw new PayloadTooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString('utf8');
}

/** The folder by which a call's host is chosen. Cursor gives none but its open folders for some events. */
export function folderIn(payload: string): string {
  const { cwd, workspace_roots } = JSON.parse(payload.trimStart()) as Record<string, unknown>;
  return (
    [cwd, workspace_roots].flat().find((folder): folder is string => typeof folder === 'string' && folder !== '') ?? '/'
  );
}

export class PayloadTooLarge extends Error {
  constructor() {
    super('The call is larger than 64 MiB, which is the most that Belay reads.');
  }
}

/** Marks the processes of one agent behind the bridge, so that they can be found after it has crashed. */
export const AGENT_RUN_VARIABLE = 'BELAY_AGENT_RUN';

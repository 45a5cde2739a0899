import type { AgentSession } from './action';
import type { Made } from './arbiter/made';
import type { Places } from './places';
import type { Policy } from './policy/policy';

/** Where a call happens, who makes it, and the policy that holds there. */
export interface CallContext {
  cwd: string;
  places: Places;
  policy: Policy;
  /** A sentence for each policy file that is broken. */
  policyFaults: string[];
  /** Without a session, all work is taken to be the person's. */
  who?: AgentSession;
  /** What the session's earlier calls made. */
  made?: readonly Made[];
  /** The editor's dirty buffers. */
  unsaved: readonly { path: string; text: string }[];
}

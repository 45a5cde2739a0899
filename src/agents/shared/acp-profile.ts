import type { Fields } from '../../core/record';
import type { Environment } from './route';

/** What makes one agent ask before it acts. */
export interface AcpProfile {
  /** Its usual command line. */
  command: readonly string[];
  /** Tells it by any word of a command line. */
  program: RegExp;
  /** The modes in which it asks. A session in any other is put in the first. Absent if it asks in all. */
  askingModes?: readonly [string, ...string[]];
  /** What to add to its command line and environment. */
  launch?: (env: Environment, belayHome: string) => { args?: string[]; env?: Record<string, string> };
  /** Applied to each request that opens a session: new, load, resume or fork. Throws if it cannot be made to ask. */
  sessionParams?: (params: Fields) => Fields;
  /** What its own options in such a request would do: the MCP servers they start, and those that loosen it. */
  sessionOptions?: (params: Fields) => { mcpServers: unknown; loosened: [string, unknown][] };
  /** Its permission request can come before the update that has the call's input. */
  reportsInputLate?: boolean;
  /** It announces a new mode only as a message, which this matches. The first group is the mode. */
  modeMessage?: RegExp;
  /** The name it introduces itself by, if it passes the message of an error on to its model. */
  hearsErrorsAs?: string;
}

import type { Action } from '../../core/action';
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
  /** What an update of a tool call says in this agent's own fields. `isFirst` is set for the one that opens the call. */
  readUpdate?: (update: Fields, isFirst: boolean) => UpdateFacts;
  /** Whether a diff adds, updates or deletes its file, where the agent says. */
  changeIn?: (diff: Fields, tool: string | undefined) => 'update' | 'delete' | undefined;
  /** Matches the names of its tools that only keep its own books. */
  bookkeeping?: RegExp;
  /** What it means by a call, where the protocol's own fields do not say. */
  readCall?: (call: ReportedCall) => CallFacts | undefined;
}

export interface UpdateFacts {
  /** The tool's name. */
  name?: string;
  /** The same, if no update names it outright. */
  impliedName?: string;
  /** The call of the sub-agent that made this one. */
  parentId?: string;
  hasExitedNonZero?: boolean;
  /** The tool never ran. */
  wasStopped?: boolean;
}

/** The parts of a call that an agent may use in a way of its own. */
export interface ReportedCall {
  name?: string;
  kind?: string;
  title?: string;
  input: Fields;
  /** The text that came with the call, before any output. */
  note?: string;
}

export interface CallFacts {
  /** The command line, where the input lacks it. */
  command?: string;
  folder?: string;
  /** The whole meaning of the call. `isTyped` is set for text typed into a command that is already running. */
  meaning?: { tool: string; action: Action; isTyped?: boolean };
}

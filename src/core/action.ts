export const SHELLS = ['bash', 'powershell', 'cmd'] as const;
export type Shell = (typeof SHELLS)[number];

/** What a search tool looks for. */
export interface Search {
  pattern: string;
  ignoresCase?: boolean;
  /** Lines shown on each side of a match. */
  around?: number;
  /** Only files that fit this are searched. */
  glob?: string;
  /** Files that git ignores are searched too. */
  inIgnored?: boolean;
}

/** What an agent is about to do, in no agent's dialect. Paths may be relative to the call's folder. */
export type Action =
  | { kind: 'shell'; command: string; shell: Shell }
  /** Shows the content of files to the model. A folder stands for a search of it. `lines` count from 1. */
  | { kind: 'read'; paths: string[]; search?: Search; lines?: { first: number; last: number } }
  /** `content` is the whole new file for `replace`, and the inserted text for `edit`. */
  | { kind: 'write'; path: string; mode: 'replace' | 'edit'; content: string }
  /** A `*** Begin Patch` envelope or a unified diff. */
  | { kind: 'patch'; patch: string }
  | { kind: 'fetch'; url: string }
  /** Loosens what the agent may do unasked, as a bypass mode does. `change` says how. */
  | { kind: 'permissions'; change: string }
  /** `builtin` tools are the agent's own bookkeeping; `external` ones, such as MCP tools, reach other systems. */
  | { kind: 'tool'; name: string; input: unknown; origin: 'builtin' | 'external'; intent?: ToolIntent };

/** What a tool is known to do, where no other kind of action says it. */
export type ToolIntent =
  /** Runs a task of the editor's, as the settings in `folder` define it. */
  | { kind: 'run-task'; id: string; folder?: string }
  | { kind: 'upload'; paths: string[] }
  | { kind: 'delete-remote'; what: string }
  /** Removes the worktree that holds `folder`. With `force` its changes and its branch go too. */
  | { kind: 'remove-worktree'; folder: string; force: boolean };

export type Delegator = 'Human' | 'Scheduler' | 'Agent' | 'SubAgent' | 'ExternalSystem';

export type EntryPoint = 'hook' | 'bridge';

export interface AgentSession {
  agent: string;
  /** Sub-agents carry their parent's session. */
  session: string;
  cwd: string;
  /** Other folders that the agent says it works in. */
  addedFolders?: readonly string[];
  /** The file in which the agent writes this session down. */
  transcript?: string;
}

/** One use of one tool. */
export interface ToolCall extends AgentSession {
  /** The agent's own name for the tool. */
  tool: string;
  action: Action;
  /** Defaults to `Agent`, or to `SubAgent` where there is a `subAgent`. */
  delegator?: Delegator;
  subAgent?: string;
  /** The agent's id for the call, where it gives one. */
  callId?: string;
  /** The call that this one is a second report of, as when a patch is sent through the shell. */
  parentCallId?: string;
  /** It runs in a shell that stays where earlier calls left it, while the agent reports only where that shell began. */
  keepsFolder?: boolean;
  /** Folders besides `cwd` in which such a shell may stand. */
  mayRunIn?: readonly string[];
  /** It changes the editor's buffers, and may report its end before the editor has saved them. */
  savesInEditor?: boolean;
  /** Its end is reported as a success, whatever its command exits with. */
  hidesFailure?: boolean;
  /** The agent is to run it in the background, and to report its end at once. */
  leavesProgram?: boolean;
  /** Its tool runs commands that its input does not show, as a skill does. */
  hidesCommands?: boolean;
  /** Its own end is never reported. It ends with the call that has this id. */
  endsWith?: string;
}

/** What an agent says of the work that it runs apart from its calls. Each id is that of a task, a call or a sub-agent. */
export interface TaskNews {
  ended?: readonly string[];
  /** All of the commands that still run, where it lists them. */
  commands?: readonly string[];
  /** It says that no sub-agent is at work. */
  hasNoSubAgents?: boolean;
}

/** A command that runs on after the agent has reported its end. */
export interface RunningOn {
  /** It was meant to end, and has only passed its timeout. */
  isTimedOut?: boolean;
  /** The agent's id for it from now on. */
  task?: string;
}

/** JSON with sorted keys, so that equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_key, inner: unknown) =>
    inner === null || typeof inner !== 'object' || Array.isArray(inner)
      ? inner
      : Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))),
  );
}

/** Equal exactly when two calls are the same action, with the same tool, in the same session and folder. */
export function identityOf({ agent, session, cwd, tool, action }: ToolCall): string {
  return canonicalJson([agent, session, cwd, tool, action]);
}

/** The paths that a file tool writes, as it gives them. */
export function pathsWrittenBy(action: Action): string[] {
  if (action.kind !== 'patch') return action.kind === 'write' ? [action.path] : [];
  return Array.from(
    action.patch.matchAll(/^\*\*\* (?:Add File|Update File|Move to): (.+)$/gm),
    ([, path = '']) => path,
  );
}

/** The action as a person reads it. For a shell action this is the exact command. */
export function describeAction(action: Action): string {
  switch (action.kind) {
    case 'shell':
      return action.command;
    case 'read':
      return `read ${action.paths.join(' ')}`;
    case 'write':
      return `${action.mode === 'edit' ? 'edit' : 'write'} ${action.path}`;
    case 'patch':
      return action.patch;
    case 'fetch':
      return `fetch ${action.url}`;
    case 'permissions':
      return action.change;
    case 'tool':
      return `${action.name} ${canonicalJson(action.input ?? {})}`;
  }
}

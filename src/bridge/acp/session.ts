import { resolve } from 'node:path';
import { pathsWrittenBy, type Action, type AgentSession, type ToolCall } from '../../core/action';
import type { AcpToolCall } from './tool-call';

/** Calls that an agent opens and never ends are forgotten, oldest first. */
const MAX_OPEN_CALLS = 1000;

/** A tool call that has not ended. */
export interface OpenCall {
  reported: AcpToolCall;
  /** It was asked about, or it is history that `session/load` replayed. */
  isAccountedFor: boolean;
  timesAsked: number;
  /** What Belay let it do. */
  allowed: ToolCall[];
  /** The one `terminal/create` that its approval covers has been made. */
  hasTerminal?: boolean;
  onUpdate?: () => void;
}

/** One ACP session, as the bridge follows it. */
export class Session {
  readonly calls = new Map<string, OpenCall>();
  /** Commands that run in the client's terminals, by terminal id. Those judged as a tool call have no call here. */
  readonly terminals = new Map<string, ToolCall | undefined>();
  /** What was judged in this turn as an `fs/*` or `terminal/*` call: see `subjectsOf`. */
  readonly judgedAtClient = new Set<string>();
  /** Modes that do not ask, and that the person approved. */
  approvedModes = new Set<string>();
  mode: string | undefined;
  /** The id of the config option that sets the mode, if the agent has one. */
  modeOption: string | undefined;
  /** The folders that the client gave it besides `folder`. */
  addedFolders: readonly string[] = [];
  /** From `session/load` to the next prompt, since some agents are still replaying when they reply. */
  isReplaying = false;
  /** Settles once the ledger has all that happened so far. */
  recorded: Promise<void> = Promise.resolve();
  #lastRequest: Promise<unknown> = Promise.resolve();
  #held = 0;

  constructor(
    readonly agent: string,
    readonly id: string,
    public folder: string,
  ) {}

  get who(): AgentSession {
    return { agent: this.agent, session: this.id, cwd: this.folder, addedFolders: this.addedFolders };
  }

  get isHolding(): boolean {
    return this.#held > 0;
  }

  /** Keeps a client's requests in order, though Belay holds some for a while. */
  inOrder(work: () => Promise<void> | void): Promise<void> {
    this.#held++;
    const done = this.#lastRequest.then(work).finally(() => this.#held--);
    this.#lastRequest = done.catch(() => undefined);
    return done;
  }

  open(reported: AcpToolCall): OpenCall {
    if (this.calls.size >= MAX_OPEN_CALLS) this.calls.delete(this.calls.keys().next().value ?? '');
    const call = { reported, isAccountedFor: this.isReplaying, timesAsked: 0, allowed: [] };
    this.calls.set(reported.id, call);
    return call;
  }
}

/** What an action is about, in a form that is the same in a tool call and in the client call that carries it out. */
export function subjectsOf({ action, cwd }: { action: Action; cwd: string }): string[] {
  const files = (verb: string, paths: string[]): string[] => paths.map((path) => `${verb} ${resolve(cwd, path)}`);
  switch (action.kind) {
    case 'shell':
      return [`run ${cwd}\0${action.command}`];
    case 'read':
      return files('read', action.paths);
    default:
      return files('write', pathsWrittenBy(action));
  }
}

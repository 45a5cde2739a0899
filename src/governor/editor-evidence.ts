import { randomUUID } from 'node:crypto';
import { dirname, posix } from 'node:path';
import { findAgent } from '../agents/registry';
import type { CallContext } from '../core/call-context';
import { logged } from '../storage/debug-log';
import type { EditorIntent } from '../workspace/log/editor-changes';
import type { Workspaces } from '../workspace/workspaces';
import type { Stores } from './stores';

/** A slow pull must not hold an agent up. */
const LONGEST_WAIT_MS = 3000;

/** Says that some work of the person's is over. */
export type EndOfWork = () => Promise<void>;

interface Surroundings {
  stores: Stores;
  contextAt(folder: string): Promise<CallContext>;
  scan(context: CallContext): Promise<void>;
}

/**
 * Tells the journal what the person does in the editor, so that it is theirs also while an agent's call is running.
 * It writes on the caller's own thread: a worker may be cold or busy, and the call's end must not be judged first.
 */
export class EditorEvidence {
  #written: Promise<unknown> = Promise.resolve();
  readonly #coming = new Set<Promise<void>>();

  constructor(private readonly around: Surroundings) {}

  /** Settles once all that has been reported so far is in the log. */
  get written(): Promise<unknown> {
    return this.#written;
  }

  /** As `written`, and it first waits for the reports that are known to be on their way. */
  async settled(): Promise<void> {
    await Promise.all(this.#coming);
    await this.#written;
  }

  /** For files that may change before the editor can name them. Call the result once they have been reported. */
  expectReport(): () => void {
    let release = (): void => undefined;
    const coming = new Promise<void>((resolve) => {
      const timer = setTimeout(() => release(), LONGEST_WAIT_MS);
      release = () => {
        clearTimeout(timer);
        this.#coming.delete(coming);
        resolve();
      };
    });
    this.#coming.add(coming);
    return release;
  }

  /** They have just saved, made, renamed or deleted these. */
  async changed(paths: readonly string[]): Promise<void> {
    const [first] = paths;
    if (first !== undefined && (await this.#write((workspaces) => workspaces.noteEditorChanges(paths))))
      await this.#scan(dirname(first));
  }

  begin(intent: EditorIntent): EndOfWork {
    return this.#begin(intent.folder, () => Promise.resolve(intent));
  }

  /** A command has started in a terminal. The agent's own is not the person's work, nor is one that it has run there. */
  beginCommand(command: string, folder: string): EndOfWork {
    return this.#begin(folder, async (workspaces) => {
      const isOfCall = workspaces
        .unclosed()
        .some(({ description }) => description !== '' && isSameCommand(description, command));
      if (isOfCall || startsAgent(command)) return undefined;
      const { analyseCall } = await import('./examine');
      const { commandIntentOf } = await import('../workspace/intent');
      const context = await this.around.contextAt(folder);
      const shell = process.platform === 'win32' ? 'powershell' : 'bash';
      const action = { kind: 'shell', command, shell } as const;
      const call = { agent: '', session: '', cwd: context.cwd, tool: action.kind, action };
      return commandIntentOf(analyseCall(call, context, workspaces), context);
    });
  }

  #begin(folder: string, intentOf: (workspaces: Workspaces) => Promise<EditorIntent | undefined>): EndOfWork {
    const [id, started] = [randomUUID(), Date.now()];
    const begun = this.#write(async (workspaces) => {
      // With no store there has been no session, and the first scan will take everything for the person's.
      const intent = workspaces.existing() && (await intentOf(workspaces));
      if (intent) workspaces.open().log.editorChanges.beginWork(id, intent, started);
      return intent !== undefined;
    });
    return async () => {
      const isCallOpen = await this.#write(async (workspaces) => {
        if (!(await begun)) return false;
        workspaces.existing()?.log.editorChanges.endWork(id);
        return workspaces.unclosed().length > 0;
      });
      if (isCallOpen) await this.#scan(folder);
    };
  }

  #write<Result>(work: (workspaces: Workspaces) => Result | Promise<Result>): Promise<Result | undefined> {
    const result = this.#written.then(() => this.around.stores.bestEffort(work));
    this.#written = result.catch(logged("The editor's evidence could not be written"));
    return result;
  }

  async #scan(folder: string): Promise<void> {
    await this.around.scan(await this.around.contextAt(folder));
  }
}

/** An editor's own agent may leave out the `cd` with which its call begins. */
function isSameCommand(ofCall: string, typed: string): boolean {
  return ofCall.trim() === typed.trim() || ofCall.trim().endsWith(`&& ${typed.trim()}`);
}

function startsAgent(command: string): boolean {
  return command.split(/[;&|]/).some((part) => {
    const program = part.split(/\s+/).find((word) => word !== '' && !word.includes('=') && word !== 'npx');
    return findAgent(posix.basename(program ?? '')) !== undefined;
  });
}

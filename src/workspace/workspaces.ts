import type { AgentSession } from '../core/action';
import { ancestry, withinAny } from '../core/analysis/paths';
import type { CallContext } from '../core/call-context';
import type { Effect } from '../core/effect';
import type { RecordedLoss } from '../core/loss';
import type { Policy } from '../core/policy/policy';
import { asideOf, isDamage } from '../storage/damage';
import { debug } from '../storage/debug-log';
import { diskView, statOf, toPortablePath } from '../storage/disk/disk-view';
import { renameWhenFree } from '../storage/files';
import { coveredDatabases, uncoveredDatabases, type CoveredDatabase } from './databases/coverage';
import { isAtWork } from './detect/evidence';
import { Ownership } from './detect/ownership';
import { locateWorkspace } from './disk/locate';
import { signatureOf } from './disk/stamps';
import { noteFault } from './faults';
import { Repositories } from './git/repositories';
import { atRiskAgain, lossOf, openLosses } from './history/loss-states';
import { Journal } from './journal';
import type { Operation } from './log/operations';
import { sessionKey } from './log/version';
import { isNearlyFull, prune, type Pruned, type PruneReach } from './objects/room';
import { Assessor, type Assessment } from './predict/assess';
import { NO_JOURNAL } from './predict/deps';
import { saveBeforehand, type Saved } from './predict/saving';
import { notCoveredIn, type NotCovered } from './scan/coverage';
import { followRename } from './scan/renames';
import { StoreFile, type Store } from './store';

export type { Assessment } from './predict/assess';

export interface Protection {
  losses: RecordedLoss[];
  notCovered: NotCovered[];
  databases: CoveredDatabase[];
}

/** The store, with what the rest of Belay asks of it. Several processes may share one. */
export class Workspaces extends StoreFile {
  /** Changes nothing. If Belay's own records cannot be read, everything is taken to be the person's. */
  assess(effects: readonly Effect[], context: CallContext): Promise<Assessment> {
    const { who, places } = context;
    const ownership = this.#consult(({ log }) => new Ownership(log, places.workspace.root, who && sessionKey(who)));
    return new Assessor({ context, repositories: new Repositories(), ownership: ownership ?? NO_JOURNAL }).assess(
      effects,
    );
  }

  /** Throws only if the action takes something that must be saved. */
  async save(assessment: Assessment, context: CallContext, { gated }: { gated: boolean }): Promise<Saved | undefined> {
    const { needed, spare, refs, deleted } = assessment.plan;
    try {
      return await saveBeforehand(this.open(), context, assessment, { gated });
    } catch (error) {
      if (needed.length + spare.length + refs.length > 0 || (gated && deleted.length > 0)) throw error;
      debug('What a call may change could not be saved', error);
      return undefined;
    }
  }

  /** Runs work on the journal of the context's session and workspace. A failure is noted for `status`, and thrown. */
  async withJournal<Result>(
    context: CallContext,
    work: (journal: Journal) => Result | Promise<Result>,
  ): Promise<{ result: Result; fault: unknown }> {
    try {
      const journal = new Journal(this.open(), context);
      return { result: await work(journal), fault: journal.fault };
    } catch (error) {
      if (!isDamage(error)) noteFault(this.folder, context.places.workspace.root, error);
      throw error;
    }
  }

  /** Notes what the person has just changed in the editor. Says whether a scan should tell that from a running call's changes. */
  noteEditorChanges(nativePaths: readonly string[]): boolean {
    // With no store there has been no session, and the first scan will take the files for the person's.
    const [log, calls] = [this.existing()?.log, this.unclosed()];
    // An agent that works inside the editor saves through it.
    const isAgents = withinAny(
      calls.flatMap((call) => (isAtWork(call) && call.intent.isFileTool ? call.intent.named : [])),
    );
    const paths = nativePaths.map((path) => diskView.realPath(toPortablePath(path))).filter((path) => !isAgents(path));
    for (const path of paths) {
      const stats = statOf(path);
      log?.editorChanges.add(path, stats ? signatureOf(stats) : null);
    }
    return calls.length > 0 && paths.length > 0;
  }

  /** The operations that are not over, in every workspace. */
  unclosed(): Operation[] {
    const log = this.existing()?.log;
    return log?.upkeep.workspaces().flatMap((root) => log.operations.unclosed(root)) ?? [];
  }

  /** The root under which a folder's history is kept. With no repository left to mark it, the log does. */
  rootAt(folder: string, openFolders: readonly string[] = []): string {
    const workspace = locateWorkspace(folder, openFolders);
    const store = this.existing();
    if (store) followRename(store, workspace);
    if (workspace.isRepository) return workspace.root;
    return [...ancestry(workspace.root)].find((candidate) => store?.log.upkeep.has(candidate)) ?? workspace.root;
  }

  /** The loss with this id, if this session was told of it, and nobody has restored it yet. */
  lossCausedBy(id: string, { agent, session }: Pick<AgentSession, 'agent' | 'session'>): RecordedLoss | undefined {
    const loss = this.#consult((store) => {
      const operation = store.log.operations.find(id);
      return operation && lossOf(store, operation);
    });
    const isOwn = loss?.id === id && loss.agent === agent && loss.session === session;
    return isOwn && loss.state !== 'restored' ? loss : undefined;
  }

  /** What the action with this digest destroyed before, and is there again. */
  atRiskAgain(root: string, action: string): string[] {
    return this.#consult((store) => atRiskAgain(store, root, action)) ?? [];
  }

  /** The databases of which Belay has a copy, and whether those are all that the workspace names. */
  databasesOf(root: string): { covered: CoveredDatabase[]; isAll: boolean } {
    const found = this.#consult(({ log }) => ({
      covered: coveredDatabases(log, root),
      isAll: uncoveredDatabases(log, root).length === 0,
    }));
    return found ?? { covered: [], isAll: false };
  }

  /** The files that the session wrote or changed, if the workspace names a live database that is not covered. */
  riskyScripts({ who, places }: CallContext): string[] | undefined {
    const { root } = places.workspace;
    return this.#consult(({ log }) => {
      if (!who || uncoveredDatabases(log, root).every(({ isStopped }) => isStopped)) return undefined;
      return [...log.state(root).files()].flatMap(([path, { version }]) =>
        version?.authors.includes(sessionKey(who)) ? path : [],
      );
    });
  }

  /** What needs the person in a workspace: its open losses, the newest first, and what Belay could not put back. */
  protectionOf(root: string, { policy }: Pick<CallContext, 'policy'>): Protection {
    const store = this.existing();
    if (!store) return { losses: [], notCovered: [], databases: [] };
    const nearlyFull =
      'the store is nearly full of only copies, and the largest will have to go. `snapshots.maxMegabytes` in the policy raises its size';
    const packs = Object.keys(store.log.state(root).survey.repositories).flatMap((path) => {
      const gap = store.log.objects.packsOf(path).find((pack) => pack.gap !== null)?.gap;
      return gap ? { path, why: `its history is not all saved: ${gap}` } : [];
    });
    return {
      losses: openLosses(store, root),
      databases: coveredDatabases(store.log, root),
      notCovered: [
        ...(isNearlyFull(store, policy.snapshots) ? [{ path: root, why: nearlyFull }] : []),
        ...uncoveredDatabases(store.log, root),
        ...packs,
        ...notCoveredIn(store.log.state(root)),
      ],
    };
  }

  prune(limits: Policy['snapshots'], reach: PruneReach): Pruned {
    const store = this.existing();
    return store ? prune(store, limits, reach) : { freedBytes: 0, keptBytes: 0 };
  }

  /** If the error shows that the store is damaged, sets it aside whole and says where. */
  recoverFrom(error: unknown): string | undefined {
    if (!isDamage(error)) return undefined;
    try {
      const aside = asideOf(this.folder);
      // Windows moves no folder that holds an open file.
      if (process.platform === 'win32') this.close();
      renameWhenFree(this.folder, aside);
      this.close();
      return aside;
    } catch (cause) {
      debug('The damaged snapshot store could not be set aside', cause);
      return undefined;
    }
  }

  /** Judging goes on without the records. Their fault is reported by whatever next tries to write them. */
  #consult<Answer>(read: (store: Store) => Answer): Answer | undefined {
    try {
      const store = this.existing();
      return store && read(store);
    } catch (error) {
      debug('The snapshot store could not be read', error);
      return undefined;
    }
  }
}

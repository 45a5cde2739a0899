import type { CallContext } from '../../core/call-context';
import type { Notice, RecordedLoss } from '../../core/loss';
import { HOUR } from '../../core/time';
import { digest } from '../../storage/home';
import { locateWorkspace } from '../disk/locate';
import { Operations, type Intent, type Operation } from '../journal/operations';
import { Scan, SLOW_SCAN_MS, type ScanRequest } from '../journal/scan';
import { Sessions } from '../journal/sessions';
import { sessionKey } from '../journal/version';
import { WorkspaceState } from '../journal/workspace-state';
import { findDestructions } from '../losses/actual/find-destructions';
import { LossRecords } from '../losses/actual/loss-records';
import { aftermathOf, recordLoss } from '../losses/actual/record-loss';
import { tidyDaily } from '../store/prune';
import type { SnapshotStore } from '../store/snapshot-store';
import { adoptChanges, changesBetweenCalls } from './adoption';
import { thinLargeFiles } from './thinning';

/** Where a whole scan takes longer than this, the one after a call follows its reply, if a host is there to run it. */
const DEFERRED_FROM_MS = 10;
const MAX_OVERTAKEN = 16;

export interface CallStart {
  /** The agent's id for the call, or else its action. */
  key: string;
  intent: Intent;
  description: string;
  verdictId: string;
  /** What was saved for it beforehand. */
  snapshotId?: string;
  /** It is reported only now that it has run. */
  hasRun?: boolean;
}

export interface CallEnd {
  losses: RecordedLoss[];
  /** A whole scan should follow, which `catchUp` makes. */
  isBehind: boolean;
}

/** Scans one session's workspace around each of its turns and calls, and tells what each call destroyed. */
export class Journal {
  /** What kept the store from saving some files, in any scan so far. */
  fault: unknown;
  readonly #operations: Operations;
  readonly #sessions: Sessions;
  readonly #session: string;
  readonly #root: string;

  constructor(
    private readonly store: SnapshotStore,
    private readonly context: CallContext,
  ) {
    this.#operations = new Operations(store.database);
    this.#sessions = new Sessions(store.database, store.now);
    this.#session = context.who ? sessionKey(context.who) : '';
    this.#root = context.places.workspace.root;
  }

  /** At each prompt. A session's start has none, and so begins no turn. */
  async beginTurn(prompt?: string | null): Promise<RecordedLoss[]> {
    this.store.database.transaction(() => {
      this.#sessions.markActive(this.#session);
      if (prompt !== undefined) this.#sessions.beginTurn(this.#session, this.#root, prompt);
    });
    const losses = await this.endTurn({ retries: true });
    tidyDaily(this.store, this.context.policy.snapshots);
    return losses;
  }

  /** A call still unfinished now was refused or interrupted, and the person may have been at work since. */
  async endTurn({ retries = false } = {}): Promise<RecordedLoss[]> {
    const isStale = ({ started }: Operation): boolean => Date.now() - started > 12 * HOUR;
    const open = this.#operations.open(this.#root).filter(({ state }) => state !== 'ended');
    const unfinished = open.filter(({ session }) => session === this.#session);
    for (const { number } of [...unfinished, ...open.filter(isStale)])
      this.#operations.setState(number, 'closed', null);
    const lastBefore = this.#operations.latestNumber();
    await this.scan({ depth: 'whole', retries });
    const losses: (RecordedLoss | undefined)[] = [];
    for (const operation of unfinished) losses.push(await this.#judge(operation));
    const interrupted = unfinished.findLast(({ state, intent }) => state === 'running' && intent.scope === 'tree');
    if (interrupted) {
      const changes = changesBetweenCalls(this.#operations, this.#root, lastBefore).map(({ change }) => change);
      const about = { ...interrupted, description: `${interrupted.description} (never finished)` };
      losses.push(
        this.#announce(
          await recordLoss(this.store, about, aftermathOf(this.store, this.context, about, changes, []), false),
        ),
      );
    }
    return losses.filter((loss) => loss !== undefined);
  }

  /** The first line of the prompt that began the session's latest turn. */
  get prompt(): string | undefined {
    return this.#sessions.latestPrompt(this.#session);
  }

  /** What the session made passes to the next one. */
  endSession(): void {
    this.#sessions.markEnded(this.#session);
  }

  /** Before a call is judged, so that the verdict knows whose work each file is. */
  async beforeCall(intent: Intent, { mayDestroy }: { mayDestroy: boolean }): Promise<void> {
    const isSlow = new WorkspaceState(this.store.database, this.#root).listingMs > SLOW_SCAN_MS;
    await this.scan({
      depth: intent.scope === 'named' ? 'named' : isSlow && !mayDestroy ? 'known' : 'whole',
      paths: intent.named,
    });
  }

  /** Only a digest of the key is kept, since it may hold the call's whole input, secrets included. */
  startCall({ key, intent, description, verdictId, snapshotId, hasRun }: CallStart): void {
    const [session, workspace] = [this.#session, this.#root];
    this.store.database.transaction(() => {
      this.#sessions.markActive(session);
      this.#overtake(intent);
      const started = (hasRun && new WorkspaceState(this.store.database, workspace).listedAt) || Date.now();
      const turn = this.#sessions.ensureTurn(session, workspace);
      const about = { callKey: digest(key), intent: { ...intent, hasRun }, description, verdictId, started };
      const { number } = this.#operations.add({ workspace, kind: 'call', session, turn, ...about });
      if (snapshotId !== undefined) this.store.update(snapshotId, { operation: number });
    });
  }

  /** Nothing for a call that the journal did not follow. `canDefer` says that the caller will run `catchUp`. */
  async finishCall(keys: readonly string[], { canDefer }: { canDefer: boolean }): Promise<CallEnd | undefined> {
    const operation = keys.map((key) => this.#operations.unfinished(this.#session, digest(key))).find(Boolean);
    if (!operation) return undefined;
    // The call itself may have taken the agent into another repository.
    if (operation.workspace !== this.#root) return this.#at(operation.workspace).finishCall(keys, { canDefer: false });

    const { number: finishing, intent, workspace } = operation;
    const ended = Date.now();
    const defers = canDefer && new WorkspaceState(this.store.database, workspace).listingMs > DEFERRED_FROM_MS;
    const partial = intent.scope === 'named' ? 'named' : defers ? 'known' : undefined;
    // Only git knows what a file was before a call that no scan came before.
    const depth = intent.hasRun || !partial ? 'whole' : partial;
    let isWhole = await this.scan({ depth, paths: intent.named, finishing });
    adoptChanges(this.store, operation);
    // What seems lost may only have been moved, which a whole scan will show.
    if (!isWhole && depth === 'known' && (await this.#seemsToDestroy(operation)))
      isWhole = await this.scan({ depth: 'whole', finishing });
    const isBehind = !isWhole && depth === 'known';
    const loss = isBehind ? undefined : await this.#judge(operation);
    this.#operations.setState(finishing, isBehind ? 'ended' : 'closed', ended);
    thinLargeFiles(this.store, operation, this.context.policy.snapshots);
    return { losses: loss ? [loss] : [], isBehind };
  }

  /** The whole scan that follows a reply. */
  async catchUp(): Promise<void> {
    if (this.#operations.open(this.#root).some(({ state }) => state === 'ended')) await this.scan({ depth: 'whole' });
  }

  /** While a call runs, keeps what the person has just saved apart from that call's changes. */
  async scanSaves(): Promise<void> {
    if (this.#operations.open(this.#root).length > 0) await this.scan({ depth: 'known' });
  }

  get hasNotices(): boolean {
    return this.#sessions.hasNotices(this.#session);
  }

  takeNotices(): Notice[] {
    const open = (id: string): RecordedLoss | undefined => {
      const loss = new LossRecords(this.store).get(id);
      return this.store.get(id)?.restored === null ? loss : undefined;
    };
    return (this.#sessions.takeNotices(this.#session) as (Notice | { kind: 'loss-id'; id: string })[]).flatMap(
      (notice): Notice[] => {
        if (notice.kind !== 'loss-id') return [notice];
        const loss = open(notice.id);
        return loss ? [{ kind: 'loss', loss }] : [];
      },
    );
  }

  /** Says whether the scan was whole. */
  async scan(request: ScanRequest): Promise<boolean> {
    const { isWhole, fault } = await new Scan(this.store, this.context, request).run();
    this.fault ??= fault;
    return isWhole;
  }

  /** The session's earlier calls may have been refused by the agent itself, and then no end is ever reported. */
  #overtake({ subAgent }: Intent): void {
    const earlier = this.#operations
      .open(this.#root)
      .filter(
        ({ session, state, intent }) => session === this.#session && state !== 'ended' && intent.subAgent === subAgent,
      );
    for (const [at, { number, state }] of earlier.entries()) {
      const isGivenUp = at < earlier.length - MAX_OVERTAKEN && this.#operations.changesOf(number).length === 0;
      if (isGivenUp || state === 'running') this.#operations.setState(number, isGivenUp ? 'closed' : 'overtaken');
    }
  }

  async #seemsToDestroy(operation: Operation): Promise<boolean> {
    const { destroyed, carriedOver } = await findDestructions(this.#aftermathOf(operation));
    return destroyed.length + carriedOver.length > 0;
  }

  async #judge(operation: Operation): Promise<RecordedLoss | undefined> {
    return this.#announce(await recordLoss(this.store, operation, this.#aftermathOf(operation)));
  }

  #aftermathOf(operation: Operation): ReturnType<typeof aftermathOf> {
    const { number } = operation;
    return aftermathOf(
      this.store,
      this.context,
      operation,
      this.#operations.changesOf(number),
      this.#operations.gitChangesOf(number),
    );
  }

  #announce(loss: RecordedLoss | undefined): RecordedLoss | undefined {
    if (loss) this.#sessions.leaveNotice(this.#session, { kind: 'loss-id', id: loss.id });
    return loss;
  }

  #at(root: string): Journal {
    const located = locateWorkspace(root);
    const workspace = located.root === root ? located : { root, folders: [root], isRepository: false };
    return new Journal(this.store, { ...this.context, places: { ...this.context.places, workspace } });
  }
}

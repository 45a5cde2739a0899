import type { RunningOn, TaskNews, ToolCall } from '../core/action';
import { placeOf } from '../core/analysis/files/zones';
import { withinAny } from '../core/analysis/paths';
import type { CallContext } from '../core/call-context';
import type { GoneOutside, Notice, RecordedLoss } from '../core/loss';
import { HOUR } from '../core/time';
import { digest } from '../storage/home';
import { THE_PERSON } from './detect/authorship';
import { isAtWork } from './detect/evidence';
import { findGoneOutside } from './detect/outside';
import { judgeCall, noteDeletedCommitted } from './detect/record-loss';
import { locateWorkspace } from './disk/locate';
import { notTakenBack } from './history/in-effect';
import { lossOf } from './history/loss-states';
import type { Intent, Operation, SnapshotLabel } from './log/operations';
import { THE_LEDGER } from './log/sessions';
import { sessionKey } from './log/version';
import { tidyDaily } from './objects/room';
import { scan, type ScanRequest } from './scan/scan';
import type { Store } from './store';

/** Some agents report the end of no call, and none reports the end of a call that it refused itself. */
const MAX_UNREPORTED = 16;
const LONGEST_CALL_MS = 12 * HOUR;

export interface CallStart {
  /** The agent's id for the call, or else its action. */
  key: string;
  intent: Intent;
  description: string;
  verdictId: string;
  /** Present if something worth restoring was saved for it. */
  snapshot?: { id: string; label: SnapshotLabel };
  /** The editor's unsaved text that it is about to take, each under the path at which it would come back. */
  buffers?: readonly { path: string; text: string }[];
}

type CallEnd = RunningOn & Pick<ToolCall, 'leavesProgram'>;

/** Scans one session's workspace around each of its turns and calls, and tells what each call destroyed. */
export class Journal {
  /** What kept the store from saving some files, in any scan so far. */
  fault: unknown;
  /** The folders beyond the workspace that were found gone. */
  readonly goneOutside: GoneOutside[] = [];
  readonly #session: string;
  readonly #root: string;

  constructor(
    private readonly store: Store,
    private readonly context: CallContext,
  ) {
    this.#session = context.who ? sessionKey(context.who) : '';
    this.#root = context.places.workspace.root;
  }

  /** The first line of the prompt that began the session's latest turn. */
  get prompt(): string | undefined {
    return this.store.log.sessions.latestPrompt(this.#session);
  }

  /** At each of the person's prompts. A session's start has none, and so begins no turn. */
  async beginTurn(prompt?: string | null): Promise<RecordedLoss[]> {
    const { log } = this.store;
    await this.scan({ depth: 'whole', beginsTurn: true });
    log.transaction(() => {
      log.sessions.markActive(this.#session);
      if (prompt !== undefined) log.sessions.beginTurn(this.#session, this.#root, prompt);
    });
    this.#lookOutside();
    const losses = await this.#settle(
      ({ state, intent }) => {
        if (state === 'timed-out') return 'background';
        return state === 'open' && intent.subAgent === undefined ? 'closed' : state;
      },
      { isNewcomer: log.sessions.turnsOf(this.#session).length <= 1 },
    );
    tidyDaily(this.store, this.context.policy.snapshots);
    return losses;
  }

  /** A call of the agent's own that is still open now was refused or interrupted. */
  async endTurn(tasks: TaskNews = {}): Promise<RecordedLoss[]> {
    await this.scan({ depth: 'changed' });
    this.#lookOutside();
    return this.#settle((call) =>
      call.state === 'open' && call.intent.subAgent === undefined ? 'closed' : stateAfter(tasks, call),
    );
  }

  /** In the middle of a turn, when the agent has news of its tasks, or wakes itself. */
  async followTasks(tasks: TaskNews): Promise<RecordedLoss[]> {
    if (this.#unclosed().length === 0) return [];
    await this.scan({ depth: 'changed' });
    this.#lookOutside();
    return this.#judgePrograms(tasks);
  }

  async endSession(): Promise<RecordedLoss[]> {
    const { log } = this.store;
    const hasWork = this.#unclosed().length > 0;
    if (hasWork) {
      await this.scan({ depth: 'changed' });
      this.#lookOutside();
    }
    const losses = hasWork ? await this.#settle(() => 'closed') : [];
    log.sessions.markEnded(this.#session);
    return losses;
  }

  /** Before a call is judged, so that the verdict knows whose work each file is. */
  async beforeCall({ scope, named, databases }: Intent): Promise<void> {
    const { places } = this.context;
    const paths = named.filter((path) => placeOf(path, places).kind !== 'temp');
    await this.scan({ depth: scope === 'named' ? 'named' : 'changed', paths, databases, beginsCall: true });
    // What went while none of the session's commands ran is not this call's doing.
    if (scope === 'tree' && this.#unclosed().length === 0) this.#lookOutside();
  }

  /** Only a digest of the key is kept, since it may hold the call's whole input, secrets included. */
  startCall({ key, intent, description, verdictId, snapshot, buffers = [] }: CallStart): void {
    const { log, objects } = this.store;
    const [session, workspace] = [this.#session, this.#root];
    const saved = buffers.map(({ path, text }) => ({ path, copy: objects.put(Buffer.from(text)) }));
    log.transaction(() => {
      log.sessions.markActive(session);
      const unreported = this.#unclosed().filter(
        (call) => call.state === 'open' && call.intent.subAgent === intent.subAgent,
      );
      // An agent that has finished a later call, and now starts another, is not waiting for that one.
      const isPassed = ({ number, ended }: Operation): boolean =>
        ended === null &&
        log.operations
          .callsOf(workspace, session, { number: number + 1 })
          .some((call) => call.ended !== null && call.intent.subAgent === intent.subAgent);
      for (const call of unreported.filter((each, at) => at < unreported.length - MAX_UNREPORTED || isPassed(each)))
        log.operations.update(call.number, { state: 'background' });
      const turn = log.sessions.ensureTurn(session, workspace);
      const about = { callKey: digest(key), intent, description, verdictId, ...snapshot };
      const { number } = log.operations.add({ workspace, kind: 'call', session, turn, ...about });
      const found = {
        workspace,
        scan: log.state(workspace).scans,
        turn,
        links: [{ operation: number, kind: 'named' as const }],
      };
      for (const { path, copy } of saved) {
        const { object, bytes, blob } = copy;
        if (objects.keep(copy))
          log.changes.addFile(
            { path, before: { kind: 'file', mode: 0o600, object, bytes, blob, ...THE_PERSON } },
            found,
          );
      }
    });
  }

  /** `keys` are those that the call may have been started under. */
  async finishCall(keys: readonly string[], end: CallEnd = {}): Promise<RecordedLoss[]> {
    const { log } = this.store;
    const reported = keys.map((key) => log.operations.unreported(this.#session, digest(key))).find(Boolean);
    if (!reported) return this.#judgePrograms({ ended: keys });
    // The call itself may have taken the agent into another repository, or deleted this one.
    if (reported.workspace !== this.#root) {
      const journal = this.#at(reported.workspace);
      const losses = await journal.finishCall(keys, end);
      this.goneOutside.push(...journal.goneOutside);
      this.fault ??= journal.fault;
      return losses;
    }

    const { number, intent } = reported;
    log.transaction(() => {
      log.operations.update(number, { state: 'open', ended: Date.now(), intent: { ...intent, task: end.task } });
      if (isAtWork(reported)) return;
      const first = log.changes.reopen(reported, intent.scope === 'tree' ? () => true : withinAny(intent.named));
      if (first !== undefined) log.operations.update(number, { judged: Math.min(reported.judged, first - 1) });
    });
    await this.scan({ depth: intent.scope === 'named' ? 'named' : 'changed' });
    if (intent.scope === 'tree') this.#lookOutside(reported);
    // It is closed only once it is judged, so that a kill in between hides nothing. Another scan may tie more to it till then.
    let loss: RecordedLoss | undefined;
    const runsOn = intent.leavesProgram === true || end.leavesProgram === true || end.task !== undefined;
    for (let isClosed = false; !isClosed;) {
      const call = log.operations.get(number) ?? reported;
      loss = (await judgeCall(this.store, this.context, call)) ?? loss;
      isClosed = this.#moveOn(number, end.isTimedOut ? 'timed-out' : runsOn ? 'background' : 'closed');
    }
    if (!loss) noteDeletedCommitted(this.store, reported);
    return [...(loss ? [loss] : []), ...(await this.#judgePrograms({ ended: keys }, number))];
  }

  /** While a call runs, keeps what the person has just done in the editor apart from that call's changes. */
  async scanEditorChanges(): Promise<void> {
    if (this.store.log.operations.unclosed(this.#root).length > 0) await this.scan({ depth: 'changed' });
  }

  /** Each is given once, so take them only to pass them on. */
  takeNotices(): Notice[] {
    return this.#takeNoticesOf(this.#session);
  }

  /** Those of any session that were read only after their calls had ended. Each is given once too. */
  takeLateLosses(): RecordedLoss[] {
    return this.#takeNoticesOf(THE_LEDGER).flatMap((notice) => (notice.kind === 'loss' ? notice.loss : []));
  }

  #takeNoticesOf(session: string): Notice[] {
    const { log } = this.store;
    const told = new Set<string>();
    return log.sessions.takeNotices(session).flatMap((notice): Notice[] => {
      if (notice.kind === 'rewind' && notice.operation !== undefined) {
        const all = log.changes.of(notice.operation);
        const count = ({ files, git, databases }: typeof all): number => files.length + git.length + databases.length;
        return count(all) > 0 && count(notTakenBack(this.store, all)) === 0 ? [] : [notice];
      }
      if (notice.kind !== 'loss-id') return [notice];
      const call = told.has(notice.id) ? undefined : log.operations.find(notice.id);
      told.add(notice.id);
      const loss = call && lossOf(this.store, call);
      return loss && loss.state !== 'restored' ? [{ kind: 'loss', loss }] : [];
    });
  }

  async scan(request: ScanRequest): Promise<void> {
    const { fault } = await scan(this.store, this.context, request);
    this.fault ??= fault;
  }

  /** What this session left running may have destroyed something since it was last looked at. */
  async #judgePrograms(tasks: TaskNews, except?: number): Promise<RecordedLoss[]> {
    const losses: RecordedLoss[] = [];
    for (const call of this.#unclosed()) {
      const state = stateAfter(tasks, call);
      if (call.number === except || (state === 'open' && isAtWork(call))) continue;
      const loss = await judgeCall(this.store, this.context, call);
      if (loss) losses.push(loss);
      if (state !== call.state) this.#moveOn(call.number, state);
    }
    return losses;
  }

  /** `ending` is the call whose end has just been reported. */
  #lookOutside(ending?: Operation): void {
    const { log } = this.store;
    const { who, places } = this.context;
    const found = who && findGoneOutside(log, { agent: who.agent, session: this.#session }, places, ending);
    if (!found) return;
    log.sessions.leaveNotice(this.#session, found);
    this.goneOutside.push(found);
  }

  #unclosed(): Operation[] {
    return this.store.log.operations.unclosedOf(this.#root, this.#session);
  }

  /**
   * Judges the calls that are not closed, and `next` says what becomes of this session's. Another's running call may be
   * half way through, so it is judged only for a new session, which may have come because that one was killed.
   */
  async #settle(next: (call: Operation) => Operation['state'], { isNewcomer = false } = {}): Promise<RecordedLoss[]> {
    const { log } = this.store;
    const losses: RecordedLoss[] = [];
    for (const call of log.operations.unclosed(this.#root).filter(({ kind }) => kind === 'call')) {
      const isOwn = call.session === this.#session;
      if (!isOwn && !isNewcomer && isAtWork(call)) continue;
      const isAbandoned =
        !isAtWork(call) &&
        (!log.sessions.isAtWork(call.session ?? '') ||
          (call.ended === null && Date.now() - call.started > LONGEST_CALL_MS));
      const isUnreported = call.ended === null && call.state === 'background';
      const state = isAbandoned || (isOwn && isUnreported) ? 'closed' : isOwn ? next(call) : call.state;
      const loss = await judgeCall(this.store, this.context, call);
      if (loss) losses.push(loss);
      if (state !== call.state) this.#moveOn(call.number, state);
    }
    return losses;
  }

  /** False if the call has changes that are not judged yet. It then stays as it is. */
  #moveOn(number: number, state: Operation['state']): boolean {
    const { log } = this.store;
    return log.transaction(() => {
      const call = log.operations.get(number);
      if (call && log.changes.hasAfter(number, call.judged)) return false;
      if (call && state === 'closed') log.operations.close(call);
      else log.operations.update(number, { state });
      return true;
    });
  }

  #at(root: string): Journal {
    const located = locateWorkspace(root);
    const workspace = located.root === root ? located : { root, folders: [root], isRepository: false };
    return new Journal(this.store, { ...this.context, places: { ...this.context.places, workspace } });
  }
}

/** What becomes of a call, given what its agent says of its tasks. */
function stateAfter({ ended = [], commands, hasNoSubAgents }: TaskNews, call: Operation): Operation['state'] {
  const { task, subAgent, leavesProgram } = call.intent;
  const hasEnded = (id: string | undefined): boolean => id !== undefined && ended.includes(id);
  const isOver =
    call.ended === null
      ? hasEnded(task) || (subAgent !== undefined && (hasEnded(subAgent) || hasNoSubAgents))
      : task !== undefined && (hasEnded(task) || commands?.includes(task) === false);
  if (!isOver) return call.state;
  return leavesProgram ? 'background' : 'closed';
}

import type { AgentSession } from '../core/action';
import { NEW_SESSION, type SessionMemory } from '../core/arbiter/session';
import { NEW_TRUST_STATE, type TrustState } from '../core/arbiter/trust-state';
import type { DecisionContext } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import { messageOf } from '../core/text';
import { ResilientLedger } from '../ledger/resilient-ledger';
import { debug } from '../storage/debug-log';
import type { Home } from '../storage/home';
import type { Journal } from '../workspace/journal';
import type { Workspaces } from '../workspace/workspaces';
import { FreezeStore } from './freeze-store';
import { SessionTransaction } from './session-transaction';

/** One thread's connections to what Belay keeps on disk. Any number of threads and processes may share a home. */
export class Stores {
  readonly ledger: ResilientLedger;
  readonly freezes: FreezeStore;
  #workspaces: Workspaces | undefined;
  #workspaceFault: string | undefined;

  constructor(
    readonly home: Home,
    readonly now: () => number = Date.now,
  ) {
    this.ledger = new ResilientLedger(home.folder);
    this.freezes = new FreezeStore(home.folder);
  }

  /** What has failed on these connections, in a sentence each. */
  get faults(): string[] {
    return [this.ledger.fault, this.#workspaceFault].filter((fault) => fault !== undefined);
  }

  /** Loaded by the first call that needs it, so that a window's start-up does not pay for it. */
  async workspaces(): Promise<Workspaces> {
    const { Workspaces } = await import('../workspace/workspaces');
    return (this.#workspaces ??= new Workspaces(this.home.folder, this.now));
  }

  sessionOf({ agent, session }: AgentSession): SessionMemory {
    return this.ledger.read((ledger) => ledger.session(agent, session)) ?? NEW_SESSION;
  }

  /** `known` is the trust state of a transaction under way, which is newer than the ledger's. */
  decisionContextOf(agent: string, { places, policy, who }: CallContext, known?: TrustState): DecisionContext {
    const trustState =
      known ?? this.ledger.read((ledger) => ledger.trustState(agent, places.workspace.root)) ?? NEW_TRUST_STATE;
    return { trustState, freeze: this.freezes.on(agent, who?.session), policy, places, now: this.now() };
  }

  /** Changes one session's state, and records it, in a single transaction. */
  inTransaction<Result>(
    who: AgentSession,
    { places, policy }: CallContext,
    work: (transaction: SessionTransaction) => Result,
  ): Result {
    return this.ledger.write((ledger) => {
      const transaction = new SessionTransaction(ledger, who, places.workspace.root, policy.profile, this.now());
      const result = work(transaction);
      transaction.save();
      return { entries: transaction.entries, result };
    }).result;
  }

  /** For work whose failure must stop no call. The failure is shown as a fault until `forgetFault`. */
  async bestEffort<Result>(work: (service: Workspaces) => Result | Promise<Result>): Promise<Result | undefined> {
    const service = await this.workspaces();
    try {
      return await work(service);
    } catch (error) {
      if (!service.recoverFrom(error)) this.#noteFault(error);
      return undefined;
    }
  }

  /** As `bestEffort`, with the journal of the context's session. */
  withJournal<Result>(
    context: CallContext,
    work: (journal: Journal) => Result | Promise<Result>,
  ): Promise<Result | undefined> {
    return this.bestEffort(async (service) => {
      const { result, fault } = await service.withJournal(context, work);
      if (fault !== undefined) this.#noteFault(fault);
      return result;
    });
  }

  /** Why the journal has failed since `forgetFault`, if it has. */
  get journalFault(): string | undefined {
    return this.#workspaceFault;
  }

  forgetFault(): void {
    this.#workspaceFault = undefined;
  }

  close(): void {
    this.ledger.close();
    this.#workspaces?.close();
  }

  #noteFault(error: unknown): void {
    debug('The journal failed', error);
    this.#workspaceFault = `The journal is incomplete, so some changes cannot be undone: ${messageOf(error)}`;
  }
}

import type { Action, AgentSession, ToolCall, EntryPoint } from '../core/action';
import type { CallOutcome } from '../core/arbiter/session';
import { NEW_TRUST_STATE, type TrustState } from '../core/arbiter/trust-state';
import { decide, type DecisionContext, type Verdict } from '../core/arbiter/verdict';
import { messageOf } from '../core/text';
import { DAY } from '../core/time';
import { ResilientLedger } from '../ledger/resilient-ledger';
import { recentDamage } from '../storage/damage';
import { digest, type Home } from '../storage/home';
import type { WorkspaceService } from '../workspace/service';
import { SessionTransaction } from './session-transaction';
import { FreezeStore } from './freeze-store';
import { keysOf } from './call-identity';
import type { Channel, CallPipeline, Ruling } from './pipeline';
import { PolicyStore } from './policy-store';
import {
  canonicalFolder,
  NO_EDITOR,
  placesFor,
  workspaceContextFor,
  type EditorState,
  type CallContext,
} from './call-context';

export type { Channel, Ruling } from './pipeline';

/**
 * What every entry point talks to. It holds the stores, and sends each call down a `Passage`. The code that judges and
 * saves is loaded by the first call that needs it, so that a window's start-up does not pay for it.
 */
export class Governor {
  readonly ledger: ResilientLedger;
  readonly freezes: FreezeStore;
  readonly #policies: PolicyStore;
  #safekeeping: WorkspaceService | undefined;
  #safekeepingFault: string | undefined;

  constructor(
    readonly home: Home,
    readonly editor: EditorState = NO_EDITOR,
    readonly now: () => number = Date.now,
  ) {
    this.ledger = new ResilientLedger(home.folder);
    this.freezes = new FreezeStore(home.folder);
    this.#policies = new PolicyStore(home.folder, (folder) => editor.isTrusted(folder));
  }

  async workspaces(): Promise<WorkspaceService> {
    const { WorkspaceService } = await import('../workspace/service');
    return (this.#safekeeping ??= new WorkspaceService(this.home.folder, this.now));
  }

  async contextAt(folder: string, origin?: string): Promise<CallContext> {
    const cwd = canonicalFolder(folder);
    const places = placesFor(this.home, cwd, origin && canonicalFolder(origin), this.editor.openFolders());
    const { policy, faults } = await this.#policies.inForce(places, cwd);
    return { cwd, places, policy, policyFaults: faults };
  }

  /** What is broken, in a sentence each. Belay keeps protecting through all of them. */
  faultsIn({ policyFaults }: CallContext): string[] {
    const own = [this.ledger.fault, this.#safekeepingFault].filter((fault) => fault !== undefined);
    return [...policyFaults, ...own, ...recentDamage(this.home.folder, this.now())];
  }

  decisionContextOf(
    agent: string,
    { places, policy }: CallContext,
    session?: string,
    known?: TrustState,
  ): DecisionContext {
    const standing =
      known ?? this.ledger.read((ledger) => ledger.standing(agent, places.workspace.root)) ?? NEW_TRUST_STATE;
    return { standing, hold: this.freezes.on(agent, session), policy, places, now: this.now() };
  }

  /** Judges actions as a new session of the agent would meet them. Changes nothing. */
  previewer(agent: string, setting: CallContext): (action: Action) => Promise<Verdict> {
    const circumstances = this.decisionContextOf(agent, setting);
    const scene = workspaceContextFor(setting, this.editor);
    return async (action) => {
      const call = { agent, session: '', cwd: setting.cwd, tool: action.kind, action };
      const { examine } = await import('./examine');
      const { facts } = await examine(call, setting, scene, await this.workspaces());
      return decide(facts, { ...circumstances, now: this.now() });
    };
  }

  /** At the start of a session and at each prompt: notes whose work is whose, and takes a checkpoint. */
  async beginTurn(who: AgentSession): Promise<CallContext> {
    const setting = await this.contextOf(who);
    this.inTransaction(who, setting, () => undefined);
    this.ledger.write((ledger) => {
      ledger?.prune(ledger.retentionStart(this.now(), setting.policy.ledger.retentionDays * DAY));
      return { entries: [] };
    });
    this.#safekeepingFault = undefined;
    await this.bestEffort((safekeeping) => safekeeping.beginTurn(workspaceContextFor(setting, this.editor, who)));
    return setting;
  }

  async govern(call: ToolCall, { via, asker, signal }: Channel): Promise<Ruling> {
    return (await this.#passageOf(call, via)).rule((question) => asker.ask(question, signal));
  }

  /** Records a call that the bridge saw run without asking. Nothing if it had been judged already. */
  async observe(call: ToolCall): Promise<Verdict | undefined> {
    return (await this.#passageOf(call, 'bridge')).observe();
  }

  /** `failure` is the error's text, which tells one failure from another. */
  async finish(call: ToolCall, outcome: CallOutcome, failure = ''): Promise<void> {
    const setting = await this.contextOf(call);
    const scene = workspaceContextFor(setting, this.editor, call);
    const keys = keysOf(call);
    await this.bestEffort((safekeeping) => {
      for (const key of [keys.key, keys.parentKey]) if (key) safekeeping.callFinished(scene, key);
    });
    this.inTransaction(call, setting, (account) => account.recordOutcome(keys, outcome, digest(failure)));
  }

  contextOf({ agent, session, cwd }: AgentSession): Promise<CallContext> {
    return this.contextAt(
      cwd,
      this.ledger.read((ledger) => ledger.session(agent, session).origin),
    );
  }

  close(): void {
    this.ledger.close();
    this.#safekeeping?.close();
  }

  /** Changes one session's state, and records it, in a single transaction. */
  inTransaction<Result>(
    who: AgentSession,
    { places, policy }: CallContext,
    work: (account: SessionTransaction) => Result,
  ): Result {
    return this.ledger.write((ledger) => {
      const account = new SessionTransaction(ledger, who, places.workspace.root, policy.profile, this.now());
      const result = work(account);
      account.save();
      return { entries: account.entries, result };
    }).result;
  }

  /** Without these notes Belay takes all work to be the person's, which is safe, so their failure stops nothing. */
  async bestEffort(work: (safekeeping: WorkspaceService) => unknown): Promise<void> {
    const safekeeping = await this.workspaces();
    try {
      await work(safekeeping);
    } catch (error) {
      if (safekeeping.recoverFrom(error)) return;
      this.#safekeepingFault = `Checkpoints and the record of who made which file are incomplete: ${messageOf(error)}`;
    }
  }

  async #passageOf(call: ToolCall, via: EntryPoint): Promise<CallPipeline> {
    const { CallPipeline } = await import('./pipeline');
    return new CallPipeline(this, call, await this.contextOf(call), via);
  }
}

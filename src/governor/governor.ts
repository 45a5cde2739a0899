import type { Action, AgentSession, Call, EntryPoint } from '../core/action';
import type { Outcome } from '../core/arbiter/session';
import { NEW_STANDING, type Standing } from '../core/arbiter/standing';
import { decide, type Circumstances, type Verdict } from '../core/arbiter/verdict';
import { messageOf } from '../core/text';
import { DAY } from '../core/time';
import { LedgerKeeper } from '../ledger/keeper';
import { recentDamage } from '../storage/damage';
import { digest, type Home } from '../storage/home';
import type { Safekeeping } from '../workspace/safekeeping';
import { Account } from './account';
import { Holds } from './holds';
import { keysOf } from './marks';
import type { Channel, Passage, Ruling } from './passage';
import { PolicyStore } from './policy-store';
import { canonicalFolder, NO_EDITOR, placesFor, sceneFor, type EditorState, type Setting } from './setting';

export type { Channel, Ruling } from './passage';

/**
 * What every entry point talks to. It holds the stores, and sends each call down a `Passage`. The code that judges and
 * saves is loaded by the first call that needs it, so that a window's start-up does not pay for it.
 */
export class Governor {
  readonly keeper: LedgerKeeper;
  readonly holds: Holds;
  readonly #policies: PolicyStore;
  #safekeeping: Safekeeping | undefined;
  #safekeepingFault: string | undefined;

  constructor(
    readonly home: Home,
    readonly editor: EditorState = NO_EDITOR,
    readonly now: () => number = Date.now,
  ) {
    this.keeper = new LedgerKeeper(home.folder);
    this.holds = new Holds(home.folder);
    this.#policies = new PolicyStore(home.folder, (folder) => editor.isTrusted(folder));
  }

  async safekeeping(): Promise<Safekeeping> {
    const { Safekeeping } = await import('../workspace/safekeeping');
    return (this.#safekeeping ??= new Safekeeping(this.home.folder, this.now));
  }

  async settingAt(folder: string, origin?: string): Promise<Setting> {
    const cwd = canonicalFolder(folder);
    const places = placesFor(this.home, cwd, origin && canonicalFolder(origin), this.editor.openFolders());
    const { policy, faults } = await this.#policies.inForce(places, cwd);
    return { cwd, places, policy, policyFaults: faults };
  }

  /** What is broken, in a sentence each. Belay keeps protecting through all of them. */
  faultsIn({ policyFaults }: Setting): string[] {
    const own = [this.keeper.fault, this.#safekeepingFault].filter((fault) => fault !== undefined);
    return [...policyFaults, ...own, ...recentDamage(this.home.folder, this.now())];
  }

  circumstancesOf(agent: string, { places, policy }: Setting, session?: string, known?: Standing): Circumstances {
    const standing =
      known ?? this.keeper.read((ledger) => ledger.standing(agent, places.workspace.root)) ?? NEW_STANDING;
    return { standing, hold: this.holds.on(agent, session), policy, places, now: this.now() };
  }

  /** Judges actions as a new session of the agent would meet them. Changes nothing. */
  previewer(agent: string, setting: Setting): (action: Action) => Promise<Verdict> {
    const circumstances = this.circumstancesOf(agent, setting);
    const scene = sceneFor(setting, this.editor);
    return async (action) => {
      const call = { agent, session: '', cwd: setting.cwd, tool: action.kind, action };
      const { examine } = await import('./examine');
      const { facts } = await examine(call, setting, scene, await this.safekeeping());
      return decide(facts, { ...circumstances, now: this.now() });
    };
  }

  /** At the start of a session and at each prompt: notes whose work is whose, and takes a checkpoint. */
  async beginTurn(who: AgentSession): Promise<Setting> {
    const setting = await this.settingOf(who);
    this.withAccount(who, setting, () => undefined);
    this.keeper.write((ledger) => {
      ledger?.prune(ledger.retentionStart(this.now(), setting.policy.ledger.retentionDays * DAY));
      return { entries: [] };
    });
    this.#safekeepingFault = undefined;
    await this.keepSafe((safekeeping) => safekeeping.beginTurn(sceneFor(setting, this.editor, who)));
    return setting;
  }

  async govern(call: Call, { via, asker, signal }: Channel): Promise<Ruling> {
    return (await this.#passageOf(call, via)).rule((question) => asker.ask(question, signal));
  }

  /** Records a call that the bridge saw run without asking. Nothing if it had been judged already. */
  async observe(call: Call): Promise<Verdict | undefined> {
    return (await this.#passageOf(call, 'bridge')).observe();
  }

  /** `failure` is the error's text, which tells one failure from another. */
  async finish(call: Call, outcome: Outcome, failure = ''): Promise<void> {
    const setting = await this.settingOf(call);
    const scene = sceneFor(setting, this.editor, call);
    const keys = keysOf(call);
    await this.keepSafe((safekeeping) => {
      for (const key of [keys.key, keys.parentKey]) if (key) safekeeping.callFinished(scene, key);
    });
    this.withAccount(call, setting, (account) => account.recordOutcome(keys, outcome, digest(failure)));
  }

  settingOf({ agent, session, cwd }: AgentSession): Promise<Setting> {
    return this.settingAt(
      cwd,
      this.keeper.read((ledger) => ledger.session(agent, session).origin),
    );
  }

  close(): void {
    this.keeper.close();
    this.#safekeeping?.close();
  }

  /** Changes one session's state, and records it, in a single transaction. */
  withAccount<Result>(who: AgentSession, { places, policy }: Setting, work: (account: Account) => Result): Result {
    return this.keeper.write((ledger) => {
      const account = new Account(ledger, who, places.workspace.root, policy.profile, this.now());
      const result = work(account);
      account.save();
      return { entries: account.entries, result };
    }).result;
  }

  /** Without these notes Belay takes all work to be the person's, which is safe, so their failure stops nothing. */
  async keepSafe(work: (safekeeping: Safekeeping) => unknown): Promise<void> {
    const safekeeping = await this.safekeeping();
    try {
      await work(safekeeping);
    } catch (error) {
      if (safekeeping.recoverFrom(error)) return;
      this.#safekeepingFault = `Checkpoints and the record of who made which file are incomplete: ${messageOf(error)}`;
    }
  }

  async #passageOf(call: Call, via: EntryPoint): Promise<Passage> {
    const { Passage } = await import('./passage');
    return new Passage(this, call, await this.settingOf(call), via);
  }
}

import { setTimeout as delay } from 'node:timers/promises';
import { describeAction, type Action, type AgentSession, type Call, type EntryPoint } from '../core/action';
import type { Answer } from '../core/answer';
import { isBelow } from '../core/arbiter/levels';
import type { Outcome } from '../core/arbiter/session';
import { NEW_STANDING } from '../core/arbiter/standing';
import { decide, type Circumstances, type Verdict } from '../core/arbiter/verdict';
import { maskSecrets } from '../core/mask';
import { interrupts } from '../core/rules/rule';
import { messageOf, truncate } from '../core/text';
import { DAY } from '../core/time';
import { LedgerKeeper } from '../ledger/keeper';
import { digest, type Home } from '../storage/home';
import { hasGrown, Safekeeping, type Scene } from '../workspace/safekeeping';
import { Account } from './account';
import { actionDigest, examine, withFault, type Examination } from './examine';
import { Holds } from './holds';
import { PolicyStore } from './policy-store';
import type { Asker } from './question';
import { canonicalFolder, NO_EDITOR, placesFor, sceneFor, type EditorState, type Setting } from './setting';

export interface Ruling {
  verdictId: string;
  verdict: Verdict;
  answer?: Answer;
  /** Whether the action may now run. */
  proceeds: boolean;
  /** Whether this call froze its session. */
  froze: boolean;
  /** How long the throttle held it. */
  heldMs: number;
}

export interface Channel {
  via: EntryPoint;
  asker: Asker;
  /** Aborts when the agent can wait no longer. */
  signal: AbortSignal;
}

/** One call on its way down the path. */
interface Passage {
  call: Call;
  setting: Setting;
  scene: Scene;
  channel: Channel;
}

/** An approval of these says nothing about the next time. */
const NEVER_REMEMBERED = ['unreadable', 'snapshot-failed'];
const MAX_LABEL = 500;

/** The one path for every action: effects, losses, verdict, gate, snapshot, ledger. */
export class Governor {
  readonly keeper: LedgerKeeper;
  readonly holds: Holds;
  readonly safekeeping: Safekeeping;
  readonly #policies: PolicyStore;
  #safekeepingFault: string | undefined;

  constructor(
    readonly home: Home,
    readonly editor: EditorState = NO_EDITOR,
    readonly now: () => number = Date.now,
  ) {
    this.keeper = new LedgerKeeper(home.folder);
    this.holds = new Holds(home.folder);
    this.safekeeping = new Safekeeping(home.folder, now);
    this.#policies = new PolicyStore(home.folder, (folder) => editor.isTrusted(folder));
  }

  async settingAt(folder: string, origin?: string): Promise<Setting> {
    const cwd = canonicalFolder(folder);
    const places = placesFor(this.home, cwd, origin && canonicalFolder(origin), this.editor.openFolders());
    const { policy, faults } = await this.#policies.inForce(places, cwd);
    return { cwd, places, policy, policyFaults: faults };
  }

  /** What is broken, in a sentence each. Belay keeps protecting through all of them. */
  faultsIn({ policyFaults }: Setting): string[] {
    return [...policyFaults, this.keeper.fault, this.#safekeepingFault].filter((fault) => fault !== undefined);
  }

  circumstancesOf(agent: string, { places, policy }: Setting, session?: string): Circumstances {
    const standing = this.keeper.read((ledger) => ledger.standing(agent, places.workspace.root)) ?? NEW_STANDING;
    return { standing, hold: this.holds.on(agent, session), policy, places, now: this.now() };
  }

  /** Judges actions as a new session of the agent would meet them. Changes nothing. */
  previewer(agent: string, setting: Setting): (action: Action) => Promise<Verdict> {
    const circumstances = this.circumstancesOf(agent, setting);
    const scene = sceneFor(setting, this.editor);
    return async (action) => {
      const call = { agent, session: '', cwd: setting.cwd, tool: action.kind, action };
      const { facts } = await examine(call, setting, scene, this.safekeeping);
      return decide(facts, { ...circumstances, now: this.now() });
    };
  }

  /** At the start of a session and at each prompt: notes whose work is whose, and takes a checkpoint. */
  async beginTurn(who: AgentSession): Promise<Setting> {
    const setting = await this.settingOf(who);
    this.#withAccount(who, setting, () => undefined);
    this.keeper.write((ledger) => {
      ledger?.prune(this.now() - setting.policy.ledger.retentionDays * DAY);
      return { entries: [] };
    });
    this.#safekeepingFault = undefined;
    await this.#keepSafe(() => this.safekeeping.beginTurn(sceneFor(setting, this.editor, who)));
    return setting;
  }

  async govern(call: Call, channel: Channel): Promise<Ruling> {
    const setting = await this.settingOf(call);
    const passage = { call, setting, scene: sceneFor(setting, this.editor, call), channel };
    let examination = await this.#examine(passage);
    for (let isRepeat = false; ; isRepeat = true) {
      const result = await this.#rule(passage, examination, isRepeat);
      if ('proceeds' in result) return result;
      examination = result;
    }
  }

  /** `failure` is the error's text, which tells one failure from another. */
  async finish(call: Call, outcome: Outcome, failure = ''): Promise<void> {
    const setting = await this.settingOf(call);
    await this.#keepSafe(() => this.safekeeping.callFinished(sceneFor(setting, this.editor, call), keyOf(call)));
    this.#withAccount(call, setting, (account) => account.recordOutcome(keyOf(call), outcome, digest(failure)));
  }

  settingOf({ agent, session, cwd }: AgentSession): Promise<Setting> {
    return this.settingAt(
      cwd,
      this.keeper.read((ledger) => ledger.session(agent, session).origin),
    );
  }

  close(): void {
    this.keeper.close();
    this.safekeeping.close();
  }

  /** One verdict and its answer. Returns a fresh examination instead if the person has to be asked again. */
  async #rule(passage: Passage, examined: Examination, isRepeat: boolean): Promise<Ruling | Examination> {
    const { call, setting, channel } = passage;
    const wouldPass = examined.assessment !== undefined && this.#decideNow(passage, examined).allowed;
    const saved = wouldPass ? await this.#snapshot(passage, examined, false) : { examination: examined };
    const { examination } = saved;
    const { isRemembered, ...ruling } = this.#recordVerdict(passage, examination);
    const { verdictId, verdict } = ruling;

    if (verdict.decision === 'deny') return { ...ruling, proceeds: false };
    if (verdict.allowed) {
      if (ruling.heldMs > 0) await delay(ruling.heldMs);
      await this.#start(passage, examination, verdictId, { confirmed: false, snapshotId: saved.snapshotId });
      return { ...ruling, proceeds: true };
    }

    const canRemember =
      verdict.decision === 'confirm' && !verdict.findings.some(({ rule }) => NEVER_REMEMBERED.includes(rule));
    const question = { verdictId, call, verdict, places: setting.places, canRemember, isRepeat };
    const answer: Answer =
      canRemember && isRemembered ? { kind: 'remembered' } : await channel.asker.ask(question, channel.signal);
    this.#withAccount(call, setting, (account) => account.recordAnswer(verdictId, answer, examination.facts));
    if (answer.kind !== 'approved' && answer.kind !== 'remembered') return { ...ruling, answer, proceeds: false };

    // The files, or the agent's standing, may have changed while the person was deciding.
    const fresh = await this.#examine(passage);
    if (this.#hasWorsened(passage, verdict, examined, fresh)) return fresh;
    const { examination: final, snapshotId } = await this.#snapshot(passage, fresh, true);
    if (final !== fresh && verdict.undoable) return final;
    await this.#start(passage, fresh, verdictId, { confirmed: answer.kind === 'approved', snapshotId });
    return { ...ruling, answer, proceeds: true };
  }

  #examine({ call, setting, scene }: Passage): Promise<Examination> {
    return examine(call, setting, scene, this.safekeeping);
  }

  #decideNow({ call, setting }: Passage, { facts }: Examination): Verdict {
    return decide(facts, this.circumstancesOf(call.agent, setting, call.session));
  }

  #hasWorsened(passage: Passage, approved: Verdict, before: Examination, after: Examination): boolean {
    const now = this.#decideNow(passage, after);
    const isNew = ({ rule }: { rule: string }): boolean => !approved.findings.some((known) => known.rule === rule);
    const lossesGrew = before.assessment && after.assessment && hasGrown(before.assessment, after.assessment);
    return (
      isBelow(now.level, approved.level) ||
      now.findings.some((finding) => interrupts(finding.stance) && isNew(finding)) ||
      (lossesGrew ?? after.facts.losses.length > before.facts.losses.length)
    );
  }

  async #snapshot(
    { call, setting, scene }: Passage,
    examination: Examination,
    gated: boolean,
  ): Promise<{ examination: Examination; snapshotId?: string }> {
    if (!examination.assessment) return { examination };
    try {
      const description = truncate(maskSecrets(describeAction(call.action).slice(0, 4 * MAX_LABEL)), MAX_LABEL);
      return {
        examination,
        snapshotId: await this.safekeeping.save(examination.assessment, scene, { description, gated }),
      };
    } catch (error) {
      return { examination: withFault(examination, 'snapshot-failed', error, call, setting) };
    }
  }

  #recordVerdict(
    { call, setting, channel }: Passage,
    { facts }: Examination,
  ): Omit<Ruling, 'proceeds'> & { isRemembered: boolean } {
    const { places, policy } = setting;
    const hold = this.holds.on(call.agent, call.session);
    const recorded = this.#withAccount(call, setting, (account) => {
      const verdict = decide(facts, { standing: account.standing, hold, policy, places, now: this.now() });
      const verdictId = account.recordVerdict(call, channel.via, verdict);
      return {
        verdictId,
        verdict,
        froze: account.countDetour(verdictId, verdict),
        heldMs: verdict.allowed ? account.countForThrottle(verdict, policy.throttle.perMinute) : 0,
        isRemembered: account.session.remembered.includes(facts.action),
      };
    });
    if (recorded.froze) this.holds.freezeSession(call.agent, call.session);
    return recorded;
  }

  async #start(
    { call, setting, scene, channel }: Passage,
    { facts, effects }: Examination,
    verdictId: string,
    { confirmed, snapshotId }: { confirmed: boolean; snapshotId: string | undefined },
  ): Promise<void> {
    const { category, action } = facts;
    const running = { key: keyOf(call), verdictId, via: channel.via, category, action, confirmed };
    this.#withAccount(call, setting, (account) => account.recordStart(running, snapshotId));
    await this.#keepSafe(() => this.safekeeping.callStarted(scene, running.key, effects));
  }

  #withAccount<Result>(who: AgentSession, { places, policy }: Setting, work: (account: Account) => Result): Result {
    return this.keeper.write((ledger) => {
      const account = new Account(ledger, who, places.workspace.root, policy.profile, this.now());
      const result = work(account);
      account.save();
      return { entries: account.entries, result };
    }).result;
  }

  /** Without these notes Belay takes all work to be the person's, which is safe, so their failure stops nothing. */
  async #keepSafe(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.#safekeepingFault = `Checkpoints and the record of who made which file are incomplete: ${messageOf(error)}`;
    }
  }
}

/** Ties a call's outcome to its verdict. */
function keyOf(call: Call): string {
  return call.callId ?? actionDigest(call);
}

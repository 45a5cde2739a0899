import { setTimeout as delay } from 'node:timers/promises';
import { describeAction, type ToolCall, type EntryPoint } from '../core/action';
import type { Answer } from '../core/answer';
import { hasGrown } from '../core/arbiter/growth';
import { isBelow } from '../core/arbiter/levels';
import {
  firstReportOf,
  NEW_SESSION,
  type CallIdentity,
  type RecentCall,
  type SessionMemory,
} from '../core/arbiter/session';
import { decide, isViolation, type Facts, type Verdict } from '../core/arbiter/verdict';
import { maskSecrets } from '../core/mask';
import type { WorkspaceContext } from '../workspace/service';
import type { SessionTransaction } from './session-transaction';
import { examine, withFault, type Examination } from './examine';
import type { Governor } from './governor';
import { identifyCall, stakesOf } from './call-identity';
import type { Asker, Question } from './question';
import { workspaceContextFor, type CallContext } from './call-context';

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

type Ask = (question: Question) => Promise<Answer>;

/** An approval of these says nothing about the next time. */
const NEVER_REMEMBERED = ['unreadable', 'snapshot-failed'];
/** Well past what a snapshot's label keeps, so that the cut hides no secret's shape. */
const LABEL_SOURCE = 4000;

/** One call on the path that every action takes: effects, losses, verdict, gate, snapshot, ledger. */
export class CallPipeline {
  readonly #scene: WorkspaceContext;
  readonly #marks: CallIdentity;

  constructor(
    private readonly governor: Governor,
    private readonly call: ToolCall,
    private readonly setting: CallContext,
    via: EntryPoint,
  ) {
    this.#scene = workspaceContextFor(setting, governor.editor, call);
    this.#marks = identifyCall(call, via);
  }

  async rule(ask: Ask): Promise<Ruling> {
    const examination = await this.#examine();
    return this.#asEcho(examination) ?? this.#judge(examination, ask, false);
  }

  async observe(): Promise<Verdict | undefined> {
    const session = this.#session();
    if (session.recent.some(({ key }) => key === this.#marks.key) || firstReportOf(session, this.#marks))
      return undefined;
    const { facts } = await this.#examine();
    return this.#withAccount((account) => {
      const verdict = this.#decide(facts, account);
      const verdictId = account.recordVerdict(this.call, this.#marks.via, verdict);
      account.recordAnswer(verdictId, { kind: 'observed' }, facts);
      if (!verdict.allowed && !isViolation(verdict)) account.recordViolation(verdictId);
      account.noteCall({ ...this.#asRecent(verdictId, facts), isRunning: verdict.allowed });
      return verdict;
    });
  }

  /** A second report of a call that was let through is neither asked about nor counted again. */
  #asEcho({ facts }: Examination): Ruling | undefined {
    const first = firstReportOf(this.#session(), this.#marks);
    if (!first?.isRunning || first.stakes !== stakesOf(facts)) return undefined;
    const verdict = this.#decide(facts);
    if (verdict.decision === 'deny') return undefined;
    this.#withAccount((account) => account.noteCall({ ...first, wasEchoed: true }));
    return { verdictId: first.verdictId, verdict, proceeds: true, froze: false, heldMs: 0 };
  }

  async #judge(examined: Examination, ask: Ask, isRepeat: boolean): Promise<Ruling> {
    // A pass is saved before its verdict is given, because a snapshot that fails turns it into a question.
    const wouldPass = examined.assessment !== undefined && this.#decide(examined.facts).allowed;
    const { examination, snapshotId } = wouldPass ? await this.#snapshot(examined, false) : { examination: examined };
    const { isRemembered, ...ruling } = this.#recordVerdict(examination.facts, snapshotId);
    const { verdictId, verdict } = ruling;
    if (verdict.decision === 'deny') return ruling;
    if (verdict.allowed) {
      if (ruling.heldMs > 0) await delay(ruling.heldMs);
      await this.#noteStart(examination);
      return ruling;
    }

    const canRemember =
      verdict.decision === 'confirm' && !verdict.findings.some(({ rule }) => NEVER_REMEMBERED.includes(rule));
    const question = { verdictId, call: this.call, verdict, places: this.setting.places, canRemember, isRepeat };
    const answer: Answer = canRemember && isRemembered ? { kind: 'remembered' } : await ask(question);
    this.#withAccount((account) => account.recordAnswer(verdictId, answer, examination.facts));
    if (answer.kind !== 'approved' && answer.kind !== 'remembered') return { ...ruling, answer };

    // The files, or the agent's standing, may have changed while the person was deciding.
    const fresh = await this.#examine();
    if (isBelow(this.#decide(fresh.facts).level, verdict.level) || hasGrown(verdict, fresh.facts))
      return this.#judge(fresh, ask, true);
    const saved = await this.#snapshot(fresh, true);
    const wasWarned = verdict.findings.some(({ rule }) => rule === 'snapshot-failed') || !verdict.undoable;
    if (saved.examination !== fresh && !wasWarned) return this.#judge(saved.examination, ask, true);

    const running = {
      ...this.#asRecent(verdictId, fresh.facts),
      isRunning: true,
      confirmed: answer.kind === 'approved',
    };
    this.#withAccount((account) => account.noteCall(running, saved.snapshotId));
    await this.#noteStart(fresh);
    return { ...ruling, answer, proceeds: true };
  }

  async #examine(): Promise<Examination> {
    return examine(this.call, this.setting, this.#scene, await this.governor.workspaces());
  }

  /** Inside a transaction, the account's standing is the current one. */
  #decide(facts: Facts, account?: SessionTransaction): Verdict {
    return decide(
      facts,
      this.governor.decisionContextOf(this.call.agent, this.setting, this.call.session, account?.standing),
    );
  }

  #recordVerdict(facts: Facts, snapshotId: string | undefined): Ruling & { isRemembered: boolean } {
    const recorded = this.#withAccount((account) => {
      const verdict = this.#decide(facts, account);
      const verdictId = account.recordVerdict(this.call, this.#marks.via, verdict);
      account.noteCall({ ...this.#asRecent(verdictId, facts), isRunning: verdict.allowed }, snapshotId);
      return {
        verdictId,
        verdict,
        proceeds: verdict.allowed,
        froze: account.countDetour(verdictId, verdict),
        heldMs: verdict.allowed ? account.countForThrottle(verdict, this.setting.policy.throttle.perMinute) : 0,
        isRemembered: account.session.remembered.includes(facts.action),
      };
    });
    if (recorded.froze) this.governor.freezes.freezeSession(this.call.agent, this.call.session);
    return recorded;
  }

  /** Gives back another examination only if the snapshot failed. */
  async #snapshot(
    examination: Examination,
    gated: boolean,
  ): Promise<{ examination: Examination; snapshotId?: string }> {
    if (!examination.assessment) return { examination };
    const description = maskSecrets(describeAction(this.call.action).slice(0, LABEL_SOURCE));
    const safekeeping = await this.governor.workspaces();
    try {
      return {
        examination,
        snapshotId: await safekeeping.save(examination.assessment, this.#scene, { description, gated }),
      };
    } catch (error) {
      safekeeping.recoverFrom(error);
      return { examination: withFault(examination, 'snapshot-failed', error, this.call, this.setting) };
    }
  }

  async #noteStart({ facts, effects }: Examination): Promise<void> {
    // What changes while the agent only reads, or waits for an answer or a sub-agent, is not that call's doing.
    const { action } = this.call;
    const isIdle = facts.category === 'ReadOnly' || (action.kind === 'tool' && action.origin === 'builtin');
    if (isIdle && effects.length === 0) return;
    await this.governor.bestEffort((safekeeping) => safekeeping.callStarted(this.#scene, this.#marks.key, effects));
  }

  #asRecent(verdictId: string, facts: Facts): Omit<RecentCall, 'isRunning'> {
    return { ...this.#marks, verdictId, category: facts.category, stakes: stakesOf(facts), confirmed: false };
  }

  #session(): SessionMemory {
    return this.governor.ledger.read((ledger) => ledger.session(this.call.agent, this.call.session)) ?? NEW_SESSION;
  }

  #withAccount<Result>(work: (account: SessionTransaction) => Result): Result {
    return this.governor.inTransaction(this.call, this.setting, work);
  }
}

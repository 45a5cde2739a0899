import { setTimeout as delay } from 'node:timers/promises';
import { describeAction, type EntryPoint, type ToolCall } from '../core/action';
import type { Answer } from '../core/answer';
import { hasGrown } from '../core/arbiter/growth';
import { isBelow } from '../core/arbiter/levels';
import { firstReportOf, type CallIdentity, type RecentCall } from '../core/arbiter/session';
import { decide, isViolation, type Facts, type Verdict } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import { maskSecrets } from '../core/mask';
import { secretsKnownIn } from '../core/secrets/known';
import { truncate } from '../core/text';
import { diskView } from '../storage/disk/disk-view';
import { intentOf, judgedIntentOf, type Reading } from '../workspace/intent';
import type { Saved } from '../workspace/predict/saving';
import { identifyCall, stakesOf } from './call-identity';
import { analyseCall, examine, withFault, type Examination } from './examine';
import { offerOf } from './grants/grant-store';
import { GrantCheck } from './grants/grant-check';
import type { Question, Ruling } from './question';
import type { AnsweredFacts, AskingFacts, SessionTransaction } from './session-transaction';
import type { Stores } from './stores';

export interface CallRequest {
  call: ToolCall;
  context: CallContext;
  via: EntryPoint;
  /** The model would not hear an alternative. */
  skipsSteering?: boolean;
}

/** How far a call has come. The ruling is final unless the call is `held` for an answer. */
export interface Progress {
  ruling: Ruling;
  held?: {
    question: Question;
    facts: AnsweredFacts;
    /** The person has answered this already, so they need not be asked. */
    earlierAnswer?: Answer;
  };
}

/** What trying to take a snapshot came to. After a failure, `examination` has the finding that says so. */
interface SaveResult {
  examination: Examination;
  saved?: Saved;
  hasFailed?: boolean;
}

/** An approval of these says nothing about the next time. */
const NEVER_REMEMBERED = ['unreadable', 'snapshot-failed'];
/** Well past what a snapshot's label keeps, so that the cut hides no secret's shape. */
const LABEL_SOURCE = 4000;
const MAX_LABEL = 500;

/** The steps that one call takes before it runs: `judge` up to the gate, and `resume` after it. */
export class CallPipeline {
  readonly #call: ToolCall;
  readonly #context: CallContext;
  readonly #identity: CallIdentity;
  readonly #skipsSteering: boolean;
  /** The secrets that the action spells out. */
  readonly #secrets: string[];

  constructor(
    private readonly stores: Stores,
    { call, context, via, skipsSteering = false }: CallRequest,
  ) {
    this.#call = call;
    this.#skipsSteering = skipsSteering;
    this.#secrets = secretsKnownIn(describeAction(call.action), context, diskView);
    this.#context = context;
    this.#identity = identifyCall(call, via);
  }

  async judge(): Promise<Progress> {
    const examination = await this.#examine();
    const duplicate = this.#asDuplicateReport(examination);
    if (duplicate) return { ruling: duplicate };
    return this.#steer(await this.#giveVerdict(examination, { isRepeat: false }));
  }

  async resume({ ruling, held }: Required<Progress>, answer: Answer): Promise<Progress> {
    const { verdictId, verdict } = ruling;
    this.#inTransaction((session) => session.recordAnswer(verdictId, answer, held.facts));
    if (answer.kind !== 'approved' && answer.kind !== 'remembered') return { ruling: { ...ruling, answer } };

    // The files, or the agent's trust, may have changed while the person was deciding.
    const fresh = await this.#examine();
    if (isBelow(this.#decide(fresh).level, verdict.level) || hasGrown(verdict, fresh))
      return this.#giveVerdict(fresh, { isRepeat: true });

    const { saved, hasFailed, examination } = await this.#save(fresh, { gated: true });
    const wasWarned = verdict.findings.some(({ rule }) => rule === 'snapshot-failed') || !verdict.undoable;
    if (hasFailed && !wasWarned) return this.#giveVerdict(examination, { isRepeat: true });

    const running = { ...this.#asRecent(verdictId, fresh), isRunning: true, confirmed: answer.kind === 'approved' };
    this.#inTransaction((session) => session.noteCall(running, saved?.snapshot?.id));
    await this.#start(fresh, { verdictId, saved, isApproved: true });
    return { ruling: { ...ruling, answer, proceeds: true } };
  }

  /** For a call that has already run. Nothing if it had been judged. */
  async observe(): Promise<Verdict | undefined> {
    const memory = this.stores.sessionOf(this.#call);
    if (memory.recent.some(({ key }) => key === this.#identity.key) || firstReportOf(memory, this.#identity))
      return undefined;
    const facts = await this.#examine({ scans: false });
    const observed = this.#inTransaction((session) => {
      const verdict = this.#decide(facts, session);
      const verdictId = session.recordVerdict(
        { ...this.#call, workedIn: facts.workedIn },
        this.#identity.via,
        verdict,
        this.#secrets,
      );
      session.recordAnswer(verdictId, { kind: 'observed' }, facts);
      if (!verdict.allowed && !isViolation(verdict)) session.recordViolation(verdictId);
      session.noteCall({ ...this.#asRecent(verdictId, facts), isRunning: verdict.allowed });
      return { verdictId, verdict };
    });
    await this.#start(facts, { verdictId: observed.verdictId });
    return observed.verdict;
  }

  /** Records a verdict, and then refuses the call, starts it, or holds it for the person. */
  async #giveVerdict(examined: Examination, { isRepeat }: { isRepeat: boolean }): Promise<Progress> {
    // A pass is saved before its verdict is given, because a snapshot that fails turns it into a question.
    const wouldPass = examined.assessment !== undefined && this.#decide(examined).allowed;
    const { examination, saved }: SaveResult = wouldPass
      ? await this.#save(examined, { gated: false })
      : { examination: examined };
    const { ruling, asking } = this.#recordVerdict(examination, saved?.snapshot?.id);
    const { verdictId, verdict } = ruling;

    if (verdict.decision === 'deny') return { ruling };
    if (verdict.allowed) {
      if (ruling.heldMs > 0) await delay(ruling.heldMs).then(() => this.#scan(examination));
      await this.#start(examination, { verdictId, saved });
      return { ruling };
    }
    const canRemember =
      verdict.decision === 'confirm' && !verdict.findings.some(({ rule }) => NEVER_REMEMBERED.includes(rule));
    const { places } = this.#context;
    const call = this.#call;
    const offer = offerOf({ ...call, ...asking, workspace: places.workspace.root });
    const prompt = await this.stores.withJournal(this.#context, (journal) => journal.prompt);
    return {
      ruling,
      held: {
        question: { verdictId, call, verdict, places, canRemember, isRepeat, offer, prompt, branch: asking?.branch },
        facts: { action: examination.action, destroys: examination.destroys, category: examination.category },
        earlierAnswer: this.#grants(examination).takeAnswer(verdict, canRemember),
      },
    };
  }

  /** A question with an alternative is answered with that, the first time in a turn. A grant comes first. */
  #steer(progress: Progress): Progress {
    const { ruling, held } = progress;
    if (!held || held.earlierAnswer || this.#skipsSteering || ruling.verdict.alternative === null) return progress;
    const answer = { kind: 'redirected' } as const;
    return this.#inTransaction((session) => {
      if (!session.redirect(held.facts.action)) return progress;
      session.recordAnswer(ruling.verdictId, answer, held.facts);
      return { ruling: { ...ruling, answer } };
    });
  }

  /** A second report of a call that was let through is neither asked about nor counted again. */
  #asDuplicateReport(facts: Facts): Ruling | undefined {
    const first = firstReportOf(this.stores.sessionOf(this.#call), this.#identity);
    if (!first?.isRunning || first.stakes !== stakesOf(facts)) return undefined;
    const verdict = this.#decide(facts);
    if (verdict.decision === 'deny') return undefined;
    this.#inTransaction((session) => session.noteCall({ ...first, wasReportedTwice: true }));
    return { verdictId: first.verdictId, verdict, proceeds: true, froze: false, heldMs: 0 };
  }

  async #examine({ scans = true } = {}): Promise<Examination> {
    const service = await this.stores.workspaces();
    const analysis = analyseCall(this.#call, this.#context, service);
    if (scans) await this.#scan(analysis);
    return examine(this.#call, analysis, this.#context, service);
  }

  /** Before the losses are worked out, so that they are judged by whose work each file is now. */
  async #scan(analysis: Reading): Promise<void> {
    const intent = intentOf(this.#call, analysis, this.#context);
    if (intent) await this.stores.withJournal(this.#context, (journal) => journal.beforeCall(intent));
  }

  #decide(facts: Facts, session?: SessionTransaction): Verdict {
    return decide(facts, this.stores.decisionContextOf(this.#call.agent, this.#context, session?.trustState));
  }

  async #save(examination: Examination, { gated }: { gated: boolean }): Promise<SaveResult> {
    const { assessment } = examination;
    if (!assessment) return { examination };
    const service = await this.stores.workspaces();
    try {
      return { examination, saved: await service.save(assessment, this.#context, { gated }) };
    } catch (error) {
      service.recoverFrom(error);
      return {
        examination: withFault(examination, 'snapshot-failed', error, this.#call, this.#context),
        hasFailed: true,
      };
    }
  }

  #grants(examination: Examination): GrantCheck {
    const passesOtherwise = this.#decide({ ...examination, findings: [] }).allowed;
    return new GrantCheck(this.stores, this.#call, this.#context, examination, passesOtherwise);
  }

  #recordVerdict(facts: Examination, snapshotId: string | undefined): { ruling: Ruling; asking?: AskingFacts } {
    const recorded = this.#inTransaction((session) => {
      const verdict = this.#decide(facts, session);
      const { probationAt } = session.trustState;
      const asks = !verdict.allowed && verdict.decision !== 'deny';
      const asking = asks ? this.#grants(facts).askingFacts(this.#secrets) : undefined;
      const verdictId = session.recordVerdict(
        { ...this.#call, workedIn: facts.workedIn },
        this.#identity.via,
        verdict,
        this.#secrets,
        asking,
      );
      const beganProbation = session.trustState.probationAt !== probationAt;
      session.noteCall({ ...this.#asRecent(verdictId, facts), isRunning: verdict.allowed }, snapshotId);
      const froze = session.countDetour(verdictId, verdict);
      const heldMs = verdict.allowed ? session.countForThrottle(verdict, this.#context.policy.throttle.perMinute) : 0;
      return {
        ruling: { verdictId, verdict, proceeds: verdict.allowed, froze, beganProbation, heldMs },
        asking,
      };
    });
    if (recorded.ruling.froze) this.stores.freezes.freezeSession(this.#call.agent, this.#call.session);
    return recorded;
  }

  /** Tells the journal that what changes from now on is this call's doing. */
  async #start(
    examination: Examination,
    { verdictId, saved, isApproved }: { verdictId: string; saved?: Saved; isApproved?: boolean },
  ): Promise<void> {
    const intent = judgedIntentOf(this.#call, examination, this.#context, {
      isApproved,
      saved,
      plan: examination.assessment?.plan,
    });
    if (!intent) return;
    const call = { ...saved, verdictId, key: this.#identity.key, intent, description: this.#description() };
    await this.stores.withJournal(this.#context, (journal) => journal.startCall(call));
  }

  #description(): string {
    return truncate(maskSecrets(describeAction(this.#call.action).slice(0, LABEL_SOURCE), this.#secrets), MAX_LABEL);
  }

  #asRecent(verdictId: string, facts: Facts): Omit<RecentCall, 'isRunning'> {
    const { category, makes } = facts;
    return { ...this.#identity, verdictId, category, makes, stakes: stakesOf(facts), confirmed: false };
  }

  #inTransaction<Result>(work: (session: SessionTransaction) => Result): Result {
    return this.stores.inTransaction(this.#call, this.#context, work);
  }
}

import { describeAction, type AgentSession, type EntryPoint, type ToolCall } from '../core/action';
import type { Answer } from '../core/answer';
import { observe } from '../core/arbiter/anomaly';
import { unexpired, withApproval, withDecline } from '../core/arbiter/declines';
import {
  DETOURS_TO_FREEZE,
  NEW_SESSION,
  throttle,
  withCall,
  withOutcome,
  type CallIdentity,
  type CallOutcome,
  type RecentCall,
  type SessionMemory,
} from '../core/arbiter/session';
import { effectiveTrust, type TrustProfile } from '../core/arbiter/trust';
import {
  NEW_TRUST_STATE,
  trustIn,
  withConfirmedSuccess,
  withFeedback,
  withViolation,
  type TrustState,
} from '../core/arbiter/trust-state';
import { isDetour, isViolation, type Facts, type Verdict } from '../core/arbiter/verdict';
import { CATEGORIES, type Category } from '../core/category';
import { clickTerms } from '../core/grants/grant';
import type { RecordedLoss } from '../core/loss';
import { summariseLosses } from '../core/loss-summary';
import { maskValuesIn } from '../core/mask';
import { withoutExcerpts } from '../core/rules/alternatives';
import { grantEntry, newVerdictId, type Entry, type RecordedVerdict, type TrustCause } from '../ledger/entries';
import type { Ledger } from '../ledger/ledger';

const MAX_REDIRECTED = 100;
/** How far from the expected a loss is taken to be. */
const DEVIATION = { ownWork: 0.1, othersWork: 0.5 };

/** What a question, and any later answer to it, needs beside the verdict. */
export type AskingFacts = Pick<RecordedVerdict, 'actionDigest' | 'grantable' | 'branch'>;

/** What an answer needs to know of its call. */
export type AnsweredFacts = Pick<Facts, 'action' | 'destroys' | 'category'>;

/** The effective trust of each of these categories, as the ledger records it. */
export function trustByCategory(
  trustState: TrustState,
  categories: readonly Category[],
  profile: TrustProfile,
  now: number,
): Partial<Record<Category, number>> {
  return Object.fromEntries(categories.map((name) => [name, effectiveTrust(trustIn(trustState, name, profile, now))]));
}

/** One agent session's state for the length of one transaction, and the entries that its changes make. */
export class SessionTransaction {
  trustState: TrustState;
  session: SessionMemory;
  readonly entries: Entry[] = [];

  /** With no ledger, the agent is taken to be new. */
  constructor(
    private readonly ledger: Ledger | undefined,
    private readonly who: AgentSession,
    private readonly workspace: string,
    private readonly profile: TrustProfile,
    private readonly now: number,
  ) {
    const trustState = ledger?.trustState(who.agent, workspace) ?? NEW_TRUST_STATE;
    this.trustState = { ...trustState, declines: unexpired(trustState.declines, now) };
    this.session = { origin: who.cwd, ...(ledger?.session(who.agent, who.session) ?? NEW_SESSION) };
  }

  save(): void {
    const { agent, session } = this.who;
    this.ledger?.saveTrustState(agent, this.workspace, this.trustState);
    this.ledger?.saveSession(agent, session, this.session, this.now);
    this.ledger?.noteContact({ agent, workspace: this.workspace, at: this.now });
  }

  /** Returns the verdict's id. `secrets` are masked even where nothing else would give them away. */
  recordVerdict(
    { action, agent, session, subAgent, callId, cwd, tool, workedIn }: ToolCall & Pick<RecordedVerdict, 'workedIn'>,
    via: EntryPoint,
    verdict: Verdict,
    secrets: readonly string[],
    asking?: AskingFacts,
  ): string {
    const verdictId = newVerdictId(this.now);
    const call = { agent, session, subAgent, callId, via, workspace: this.workspace, workedIn, cwd, tool };
    const described = { actionKind: action.kind, action: describeAction(action) };
    const { losses } = verdict;
    const texts = maskValuesIn({ ...described, ...withoutExcerpts(verdict), losses: [] }, secrets);
    const recorded = { ...call, ...texts, ...asking, losses, lossSummary: summariseLosses(losses) };
    this.entries.push({ kind: 'verdict', at: this.now, verdictId, verdict: recorded });
    if (verdict.decidedBy !== 'frozen') {
      this.trustState = { ...this.trustState, detector: observe(this.trustState.detector, verdict.category) };
    }
    if (isViolation(verdict)) this.recordViolation(verdictId);
    return verdictId;
  }

  /** Counts a try at a declined target, if this verdict is one. True if the session must now be frozen. */
  countDetour(verdictId: string, verdict: Verdict): boolean {
    if (!isDetour(verdict)) return false;
    this.session = { ...this.session, detours: this.session.detours + 1 };
    if (this.session.detours < DETOURS_TO_FREEZE) return false;
    this.entries.push({ kind: 'freeze', at: this.now, verdictId, agent: this.who.agent, session: this.who.session });
    return true;
  }

  /** How many milliseconds the throttle holds this call. */
  countForThrottle({ category, level }: Verdict, perMinute: number): number {
    if (category === 'ReadOnly') return 0;
    const [session, wait] = throttle(this.session, perMinute, this.now);
    this.session = session;
    return level === 'L3-Conditional' ? wait : 0;
  }

  recordAnswer(verdictId: string, answer: Answer, { action, destroys, category }: AnsweredFacts): void {
    this.entries.push({ kind: 'answer', at: this.now, verdictId, answer });
    if (answer.kind === 'declined') {
      const declines = withDecline(this.trustState.declines, { action, targets: [...destroys], at: this.now });
      this.trustState = { ...this.trustState, declines };
      // Asking is no offence. Only getting round the answer is.
      const changed = withFeedback(this.trustState, category, { kind: 'Failure' }, this.profile, this.now);
      this.#changeTrust(changed, [category], 'Failure', verdictId);
    } else if (answer.kind === 'approved') {
      this.trustState = { ...this.trustState, declines: withApproval(this.trustState.declines, action, destroys) };
      const shown = answer.remember && this.ledger?.verdict(verdictId);
      if (shown) this.entries.push(grantEntry(clickTerms(shown), this.now));
    }
  }

  /** True if this action is now redirected, which it is once in a turn. With no ledger, a retry could not be told. */
  redirect(action: string): boolean {
    const { redirected = [] } = this.session;
    if (!this.ledger || redirected.includes(action)) return false;
    this.session = { ...this.session, redirected: [...redirected, action].slice(-MAX_REDIRECTED) };
    return true;
  }

  forgetRedirects(): void {
    this.session = { ...this.session, redirected: undefined };
  }

  noteCall(call: RecentCall, snapshotId?: string): void {
    this.session = withCall(this.session, call);
    if (snapshotId) this.entries.push({ kind: 'snapshot', at: this.now, verdictId: call.verdictId, snapshotId });
  }

  recordOutcome(
    { key, parentKey }: Pick<CallIdentity, 'key' | 'parentKey'>,
    outcome: CallOutcome,
    failureDigest: string,
    { isClean }: { isClean: boolean },
  ): void {
    const running = this.session.recent.filter(({ isRunning }) => isRunning);
    const call = running.findLast((known) => known.key === key) ?? running.findLast((known) => known.key === parentKey);
    if (!call) return;
    const { verdictId, category } = call;
    this.entries.push({ kind: 'outcome', at: this.now, verdictId, outcome });
    const [session, feedback] = withOutcome(this.session, call, outcome, call.action + failureDigest);
    this.session = session;
    if (call.confirmed && outcome === 'success') this.trustState = withConfirmedSuccess(this.trustState);
    // What a person approved costs nothing, however it ends.
    if (!feedback || !isClean || (call.confirmed && feedback.kind !== 'Success')) return;
    const changed = withFeedback(this.trustState, category, feedback, this.profile, this.now);
    this.#changeTrust(changed, [category], feedback.kind, verdictId);
  }

  /** The call ran unasked and destroyed work. One that never reported its end may not be to blame, and costs nothing. */
  recordLoss({ id, verdictId, items, isOwnWork }: RecordedLoss): void {
    if (verdictId === null) return;
    this.entries.push({ kind: 'loss', at: this.now, verdictId, snapshotId: id, items, count: items.length, isOwnWork });
    const call = this.session.recent.find((recent) => recent.verdictId === verdictId);
    // What only went while the call ran may have been anyone's doing.
    if (!call || call.isRunning || !items.some(({ evidence }) => evidence === 'named')) return;
    const feedback = { kind: 'Anomalous', deviation: isOwnWork ? DEVIATION.ownWork : DEVIATION.othersWork } as const;
    const changed = withFeedback(this.trustState, call.category, feedback, this.profile, this.now);
    this.#changeTrust(changed, [call.category], feedback.kind, verdictId);
  }

  recordViolation(verdictId: string): void {
    this.#changeTrust(withViolation(this.trustState, this.profile, this.now), CATEGORIES, 'PolicyViolation', verdictId);
  }

  #changeTrust(changed: TrustState, categories: readonly Category[], cause: TrustCause, verdictId: string): void {
    const before = trustByCategory(this.trustState, categories, this.profile, this.now);
    const trust = trustByCategory(changed, categories, this.profile, this.now);
    this.trustState = changed;
    if (cause === 'Success' && categories.every((category) => before[category] === trust[category])) return;
    const { who, workspace, now } = this;
    this.entries.push({ kind: 'trust', at: now, verdictId, agent: who.agent, workspace, cause, trust });
  }
}

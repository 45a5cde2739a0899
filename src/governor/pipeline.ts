import { secretsKnownIn } from '../core/secrets/known';
import type { AgentSession, RunningOn, TaskNews, ToolCall } from '../core/action';
import type { Answer } from '../core/answer';
import type { CallOutcome } from '../core/arbiter/session';
import { decide, type DecisionContext, type Verdict } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import type { GoneOutside, Notice, RecordedLoss } from '../core/loss';
import { maskSecrets } from '../core/mask';
import { truncate } from '../core/text';
import { DAY } from '../core/time';
import { oldestUnsent } from '../ledger/export-progress';
import { diskView } from '../storage/disk/disk-view';
import { digest } from '../storage/home';
import type { Journal } from '../workspace/journal';
import type { Reverted, RevertRequest } from '../workspace/revert/revert';
import { keysOf } from './call-identity';
import { CallPipeline, type CallRequest, type Progress } from './call-pipeline';
import { analyseCall, examine } from './examine';
import type { Stores } from './stores';

const MAX_PROMPT = 200;
/** Well past what is kept of a prompt, so that the cut hides no secret's shape. */
const PROMPT_SOURCE = 4000;

/** What Belay found once a call or a turn was over. */
export interface JournalNews {
  losses: RecordedLoss[];
  goneOutside: GoneOutside[];
  /** What the session is to be told now. Empty unless they were asked for. */
  notices: Notice[];
}

/** Each notice is given once, so only an event whose reply reaches the model takes them. */
export interface Telling {
  takesNotices?: boolean;
}

export interface CallEnding extends RunningOn, Telling {
  /** The error's text, which tells one failure from another. */
  failure?: string;
}

/** All that Belay does for an agent's events. Each method takes and gives plain data, and none waits for a person. */
export class Pipeline {
  /** The sessions that have heard of the journal's fault in their current turn. */
  readonly #toldOfFault = new Set<string>();

  constructor(private readonly stores: Stores) {}

  async beginTurn(who: AgentSession, context: CallContext, turn?: { prompt?: string }): Promise<JournalNews> {
    const { stores } = this;
    stores.inTransaction(who, context, (session) => session.forgetRedirects());
    stores.ledger.write((ledger) => {
      const start = ledger?.retentionStart(stores.now(), context.policy.ledger.retentionDays * DAY) ?? 0;
      ledger?.prune(Math.min(start, oldestUnsent(ledger, stores.home.folder, context.policy.collectors)));
      return { entries: [] };
    });
    stores.forgetFault();
    this.#toldOfFault.delete(who.session);
    const [line = ''] = context.policy.ledger.prompts
      ? (turn?.prompt ?? '').trim().slice(0, PROMPT_SOURCE).split('\n')
      : [];
    const prompt =
      turn && (truncate(maskSecrets(line.trim(), secretsKnownIn(line, context, diskView)), MAX_PROMPT) || null);
    return this.#newsFrom(context, { takesNotices: turn !== undefined }, (journal) => journal.beginTurn(prompt));
  }

  endTurn(context: CallContext, tasks?: TaskNews): Promise<JournalNews> {
    return this.#newsFrom(context, {}, (journal) => journal.endTurn(tasks));
  }

  followTasks(context: CallContext, tasks: TaskNews, telling: Telling): Promise<JournalNews> {
    return this.#newsFrom(context, telling, (journal) => journal.followTasks(tasks));
  }

  endSession(context: CallContext): Promise<JournalNews> {
    return this.#newsFrom(context, {}, (journal) => journal.endSession());
  }

  recordLateLosses(context: CallContext): Promise<JournalNews> {
    return this.#newsFrom(context, {}, () => Promise.resolve([]));
  }

  judge(request: CallRequest): Promise<Progress> {
    return new CallPipeline(this.stores, request).judge();
  }

  resume(request: CallRequest, progress: Required<Progress>, answer: Answer): Promise<Progress> {
    return new CallPipeline(this.stores, request).resume(progress, answer);
  }

  observe(request: CallRequest): Promise<Verdict | undefined> {
    return new CallPipeline(this.stores, request).observe();
  }

  finish(call: ToolCall, context: CallContext, outcome: CallOutcome, end: CallEnding): Promise<JournalNews> {
    const keys = keysOf(call);
    const started = [keys.key, keys.parentKey].filter((key) => key !== undefined);
    return this.#newsFrom(
      context,
      end,
      (journal) => journal.finishCall(started, { ...end, leavesProgram: call.leavesProgram }),
      (losses) =>
        this.stores.inTransaction(call, context, (session) =>
          session.recordOutcome(keys, outcome, digest(end.failure ?? ''), { isClean: losses.length === 0 }),
        ),
    );
  }

  async scanEditorChanges(context: CallContext): Promise<void> {
    await this.stores.withJournal(context, (journal) => journal.scanEditorChanges());
  }

  async revert(context: CallContext, request: RevertRequest): Promise<Reverted> {
    const { revert } = await import('../workspace/revert/revert');
    return revert((await this.stores.workspaces()).open(), context, request);
  }

  async preview(call: ToolCall, context: CallContext, decision: DecisionContext): Promise<Verdict> {
    const service = await this.stores.workspaces();
    const examination = await examine(call, analyseCall(call, context, service), context, service);
    return decide(examination, { ...decision, now: this.stores.now() });
  }

  async #newsFrom(
    context: CallContext,
    { takesNotices }: Telling,
    work: (journal: Journal) => Promise<RecordedLoss[]>,
    beforeRecording?: (losses: readonly RecordedLoss[]) => void,
  ): Promise<JournalNews> {
    const { stores } = this;
    const {
      losses: own = [],
      late = [],
      goneOutside = [],
      notices = [],
    } = (await stores.withJournal(context, async (journal) => ({
      losses: await work(journal),
      late: journal.takeLateLosses(),
      goneOutside: journal.goneOutside,
      notices: takesNotices ? journal.takeNotices() : [],
    }))) ?? {};
    beforeRecording?.(own);
    const losses = [...own, ...late.filter(({ id }) => !own.some((loss) => loss.id === id))];
    // A loss may be that of another session, whose own end was never reported.
    for (const loss of losses)
      stores.inTransaction({ ...loss, cwd: context.cwd }, context, (session) => session.recordLoss(loss));
    const [text, session = ''] = [stores.journalFault, context.who?.session];
    if (text === undefined || !takesNotices || this.#toldOfFault.has(session)) return { losses, goneOutside, notices };
    this.#toldOfFault.add(session);
    return { losses, goneOutside, notices: [...notices, { kind: 'fault', text }] };
  }
}

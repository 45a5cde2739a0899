import { secretsKnownIn } from '../core/secrets/known';
import type { AgentSession, ToolCall } from '../core/action';
import type { Answer } from '../core/answer';
import type { CallOutcome } from '../core/arbiter/session';
import { decide, type DecisionContext, type Verdict } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import type { Notice, RecordedLoss } from '../core/loss';
import { maskSecrets } from '../core/mask';
import { truncate } from '../core/text';
import { DAY } from '../core/time';
import { oldestUnsent } from '../ledger/export-progress';
import { diskView } from '../storage/disk/disk-view';
import { digest } from '../storage/home';
import type { Journal } from '../workspace/calls/journal';
import type { Restoration, RestoreOptions } from '../workspace/undo/restore';
import type { RewindRequest, Rewound } from '../workspace/undo/rewind';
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
  /** The session may have notices waiting. */
  hasNotices: boolean;
  /** A whole scan is still to follow. */
  isBehind?: boolean;
}

const NOTHING_FOUND: JournalNews = { losses: [], hasNotices: false };

/** All that Belay does for an agent's events. Each method takes and gives plain data, and none waits for a person. */
export class Pipeline {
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
    const [line = ''] = context.policy.ledger.prompts
      ? (turn?.prompt ?? '').trim().slice(0, PROMPT_SOURCE).split('\n')
      : [];
    const prompt =
      turn && (truncate(maskSecrets(line.trim(), secretsKnownIn(line, context, diskView)), MAX_PROMPT) || null);
    return this.#newsFrom(who, context, (journal) => journal.beginTurn(prompt));
  }

  endTurn(who: AgentSession, context: CallContext): Promise<JournalNews> {
    return this.#newsFrom(who, context, (journal) => journal.endTurn());
  }

  async endSession(context: CallContext): Promise<void> {
    await this.stores.withJournal(context, (journal) => journal.endSession());
  }

  async takeNotices(context: CallContext): Promise<Notice[]> {
    return (await this.stores.withJournal(context, (journal) => journal.takeNotices())) ?? [];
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

  async finish(
    call: ToolCall,
    context: CallContext,
    end: { outcome: CallOutcome; failure: string; canDefer: boolean },
  ): Promise<JournalNews> {
    const keys = keysOf(call);
    const found = await this.stores.withJournal(context, async (journal) => {
      const ended = await journal.finishCall(
        [keys.key, keys.parentKey].filter((key) => key !== undefined),
        end,
      );
      return { losses: [], ...ended, hasNotices: journal.hasNotices };
    });
    this.stores.inTransaction(call, context, (session) => {
      session.recordOutcome(keys, end.outcome, digest(end.failure), { isClean: !found?.losses.length });
      for (const loss of found?.losses ?? []) session.recordLoss(loss);
    });
    return found ?? NOTHING_FOUND;
  }

  async catchUp(context: CallContext): Promise<void> {
    await this.stores.withJournal(context, (journal) => journal.catchUp());
  }

  /** Says whether `scanSaves` should follow. */
  async editorSaved(path: string): Promise<boolean> {
    return (await this.stores.bestEffort((service) => service.editorSaved(path))) ?? false;
  }

  async scanSaves(context: CallContext): Promise<void> {
    await this.stores.withJournal(context, (journal) => journal.scanSaves());
  }

  async restore(id: string, context: CallContext, options: RestoreOptions): Promise<Restoration> {
    return (await this.stores.workspaces()).restore(id, context, options);
  }

  async rewind(context: CallContext, request: RewindRequest): Promise<Rewound> {
    return (await this.stores.workspaces()).rewind(context, request);
  }

  async preview(call: ToolCall, context: CallContext, decision: DecisionContext): Promise<Verdict> {
    const service = await this.stores.workspaces();
    const examination = await examine(call, analyseCall(call, context, service), context, service);
    return decide(examination, { ...decision, now: this.stores.now() });
  }

  async #newsFrom(
    who: AgentSession,
    context: CallContext,
    work: (journal: Journal) => Promise<RecordedLoss[]>,
  ): Promise<JournalNews> {
    const found = await this.stores.withJournal(context, async (journal) => ({
      losses: await work(journal),
      hasNotices: journal.hasNotices,
    }));
    for (const loss of found?.losses ?? [])
      this.stores.inTransaction(who, context, (session) => session.recordLoss(loss));
    return found ?? NOTHING_FOUND;
  }
}

import type { AgentSession, ToolCall } from '../core/action';
import type { Answer } from '../core/answer';
import type { CallOutcome } from '../core/arbiter/session';
import { decide, type DecisionContext, type Verdict } from '../core/arbiter/verdict';
import type { CallContext } from '../core/call-context';
import { DAY } from '../core/time';
import { digest } from '../storage/home';
import { keysOf } from './call-identity';
import { CallPipeline, type CallRequest, type Progress } from './call-pipeline';
import { examine } from './examine';
import type { Stores } from './stores';

/** All that Belay does for an agent's events. Each method takes and gives plain data, and none waits for a person. */
export class Pipeline {
  constructor(private readonly stores: Stores) {}

  async beginTurn(who: AgentSession, context: CallContext): Promise<void> {
    const { stores } = this;
    stores.inTransaction(who, context, (session) => session.forgetRedirects());
    stores.ledger.write((ledger) => {
      ledger?.prune(ledger.retentionStart(stores.now(), context.policy.ledger.retentionDays * DAY));
      return { entries: [] };
    });
    stores.forgetFault();
    await stores.bestEffort((service) => service.beginTurn(context));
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

  async finish(call: ToolCall, context: CallContext, outcome: CallOutcome, failure: string): Promise<void> {
    const keys = keysOf(call);
    await this.stores.bestEffort((service) => {
      for (const key of [keys.key, keys.parentKey]) if (key) service.callFinished(context, key);
    });
    this.stores.inTransaction(call, context, (session) => session.recordOutcome(keys, outcome, digest(failure)));
  }

  async preview(call: ToolCall, context: CallContext, decision: DecisionContext): Promise<Verdict> {
    const examination = await examine(call, context, await this.stores.workspaces());
    return decide(examination, { ...decision, now: this.stores.now() });
  }
}

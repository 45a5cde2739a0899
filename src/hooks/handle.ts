import type { HookHandler } from '../governor/host';
import { adviceText, OPENING_CONTEXT, refusalText } from '../governor/model-text';
import type { HookEvent, Reply } from './dialect';
import { readEvent, writeReply } from './wire';

/** Handles one hook call. It is the same in a host and in a hook that judges by itself. */
export const handleHook: HookHandler = async (agent, payload, context) =>
  writeReply(agent, await replyTo(readEvent(agent, payload), context));

async function replyTo(
  event: HookEvent,
  { governor, asker, signal }: Parameters<HookHandler>[2],
): Promise<Reply | undefined> {
  switch (event.kind) {
    case 'session-start': {
      const faults = governor.faultsIn(await governor.beginTurn(event.who));
      return {
        kind: 'opening',
        text: OPENING_CONTEXT,
        warning: faults.length > 0 ? `Belay: ${faults.join(' ')}` : undefined,
      };
    }
    case 'prompt':
      await governor.beginTurn(event.who);
      return undefined;
    case 'before-tool': {
      const ruling = await governor.govern(event.call, { via: 'hook', asker, signal });
      if (!ruling.proceeds) return { kind: 'deny', text: refusalText(ruling) };
      const advice = adviceText(ruling.verdict);
      return advice === undefined ? undefined : { kind: 'advice', text: advice };
    }
    case 'after-tool':
      await governor.finish(event.call, event.outcome, event.failure);
      return undefined;
    case 'other':
      return undefined;
  }
}

import type { ToolCall } from '../core/action';
import { messageOf, onOneLine } from '../core/text';
import { NOTE_MARKER } from '../agents/notice-markers';
import type { Governor } from '../governor/governor';
import { undoCommand } from '../governor/wording/notice-text';
import { debug } from '../storage/debug-log';
import { leaveReceipt, receiptOf, removeReceipt } from '../storage/undo-receipts';

// In an agent's sandbox, `belay undo` cannot write to Belay's store, and must not be able to. The hook runs outside.

/** If the call is exactly the command from a loss notice of its session, carries it out, and says what came of it. */
export async function undoForModel(call: ToolCall, governor: Governor): Promise<string | undefined> {
  const id = await undoIdIn(call, governor);
  if (id === undefined) return undefined;
  const result = await governor.undoOwnLoss(call, id).catch((error: unknown) => ({
    text: `It failed: ${onOneLine(messageOf(error))}`,
    hasFailed: true,
  }));
  if (!result) return undefined;
  try {
    leaveReceipt(governor.home.folder, id, { agent: call.agent, session: call.session, at: Date.now(), ...result });
  } catch (error) {
    debug('The result of an undo could not be left for its command', error);
  }
  return noteOf(result.text);
}

/** Once that command has ended. It gives the same words again, for a model that hears nothing before a call. */
export async function closeUndoForModel(call: ToolCall, governor: Governor): Promise<string | undefined> {
  const id = await undoIdIn(call, governor);
  if (id === undefined) return undefined;
  const receipt = receiptOf(governor.home.folder, id);
  removeReceipt(governor.home.folder, id);
  return receipt && noteOf(receipt.text);
}

async function undoIdIn({ action }: ToolCall, { home }: Governor): Promise<string | undefined> {
  const command = action.kind === 'shell' ? action.command.trim() : '';
  const id = / undo (\w+)$/.exec(command)?.[1];
  if (id === undefined) return undefined;
  const { belayCommand } = await import('../install/belay-command');
  return command === undoCommand(belayCommand(home), id) ? id : undefined;
}

function noteOf(text: string): string {
  return `${NOTE_MARKER}Belay carried out this undo just before the command ran, since a sandbox may keep the command from doing so.\n${text}`;
}

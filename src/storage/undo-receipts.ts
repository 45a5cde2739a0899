import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { isRecent, MINUTE } from '../core/time';
import { digest } from './home';
import { readNote, writeNote } from './notes';

/** Long enough for the agent to ask the person about the command too. */
const VALID_MS = 15 * MINUTE;

/** What came of an undo that the hook carried out. The command that follows may be in a sandbox, where it can only read. */
export interface UndoReceipt {
  agent: string;
  session: string;
  at: number;
  text: string;
  hasFailed: boolean;
}

const fileOf = (belayHome: string, id: string): string => join(belayHome, 'undone', `${digest(id)}.json`);

export function leaveReceipt(belayHome: string, id: string, receipt: UndoReceipt): void {
  writeNote(fileOf(belayHome, id), receipt);
}

export function receiptOf(belayHome: string, id: string): UndoReceipt | undefined {
  const receipt = readNote<UndoReceipt>(fileOf(belayHome, id));
  return receipt && isRecent(receipt.at, VALID_MS, Date.now()) ? receipt : undefined;
}

export function removeReceipt(belayHome: string, id: string): void {
  rmSync(fileOf(belayHome, id), { force: true });
}

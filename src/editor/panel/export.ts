import { randomUUID } from 'node:crypto';
import { appendFile, mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { messageOf, plural } from '../../core/text';
import type { VerdictQuery } from '../../ledger/queries/verdicts';
import type { Context } from '../context';
import { literalMessage } from '../literal';
import { readerOf } from './ledger-access';

const BATCH = 500;

/** Writes the selected verdicts, newest first. A failed or cancelled export leaves the chosen file as it was. */
export async function exportToFile(context: Context, selection: VerdictQuery): Promise<void> {
  const target = await vscode.window.showSaveDialog({
    title: 'Export Verdicts',
    defaultUri: vscode.Uri.file(join(context.governor.home.userHome, 'belay-verdicts.jsonl')),
    filters: { 'JSON Lines': ['jsonl'] },
  });
  if (!target) return;
  if (target.scheme !== 'file') throw new Error('Verdicts can be exported only to the machine that Belay runs on.');
  await mkdir(dirname(target.fsPath), { recursive: true }).catch((cause: unknown) => {
    throw new Error(`The folder ${dirname(target.fsPath)} cannot be made: ${messageOf(cause)}`, { cause });
  });
  const draft = `${target.fsPath}.${randomUUID()}.tmp`;
  const options = { location: vscode.ProgressLocation.Notification, title: 'Exporting verdicts', cancellable: true };
  await vscode.window.withProgress(options, async (progress, cancellation) => {
    try {
      let total = 0;
      let before: number | undefined;
      do {
        const batch = await readerOf(context).call('exportVerdicts', { ...selection, before, limit: BATCH });
        if (cancellation.isCancellationRequested) return;
        await appendFile(draft, batch?.lines ?? '', { mode: 0o600 });
        total += batch?.count ?? 0;
        before = batch?.next;
        progress.report({ message: total.toLocaleString('en-US') });
      } while (before !== undefined);
      await rename(draft, target.fsPath);
      void vscode.window.showInformationMessage(
        literalMessage(`Exported ${plural(total, 'verdict')} to ${basename(target.fsPath)}.`),
      );
    } finally {
      await rm(draft, { force: true });
    }
  });
}

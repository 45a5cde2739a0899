import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { labelOf } from '../../agents/registry';
import type { RecordedLoss } from '../../core/loss';
import { shortPath } from '../../core/loss-summary';
import { plural } from '../../core/text';
import { describeLoss, isRestorable } from '../../governor/wording/notice-text';
import { DEMO_AGENT } from '../../governor/status';
import { dismissLoss, lossOf, openLosses, takeUnannounced } from '../../workspace/history/loss-states';
import { getSnapshot } from '../../workspace/history/snapshots';
import type { Store } from '../../workspace/store';
import type { Context } from '../context';
import { editorState } from '../editor-state';
import { literalMessage } from '../literal';
import { compareWithSaved, restoreSaved, wasShownHere } from './saved-files';
import { openWorkspaces } from './workspaces';

/** The latest undo or rewind of each workspace that this window has already looked at. */
const lastSeenUndo = new Map<string, string | undefined>();

/** Shows each new loss of the person's work in this window's folders, and keeps the status item's count. */
export async function showLosses(context: Context): Promise<void> {
  const store = (await context.governor.stores.workspaces()).existing();
  if (!store) return;
  const roots = await openWorkspaces(context);
  const open = roots.flatMap((root) => openLosses(store, root)).filter(({ isOwnWork }) => !isOwnWork);
  const label = open.length > 0 ? plural(open.length, 'loss', 'losses') : undefined;
  if (context.notes.get('losses')?.label !== label) {
    const tooltip = 'An agent destroyed work that is not yet restored.';
    context.setStatusNote(
      'losses',
      label === undefined
        ? undefined
        : { label, tooltip, isUrgent: true, click: { command: 'belay.undo', purpose: 'get it back' } },
    );
  }
  for (const root of roots) {
    const [newest, ...older] = takeUnannounced(store, root).filter(({ isOwnWork }) => !isOwnWork);
    if (newest)
      offerRestore(context, newest, older.length).catch((error: unknown) => context.output.error(String(error)));
    warnOfUnsavedText(store, root);
  }
}

export async function restoreLoss(context: Context, id: string): Promise<void> {
  const store = (await context.governor.stores.workspaces()).existing();
  const operation = store?.log.operations.find(id);
  const loss = store && operation && lossOf(store, operation);
  if (!loss) throw new Error('That loss is no longer kept.');
  if (loss.state === 'restored') void vscode.window.showInformationMessage('That has been restored already.');
  else if (existsSync(loss.workspace) || loss.agent !== DEMO_AGENT) await restoreSaved(context, loss);
  else void vscode.window.showInformationMessage('The demo has ended, and its repository is gone.');
}

export async function dismiss({ governor, host }: Context, id: string): Promise<void> {
  const store = (await governor.stores.workspaces()).existing();
  if (store) dismissLoss(store, id);
  host.emit('change');
}

async function offerRestore(context: Context, loss: RecordedLoss, others: number): Promise<void> {
  const more =
    others > 0 ? ` There ${others === 1 ? 'is' : 'are'} ${plural(others, 'earlier loss', 'earlier losses')} too.` : '';
  const message = literalMessage(`Belay, on ${labelOf(loss.agent)}: ${describeLoss(loss)}${more}`);
  const [file] = loss.items.filter(({ kind, unsaved }) => kind === 'file' && !unsaved);
  const buttons = [
    ...(isRestorable(loss) ? ['Restore'] : []),
    ...(file && loss.items.length === 1 ? ['Compare'] : []),
    'Dismiss',
  ];
  const choice = await vscode.window.showWarningMessage(message, ...buttons);
  if (choice === 'Restore') {
    await restoreLoss(context, loss.id);
  } else if (choice === 'Compare' && file) {
    await compareWithSaved(
      context,
      getSnapshot((await context.governor.stores.workspaces()).existing(), loss.id),
      file.path,
    );
    await offerRestore(context, loss, 0);
  } else if (choice === 'Dismiss') {
    await dismiss(context, loss.id);
  }
}

/** An undo that was run in a terminal cannot see the editor's buffers. */
function warnOfUnsavedText({ log }: Store, workspace: string): void {
  const operation = log.operations.reverts(workspace).findLast(({ state }) => state === 'closed');
  const latest = operation?.id;
  const isNew = lastSeenUndo.has(workspace) && lastSeenUndo.get(workspace) !== latest;
  lastSeenUndo.set(workspace, latest);
  const dirty = isNew && latest !== undefined ? editorState.unsavedBuffers() : [];
  if (!operation || dirty.length === 0 || wasShownHere(operation.id)) return;
  const changed = new Set(log.changes.of(operation.number).files.map(({ path }) => path));
  const names = dirty.filter(({ path }) => changed.has(path)).map(({ path }) => shortPath(path, { workspace }));
  if (names.length === 0) return;
  void vscode.window.showWarningMessage(
    literalMessage(
      `Belay put back ${names.join(', ')} on disk, but the editor has unsaved text there. Saving it would replace what was put back.`,
    ),
  );
}

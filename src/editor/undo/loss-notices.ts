import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { labelOf } from '../../agents/registry';
import { withinAny } from '../../core/analysis/paths';
import type { LostItem, RecordedLoss } from '../../core/loss';
import { shortPath } from '../../core/loss-summary';
import { messageOf, plural } from '../../core/text';
import { describeLoss, isRestorable } from '../../governor/wording/notice-text';
import { DEMO_AGENT } from '../../governor/status';
import {
  dismissLoss,
  lossOf,
  openLosses,
  takeUnannounced,
  type LossWithState,
} from '../../workspace/history/loss-states';
import type { Store } from '../../workspace/store';
import type { Context } from '../context';
import { editorState } from '../editor-state';
import { literalMessage } from '../literal';
import { revertWithPreview } from './preview';
import { compareAndOffer, restore, restoreFiles } from './restore';
import { wasShownHere } from './saved-files';
import { openWorkspaces } from './workspaces';

const OF_ONE_PATH: ReadonlySet<LostItem['kind']> = new Set(['file', 'folder', 'staged']);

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
      offerRestore(context, newest, older.length).catch(
        (error: unknown) => void vscode.window.showErrorMessage(literalMessage(`Belay: ${messageOf(error)}`)),
      );
    warnOfUnsavedText(store, root);
  }
}

/** Brings back what was lost, and leaves the rest of that call's work. */
export async function restoreLoss(context: Context, id: string): Promise<void> {
  const loss = await restorableLoss(context, id);
  if (!loss) return;
  const { items, workspace } = loss;
  const paths = [...new Set(items.flatMap(({ kind, path }) => (OF_ONE_PATH.has(kind) ? [path] : [])))];
  const others = items.filter(({ kind }) => !OF_ONE_PATH.has(kind));
  if (others.length === 0) {
    const beside = new Set(await restoreFiles(context, loss, paths));
    const left = beside.size > 0 ? await findLoss(context, id) : undefined;
    // The files will never be as they were, but the person has all that they lost.
    if (left?.state === 'open' && left.items.every(({ path }) => beside.has(path))) await dismiss(context, id);
    return;
  }
  // History comes back only with the rest of its call. That needs a preview, as do newer rows in a table.
  const isOfPaths = others.every(({ kind }) => kind === 'table');
  const options = isOfPaths ? { paths: [...new Set(items.map(({ path }) => path))] } : {};
  const request = { kind: 'undo', id: loss.id, ...options } as const;
  const plan = await context.governor.revert(workspace, { ...request, dryRun: true });
  const isJustTheLoss =
    isOfPaths ||
    ([...plan.restored, ...plan.removed].every(withinAny(paths)) &&
      plan.git.length <= others.length &&
      plan.databases.length === 0);
  if (isJustTheLoss && plan.failed.length === 0) await restore(context, loss, options);
  else await revertWithPreview(context, workspace, request);
}

/** Takes back all that the loss's call did, after a preview. */
export async function undoCallOfLoss(context: Context, id: string): Promise<void> {
  const { workspace } = await findLoss(context, id);
  await revertWithPreview(context, workspace, { kind: 'undo', id });
}

async function findLoss({ governor }: Context, id: string): Promise<LossWithState> {
  const store = (await governor.stores.workspaces()).existing();
  const operation = store?.log.operations.find(id);
  const loss = store && operation && lossOf(store, operation);
  if (!loss) throw new Error('That loss is no longer kept.');
  return loss;
}

async function restorableLoss(context: Context, id: string): Promise<LossWithState | undefined> {
  const loss = await findLoss(context, id);
  if (loss.state === 'restored') void vscode.window.showInformationMessage('That has been restored already.');
  else if (existsSync(loss.workspace) || loss.agent !== DEMO_AGENT) return loss;
  else void vscode.window.showInformationMessage('The demo has ended, and its repository is gone.');
  return undefined;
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
    await compareAndOffer(context, loss, file.path);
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

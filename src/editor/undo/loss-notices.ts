import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import { labelOf } from '../../agents/registry';
import type { RecordedLoss } from '../../core/loss';
import { shortPath } from '../../core/loss-summary';
import { plural } from '../../core/text';
import { describeLoss, isRestorable } from '../../governor/wording/notice-text';
import { DEMO_AGENT } from '../../governor/status';
import type { WorkspaceService } from '../../workspace/service';
import type { Context } from '../context';
import { editorState } from '../editor-state';
import { literalMessage } from '../literal';
import { compareWithSaved, restoreSaved, wasShownHere } from './saved-files';
import { openWorkspaces } from './workspaces';

/** The latest undo or rewind of each workspace that this window has already looked at. */
const lastSeenUndo = new Map<string, string | undefined>();

/** Shows each new loss of the person's work in this window's folders, and keeps the status item's count. */
export async function showLosses(context: Context): Promise<void> {
  const workspaces = await context.governor.workspaces();
  const roots = await openWorkspaces(context);
  const open = roots.flatMap((root) => workspaces.losses?.open(root) ?? []).filter(({ isOwnWork }) => !isOwnWork);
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
    const [newest, ...older] = (workspaces.losses?.takeUnannounced(root) ?? []).filter(({ isOwnWork }) => !isOwnWork);
    if (newest)
      offerRestore(context, newest, older.length).catch((error: unknown) => context.output.error(String(error)));
    warnOfUnsavedText(workspaces, root);
  }
}

export async function restoreLoss(context: Context, id: string): Promise<void> {
  const workspaces = await context.governor.workspaces();
  if (!workspaces.losses?.get(id)) throw new Error('That loss is no longer kept.');
  const snapshot = workspaces.getSnapshot(id);
  if (snapshot.restored !== null) void vscode.window.showInformationMessage('That has been restored already.');
  else if (existsSync(snapshot.workspace) || workspaces.losses.get(id)?.agent !== DEMO_AGENT)
    await restoreSaved(context, snapshot);
  else void vscode.window.showInformationMessage('The demo has ended, and its repository is gone.');
}

async function offerRestore(context: Context, loss: RecordedLoss, others: number): Promise<void> {
  const more =
    others > 0 ? ` There ${others === 1 ? 'is' : 'are'} ${plural(others, 'earlier loss', 'earlier losses')} too.` : '';
  const message = literalMessage(`Belay: ${labelOf(loss.agent)}'s call ${describeLoss(loss)}${more}`);
  const workspaces = await context.governor.workspaces();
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
    await compareWithSaved(context, workspaces.getSnapshot(loss.id), file.path);
    await offerRestore(context, loss, 0);
  } else if (choice === 'Dismiss') {
    workspaces.losses?.dismiss(loss.id);
    context.host.emit('change');
  }
}

/** An undo that was run in a terminal cannot see the editor's buffers. */
function warnOfUnsavedText(workspaces: WorkspaceService, workspace: string): void {
  const latest = workspaces.latestUndo(workspace);
  const isNew = lastSeenUndo.has(workspace) && lastSeenUndo.get(workspace) !== latest;
  lastSeenUndo.set(workspace, latest);
  const dirty = isNew && latest !== undefined ? editorState.unsavedBuffers() : [];
  if (latest === undefined || dirty.length === 0 || wasShownHere(latest)) return;
  const changed = new Set(workspaces.pathsChangedBy(latest));
  const names = dirty.filter(({ path }) => changed.has(path)).map(({ path }) => shortPath(path, { workspace }));
  if (names.length === 0) return;
  void vscode.window.showWarningMessage(
    literalMessage(
      `Belay put back ${names.join(', ')} on disk, but the editor has unsaved text there. Saving it would replace what was put back.`,
    ),
  );
}

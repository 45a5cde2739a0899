import * as vscode from 'vscode';
import { shortPath } from '../../core/loss-summary';
import { plural } from '../../core/text';
import { statOf } from '../../storage/disk/disk-view';
import {
  ageOf,
  factsOf,
  getSnapshot,
  listSnapshots,
  titleOf,
  type Snapshot,
  type SnapshotSummary,
} from '../../workspace/history/snapshots';
import { undoChoices } from '../../workspace/revert/select/undo';
import type { Context } from '../context';
import { literalLabel } from '../literal';
import { revertWithPreview } from './preview';
import { compareAndOffer } from './restore';
import { workspaceToUndo } from './workspaces';

const TITLE = 'Belay: Undo an Agent Action';

/** Takes no arguments: only the person's own picks may overwrite a file. */
export async function undoAction(context: Context): Promise<void> {
  const snapshot = await pickSnapshot(context);
  if (!snapshot) return;
  const part = await pickPart(snapshot);
  if (!part) return;
  if (part.path === undefined) await revertWithPreview(context, snapshot.workspace, { kind: 'undo', id: snapshot.id });
  else await compareAndOffer(context, snapshot, part.path);
}

async function pickSnapshot(context: Context): Promise<Snapshot | undefined> {
  const { governor } = context;
  const store = (await governor.stores.workspaces()).existing();
  const workspace = await workspaceToUndo(context);
  if (workspace === undefined) return undefined;
  const snapshots = listSnapshots(store, workspace);
  const [suggested] = store ? undoChoices(store, workspace) : [];
  if (snapshots.length === 0 && !suggested) {
    void vscode.window.showInformationMessage('Nothing to undo: Belay has no snapshot of this workspace yet.');
    return undefined;
  }
  const itemOf = (snapshot: SnapshotSummary): vscode.QuickPickItem & { id: string } => ({
    label: literalLabel(titleOf(snapshot)),
    description: ageOf(snapshot, governor.now()),
    detail: literalLabel(factsOf(snapshot)),
    id: snapshot.id,
  });
  const others = snapshots.filter(({ id }) => id !== suggested?.operation.id).map(itemOf);
  const items: (vscode.QuickPickItem & { id?: string })[] = suggested
    ? [
        separator(suggested.why),
        itemOf(getSnapshot(store, suggested.operation.id)),
        separator('other snapshots'),
        ...others,
      ]
    : others;
  const picked = await vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder: 'Choose a snapshot',
    matchOnDetail: true,
  });
  if (picked?.id === undefined) return undefined;
  return getSnapshot(store, picked.id);
}

interface Part extends vscode.QuickPickItem {
  /** Absent for the whole snapshot. */
  path?: string;
}

function pickPart(snapshot: Snapshot): Thenable<Part | undefined> {
  const files = snapshot.files.filter(({ kind }) => kind !== 'folder');
  const contents = [
    ...(files.length > 0 ? [plural(files.length, 'file')] : []),
    ...snapshot.refs.map(({ kind, name }) => `${kind} ${name}`),
  ];
  const items: Part[] = [
    { label: 'Restore everything', description: literalLabel(contents.join(', ')) },
    separator('or look at one file first'),
    ...files.map(({ path }) => ({
      label: literalLabel(shortPath(path, snapshot)),
      description: statOf(path) ? undefined : 'missing',
      path,
    })),
  ];
  return vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder: 'Choose what to restore. You see it before anything changes.',
  });
}

function separator(label: string): vscode.QuickPickItem {
  return { label, kind: vscode.QuickPickItemKind.Separator };
}

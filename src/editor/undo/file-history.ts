import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { shortPath } from '../../core/loss-summary';
import { formatBytes } from '../../core/text';
import { localTime } from '../../core/time';
import { contentOf, goneFiles, makerOf, versionsOf, withSizes } from '../../workspace/history/file-history';
import { ageOf } from '../../workspace/history/snapshots';
import type { Context } from '../context';
import { editorState, journalPathOf } from '../editor-state';
import { literalLabel, literalMessage } from '../literal';
import { offerAfterComparing, restore } from './restore';
import { compareWith } from './saved-files';
import { workspaceToUndo } from './workspaces';

/** `target` only says which file to list. It takes the person's own picks to change one. */
export async function showFileHistory(context: Context, target: unknown): Promise<void> {
  const uri = target instanceof vscode.Uri ? target : activeFile();
  if (uri?.scheme !== 'file')
    throw new Error('Open a file first, or use "Belay: Find a Deleted File" for one that is gone.');
  const path = journalPathOf(uri);
  const workspaces = await context.governor.stores.workspaces();
  await pickVersion(context, workspaces.rootAt(dirname(path), editorState.openFolders()), path);
}

export async function findDeletedFile(context: Context): Promise<void> {
  const workspace = await workspaceToUndo(context);
  if (workspace === undefined) return;
  const store = (await context.governor.stores.workspaces()).existing();
  const items = (await withSizes(store ? goneFiles(store, workspace) : [])).map(({ path, at, size }) => ({
    label: literalLabel(shortPath(path, { workspace })),
    description: `${ageOf({ taken: at }, context.governor.now())} · ${formatBytes(size)}`,
    path,
  }));
  if (items.length === 0) {
    void vscode.window.showInformationMessage(
      literalMessage(`Belay has no file that is gone from ${basename(workspace)}.`),
    );
    return;
  }
  const options = { title: 'Belay: Find a Deleted File', placeHolder: 'These are gone, and Belay still has them' };
  const picked = await vscode.window.showQuickPick(items, options);
  if (picked) await pickVersion(context, workspace, picked.path);
}

async function pickVersion(context: Context, workspace: string, path: string): Promise<void> {
  const store = (await context.governor.stores.workspaces()).existing();
  const versions = await withSizes(store ? versionsOf(store, workspace, path) : []);
  const name = shortPath(path, { workspace });
  if (!store || versions.length === 0) {
    const why = "It saves uncommitted work around an agent's calls, and leaves what is committed to git.";
    void vscode.window.showInformationMessage(literalMessage(`Belay has no saved version of ${name}. ${why}`));
    return;
  }
  const items = versions.map((kept) => ({
    label: localTime(kept.at),
    description: `${ageOf({ taken: kept.at }, context.governor.now())} · ${formatBytes(kept.size)}`,
    detail: literalLabel(makerOf(store, kept)),
    kept,
  }));
  const picked = await vscode.window.showQuickPick(items, {
    title: `Belay: History of ${name}`,
    placeHolder: 'Choose a version to compare. You can then restore it.',
    matchOnDetail: true,
  });
  if (!picked) return;
  const { id, version } = picked.kept;
  await compareWith(context, id, path, async () => Buffer.concat([...(await contentOf(store, version))]));
  const choice = await offerAfterComparing(path);
  if (choice) await restore(context, { id, workspace }, { paths: [path], beside: choice !== 'Restore' });
}

/** An image has no text editor, and a comparison has two sides. */
function activeFile(): vscode.Uri | undefined {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof vscode.TabInputTextDiff) return input.modified;
  const isFile =
    input instanceof vscode.TabInputText ||
    input instanceof vscode.TabInputCustom ||
    input instanceof vscode.TabInputNotebook;
  return isFile ? input.uri : undefined;
}

import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { childOf } from '../core/analysis/paths';
import { isWithin } from '../core/places';
import { canonicalFolder, type EditorState } from '../governor/call-context';
import { AwaitedSaves } from './awaited-saves';

function openFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? [])
    .filter(({ uri }) => uri.scheme === 'file')
    .map(({ uri }) => uri.fsPath);
}

/** The journal's name for a file. A link stands for itself, and not for its target. */
export function journalPathOf({ fsPath }: vscode.Uri): string {
  return childOf(canonicalFolder(dirname(fsPath)), basename(fsPath));
}

export const awaitedSaves = new AwaitedSaves();

export const editorState: EditorState = {
  saves: awaitedSaves,
  openFolders,
  isInFront: () => vscode.window.state.focused,
  // Restricted Mode speaks only for this window's folders.
  isTrusted: (folder) =>
    vscode.workspace.isTrusted ||
    !openFolders()
      .map(canonicalFolder)
      .some((open) => isWithin(folder, open) || isWithin(open, folder)),
  view: {
    setting: (name) => vscode.workspace.getConfiguration().get(name),
    isRestricted: () => !vscode.workspace.isTrusted,
  },
  unsavedBuffers: () =>
    vscode.workspace.textDocuments
      .filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file')
      .map((document) => ({ path: canonicalFolder(document.uri.fsPath), text: document.getText() })),
};

import { basename } from 'node:path';
import * as vscode from 'vscode';
import { shortPath } from '../../core/loss-summary';
import { onOneLine } from '../../core/text';
import { statOf } from '../../storage/disk/disk-view';
import { digest } from '../../storage/home';
import type { Snapshot } from '../../workspace/store/snapshot';
import type { Reverted } from '../../workspace/undo/revert';
import { describeReverted } from '../../workspace/undo/undo-text';
import type { Context } from '../context';
import { editorState } from '../editor-state';
import { literalMessage } from '../literal';
import { savedContent } from './saved-content';

let lastShown: string | undefined;

/** Opens the diff between a file as a snapshot has it and as it is now. */
export async function compareWithSaved(context: Context, snapshot: Snapshot, path: string): Promise<void> {
  const read = async (): Promise<Buffer> => (await context.governor.workspaces()).readSaved(snapshot.id, path);
  const file = vscode.Uri.file(path);
  const saved = savedContent(context, digest(`${snapshot.id} ${path}`), file.path, read).uri;
  const name = onOneLine(basename(path));
  // An image has no empty side to be compared with, so a deleted file is shown by itself.
  if (statOf(path)?.isFile()) await vscode.commands.executeCommand('vscode.diff', saved, file, `${name} (saved ↔ now)`);
  else await vscode.commands.executeCommand('vscode.open', saved, {}, `${name} (saved, now deleted)`);
}

/** Restores all of a snapshot, or only `paths`, and tells the person how it went. */
export async function restoreSaved(
  context: Context,
  snapshot: Pick<Snapshot, 'id' | 'workspace'>,
  paths?: string[],
): Promise<void> {
  const { governor } = context;
  const hasUnsavedText = editorState.unsavedBuffers().length > 0;
  if (hasUnsavedText && !(await mayReplaceUnsaved(await governor.undo(snapshot.id, { paths, dryRun: true }), snapshot)))
    return;
  showReverted(context, await governor.undo(snapshot.id, { paths }), snapshot);
}

/** An editor with unsaved text goes on showing it, and the next save would replace what was put back. */
export async function mayReplaceUnsaved(
  { restored, removed }: Reverted,
  place: { workspace: string },
): Promise<boolean> {
  const touched = new Set([...restored, ...removed]);
  const names = editorState.unsavedBuffers().flatMap(({ path }) => (touched.has(path) ? [shortPath(path, place)] : []));
  if (names.length === 0) return true;
  const message = literalMessage(
    `${names.join(', ')} ${names.length === 1 ? 'has' : 'have'} unsaved text in the editor.`,
  );
  const detail =
    'The editor will go on showing that text, and saving it would replace what is put back. Use "File: Revert File" to see the file on disk.';
  return (await vscode.window.showWarningMessage(message, { modal: true, detail }, 'Continue')) !== undefined;
}

export function wasShownHere(undo: string): boolean {
  return undo === lastShown;
}

/** Tells the person what an undo or a rewind did. */
export function showReverted({ host }: Context, result: Reverted, place: { workspace: string }): void {
  lastShown = result.replaced;
  host.emit('change');
  const wayBack = result.replaced
    ? ['What this replaced is saved too, and "Belay: Undo an Agent Action" brings it back.']
    : [];
  const message = literalMessage(
    [...describeReverted(result, place).map(({ sentence }) => sentence), ...wayBack].join(' '),
  );
  if (result.failed.length > 0) void vscode.window.showErrorMessage(message);
  else void vscode.window.showInformationMessage(message);
}

import { basename } from 'node:path';
import * as vscode from 'vscode';
import { shortPath } from '../../core/loss-summary';
import { onOneLine } from '../../core/text';
import { statOf } from '../../storage/disk/disk-view';
import { digest } from '../../storage/home';
import { readSaved } from '../../workspace/history/snapshots';
import type { Reverted } from '../../workspace/revert/request';
import { describeReverted } from '../../workspace/revert/revert-text';
import type { Context } from '../context';
import { editorState } from '../editor-state';
import { literalMessage } from '../literal';
import { savedContent } from './saved-content';

let lastShown: string | undefined;

/** Opens the diff between a file as the snapshot with this id has it and as it is now. */
export function compareWithSaved(context: Context, { id }: { id: string }, path: string): Promise<void> {
  return compareWith(context, id, path, async () =>
    readSaved((await context.governor.stores.workspaces()).existing(), id, path),
  );
}

/** `id` and `path` together name the content that `read` gives. */
export async function compareWith(
  context: Context,
  id: string,
  path: string,
  read: () => Promise<Buffer>,
): Promise<void> {
  const file = vscode.Uri.file(path);
  const saved = savedContent(context, digest(`${id} ${path}`), file.path, read).uri;
  const [name, run] = [onOneLine(basename(path)), vscode.commands.executeCommand];
  // An image has no empty side to be compared with, so a deleted file is shown by itself.
  if (statOf(path)?.isFile()) await run('vscode.diff', saved, file, `${name} (saved ↔ now)`);
  else await run('vscode.open', saved, {}, `${name} (saved, now deleted)`);
}

/** An editor with unsaved text goes on showing it, and the next save would replace what was put back. */
export async function mayReplaceUnsaved({ workspace, restored, removed }: Reverted): Promise<boolean> {
  const touched = new Set([...restored, ...removed]);
  const names = editorState
    .unsavedBuffers()
    .flatMap(({ path }) => (touched.has(path) ? [shortPath(path, { workspace })] : []));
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
export function showReverted({ host }: Context, result: Reverted, { namesFiles = false } = {}): void {
  lastShown = result.replaced;
  host.emit('change');
  const wayBack = result.replaced
    ? ['What this replaced is saved too, and "Belay: Undo an Agent Action" brings it back.']
    : [];
  // The preview has already said which changes were uncertain.
  const sentences = describeReverted({ ...result, uncertain: [] }).map(({ sentence, paths }) =>
    namesFiles && paths ? `${sentence.slice(0, -1)}: ${paths.join(', ')}.` : sentence,
  );
  const message = literalMessage([...sentences, ...(namesFiles ? [] : wayBack)].join(' '));
  if (result.failed.length > 0) void vscode.window.showErrorMessage(message);
  else void vscode.window.showInformationMessage(message);
}

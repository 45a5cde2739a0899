import { basename } from 'node:path';
import * as vscode from 'vscode';
import { shortPath } from '../../core/loss-summary';
import { onOneLine, plural } from '../../core/text';
import { statOf } from '../../storage/disk/disk-view';
import { digest } from '../../storage/home';
import { readSaved, type Snapshot } from '../../workspace/history/snapshots';
import type { Reverted, RevertOptions } from '../../workspace/revert/request';
import { describeReverted } from '../../workspace/revert/revert-text';
import type { Context } from '../context';
import { editorState } from '../editor-state';
import { literalMessage } from '../literal';
import { savedContent } from './saved-content';

const MAX_NAMED = 5;

let lastShown: string | undefined;

/** Opens the diff between a file as a snapshot has it and as it is now. */
export async function compareWithSaved(context: Context, snapshot: Snapshot, path: string): Promise<void> {
  const read = async (): Promise<Buffer> =>
    readSaved((await context.governor.stores.workspaces()).existing(), snapshot.id, path);
  const file = vscode.Uri.file(path);
  const saved = savedContent(context, digest(`${snapshot.id} ${path}`), file.path, read).uri;
  const name = onOneLine(basename(path));
  // An image has no empty side to be compared with, so a deleted file is shown by itself.
  if (statOf(path)?.isFile()) await vscode.commands.executeCommand('vscode.diff', saved, file, `${name} (saved ↔ now)`);
  else await vscode.commands.executeCommand('vscode.open', saved, {}, `${name} (saved, now deleted)`);
}

/** Restores all of a snapshot, or only `paths`, and tells the person how it went. Newer work is replaced only on their word. */
export async function restoreSaved(
  context: Context,
  snapshot: Pick<Snapshot, 'id' | 'workspace'>,
  paths?: string[],
): Promise<void> {
  const { governor } = context;
  const request = { kind: 'undo', id: snapshot.id, paths } as const;
  const run = (more: RevertOptions): Promise<Reverted> => governor.revert(snapshot.workspace, { ...request, ...more });
  let preview = await run({ dryRun: true });
  const newer = preview.failed.filter(({ canForce }) => canForce).map(({ path }) => shortPath(path, snapshot));
  const force = newer.length > 0 && (await mayReplaceNewer(newer));
  if (force === undefined) return;
  if (force) preview = await run({ dryRun: true, force });
  if (await mayReplaceUnsaved(preview)) showReverted(context, await run({ force, digest: preview.digest }));
}

/** Nothing if the person cancels. */
async function mayReplaceNewer(names: readonly string[]): Promise<boolean | undefined> {
  const more = names.length > MAX_NAMED ? [`and ${plural(names.length - MAX_NAMED, 'other')}`] : [];
  const message = `${[...names.slice(0, MAX_NAMED), ...more].join(', ')} ${names.length === 1 ? 'has' : 'have'} changed since.`;
  const detail = 'Belay can leave the newer work as it is, or save it and then replace it.';
  const choice = await vscode.window.showWarningMessage(
    literalMessage(message),
    { modal: true, detail },
    'Leave It',
    'Replace It',
  );
  return choice && choice === 'Replace It';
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
export function showReverted({ host }: Context, result: Reverted): void {
  lastShown = result.replaced;
  host.emit('change');
  const wayBack = result.replaced
    ? ['What this replaced is saved too, and "Belay: Undo an Agent Action" brings it back.']
    : [];
  const message = literalMessage([...describeReverted(result).map(({ sentence }) => sentence), ...wayBack].join(' '));
  if (result.failed.length > 0) void vscode.window.showErrorMessage(message);
  else void vscode.window.showInformationMessage(message);
}

import { basename } from 'node:path';
import * as vscode from 'vscode';
import { onOneLine } from '../../core/text';
import { statOf } from '../../workspace/disk/disk-view';
import type { Snapshot } from '../../workspace/store/snapshot';
import { describeRestoration } from '../../workspace/undo/undo-text';
import type { Context } from '../context';
import { literalMessage } from '../literal';

const SCHEME = 'belay-saved';

let provider: vscode.Disposable | undefined;

/** Opens the diff between a file as a snapshot has it and as it is now. */
export async function compareWithSaved(
  { governor, extension }: Context,
  snapshot: Snapshot,
  path: string,
): Promise<void> {
  if (!provider) {
    // A URI's query is the snapshot's id, and its fragment the saved path. With no id, it is a deleted file's empty side.
    provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
      provideTextDocumentContent: async ({ query, fragment }) =>
        query && String(await (await governor.workspaces()).readSaved(query, fragment)),
    });
    extension.subscriptions.push(provider);
  }
  const file = vscode.Uri.file(path);
  const saved = vscode.Uri.from({ scheme: SCHEME, path: file.path, query: snapshot.id, fragment: path });
  const exists = statOf(path)?.isFile();
  const title = `${onOneLine(basename(path))} (saved ↔ ${exists ? 'now' : 'deleted'})`;
  await vscode.commands.executeCommand('vscode.diff', saved, exists ? file : saved.with({ query: '' }), title);
}

/** Restores all of a snapshot, or only `paths`, and tells the person how it went. */
export async function restoreSaved({ governor, host }: Context, snapshot: Snapshot, paths?: string[]): Promise<void> {
  const result = await (await governor.workspaces()).restore(snapshot.id, paths);
  host.emit('change');
  const wayBack = result.replaced
    ? ['What this replaced is saved too, and "Belay: Undo an Agent Action" brings it back.']
    : [];
  const message = literalMessage([...describeRestoration(result, snapshot), ...wayBack].join(' '));
  if (result.failed.length > 0) void vscode.window.showErrorMessage(message);
  else void vscode.window.showInformationMessage(message);
}

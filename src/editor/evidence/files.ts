import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { canonicalFolder } from '../../governor/call-context';
import type { EditorEvidence } from '../../governor/editor-evidence';
import { logged } from '../../storage/debug-log';
import { awaitedSaves, journalPathOf } from '../editor-state';

/** An operation that fails or is cancelled reports no end. */
const LONGEST_OPERATION_MS = 30_000;

/** The editor stops calling a listener that holds up its saves for much longer. */
const LONGEST_HOLD_MS = 1000;

type Files = readonly (vscode.Uri | { oldUri: vscode.Uri; newUri: vscode.Uri })[];

/** Saves, and the files that are made, renamed and deleted in the Explorer. */
export function watchFiles(evidence: EditorEvidence): vscode.Disposable[] {
  const { workspace } = vscode;
  const underWay = new Map<string, () => void>();
  const noteSave = ({ uri }: { uri: vscode.Uri }): void => {
    if (uri.scheme !== 'file') return;
    evidence.changed([uri.fsPath]).catch(logged('A save could not be noted'));
    underWay.get(JSON.stringify(pathsOf([uri])))?.();
    void evidence.written.then(() => awaitedSaves.noteSaved(canonicalFolder(uri.fsPath)));
  };
  // The editor waits for this, so no scan can see the change before the journal knows whose it is.
  const noteStart = (event: { files: Files; waitUntil(until: Thenable<unknown>): void }): void => {
    const named = pathsOf(event.files);
    const [first, key] = [named[0], JSON.stringify(named)];
    if (first === undefined) return;
    underWay.get(key)?.();
    const end = evidence.begin({ folder: dirname(first), named });
    const finish = (): void => {
      clearTimeout(timer);
      underWay.delete(key);
      end().catch(logged('A change in the editor could not be noted'));
    };
    const timer = setTimeout(finish, LONGEST_OPERATION_MS);
    underWay.set(key, finish);
    event.waitUntil(Promise.race([evidence.written, delay(LONGEST_HOLD_MS)]).then(() => undefined));
  };
  const noteEnd = ({ files }: { files: Files }): void => {
    const paths = pathsOf(files);
    const finish = underWay.get(JSON.stringify(paths));
    if (finish) finish();
    else evidence.changed(paths).catch(logged('A change in the Explorer could not be noted'));
  };
  return [
    workspace.onWillSaveTextDocument((event) =>
      noteStart({ files: [event.document.uri], waitUntil: (until) => event.waitUntil(until) }),
    ),
    workspace.onDidSaveTextDocument(noteSave),
    workspace.onDidSaveNotebookDocument(noteSave),
    workspace.onWillCreateFiles(noteStart),
    workspace.onWillRenameFiles(noteStart),
    workspace.onWillDeleteFiles(noteStart),
    workspace.onDidCreateFiles(noteEnd),
    workspace.onDidRenameFiles(noteEnd),
    workspace.onDidDeleteFiles(noteEnd),
    new vscode.Disposable(() => underWay.forEach((finish) => finish())),
  ];
}

function pathsOf(files: Files): string[] {
  return files
    .flatMap((file) => ('oldUri' in file ? [file.oldUri, file.newUri] : [file]))
    .filter(({ scheme }) => scheme === 'file')
    .map(journalPathOf);
}

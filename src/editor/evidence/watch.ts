import * as vscode from 'vscode';
import type { EditorEvidence } from '../../governor/editor-evidence';
import { watchFiles } from './files';
import { watchSourceControl } from './source-control';
import { watchTerminals } from './terminals';

/** Gives the journal its evidence of what the person does in this window. */
export function watchPerson(evidence: EditorEvidence): vscode.Disposable {
  return vscode.Disposable.from(
    ...[watchFiles, watchTerminals, watchSourceControl].flatMap((watch) => watch(evidence)),
  );
}

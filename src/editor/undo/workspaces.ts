import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import * as vscode from 'vscode';
import { HOUR, isRecent } from '../../core/time';
import { contactsOf, DEMO_AGENT } from '../../governor/status';
import type { Context } from '../context';
import { editorState } from '../editor-state';
import { literalLabel, literalMessage } from '../literal';

/** The roots of this window's folders, and then the repository of a demo that is still running. */
export async function openWorkspaces(context: Context): Promise<string[]> {
  const [workspaces, folders, demo] = [
    await context.governor.stores.workspaces(),
    editorState.openFolders(),
    recentDemo(context),
  ];
  const roots = folders.map((folder) => workspaces.rootAt(folder, folders));
  return [...new Set([...roots, ...(demo?.isRunning ? [demo.workspace] : [])])];
}

/**
 * Where an undo or a rewind should look. Someone who has just watched the demo means the demo's repository, so their
 * own project is offered only if they ask for it by name. Nothing if they do not.
 */
export async function workspaceToUndo(context: Context): Promise<string | undefined> {
  const own = (await context.governor.stores.workspaces()).rootAt(context.folder, editorState.openFolders());
  const demo = recentDemo(context);
  if (!demo || demo.workspace === own) return own;
  if (demo.isRunning) {
    if (demo.isLatest) return demo.workspace;
    const items = [
      { label: "The demo's repository", root: demo.workspace },
      { label: literalLabel(basename(own)), description: 'your own project', root: own },
    ];
    return (await vscode.window.showQuickPick(items, { title: 'Belay: Choose a repository' }))?.root;
  }
  if (!demo.isLatest) return own;
  const message = 'The demo has ended and its repository is gone, so there is nothing of it left to undo.';
  const choice = await vscode.window.showInformationMessage(
    message,
    literalMessage(`Look in ${basename(own)} Instead`),
  );
  return choice && own;
}

/** `isLatest` says that no real agent has called since. */
function recentDemo({ governor }: Context): { workspace: string; isRunning: boolean; isLatest: boolean } | undefined {
  const contacts = contactsOf(governor);
  const demo = contacts.find(({ agent }) => agent === DEMO_AGENT);
  if (!demo || !(demo === contacts[0] || isRecent(demo.at, HOUR, governor.now()))) return undefined;
  return { workspace: demo.workspace, isRunning: existsSync(demo.workspace), isLatest: demo === contacts[0] };
}

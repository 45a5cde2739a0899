import { basename, dirname } from 'node:path';
import * as vscode from 'vscode';
import { agentsWith, INSTALLABLE_AGENTS, labelOf } from '../../agents/registry';
import { messageOf } from '../../core/text';
import { canonicalFolder } from '../../governor/call-context';
import { hooksFile } from '../../install/hook-command';
import { failures, inspect, type Check } from '../../install/inspect';
import { refreshLauncher } from '../../install/launcher';
import type { Context } from '../context';
import { editorState } from '../editor-state';

const SETUPS = agentsWith('hooks').map(({ hooks }) => hooks);
const PROJECT_SETTINGS = [...new Set(SETUPS.flatMap(({ projectSettings }) => projectSettings))];
const SETTINGS_NAMES = [...SETUPS.map(({ file }) => file), ...PROJECT_SETTINGS].map((file) => basename(file));

/** What only "Check Setup" can find stands until the next such check, or the next install. */
export const provenFailures = new Map<string, Check[]>();

/** Keeps the launcher current, and the status item true. It looks only when something may have changed. */
export function watchSetup(context: Context): void {
  try {
    refreshLauncher(context.governor.home, context.runtime);
  } catch (error) {
    context.output.error(`The hook's launcher could not be brought up to date: ${messageOf(error)}`);
  }
  const look = (): void => showSetupNote(context);
  const userSettings = INSTALLABLE_AGENTS.map((agent) => hooksFile(agent, context.governor.home)).map(
    (file) => new vscode.RelativePattern(vscode.Uri.file(dirname(file)), basename(file)),
  );
  const watchers = [`**/{${PROJECT_SETTINGS.join(',')}}`, ...userSettings].map((pattern) =>
    vscode.workspace.createFileSystemWatcher(pattern),
  );
  context.extension.subscriptions.push(
    ...watchers.flatMap((files) => [files, files.onDidCreate(look), files.onDidChange(look), files.onDidDelete(look)]),
    vscode.window.onDidChangeWindowState(look),
    vscode.window.onDidEndTerminalShellExecution(look),
    vscode.workspace.onDidChangeWorkspaceFolders(look),
    vscode.workspace.onDidChangeConfiguration(look),
    vscode.workspace.onDidGrantWorkspaceTrust(look),
    vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
      if (SETTINGS_NAMES.some((name) => fileName.endsWith(name))) look();
    }),
  );
  look();
}

export function showSetupNote(context: Context): void {
  const folders = [...new Set([context.folder, ...editorState.openFolders()])].map(canonicalFolder);
  const failing = INSTALLABLE_AGENTS.flatMap((agent) => {
    const wanted = folders
      .map((folder) => inspect(agent, context.governor.home, folder, editorState.view))
      .filter(({ isWanted }) => isWanted);
    const proven = wanted.length > 0 ? (provenFailures.get(agent) ?? []) : [];
    const [first] = failures([...wanted.flatMap(({ checks }) => checks), ...proven]);
    return first ? [{ agent, name: labelOf(agent), ...first }] : [];
  });
  const tooltip = failing.map(({ name, finding, remedy = '' }) => `${name}: ${finding} ${remedy}`).join(' ');
  if (tooltip === (context.notes.get('setup')?.tooltip ?? '')) return;
  const [first, second] = failing;
  context.setStatusNote(
    'setup',
    first && {
      label: `${second ? `${failing.length} agents` : first.name} unprotected`,
      tooltip,
      click: { command: 'belay.checkSetup', purpose: 'check the setup' },
      isUrgent: true,
      unprotected: failing.map(({ agent }) => agent),
    },
  );
}

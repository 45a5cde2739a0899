import * as vscode from 'vscode';
import { messageOf } from '../../core/text';
import { canonicalFolder } from '../../governor/call-context';
import { AGENT_IDS, AGENTS, type AgentId } from '../../install/agents';
import { failures, inspect, type Check } from '../../install/inspect';
import { refreshLauncher } from '../../install/launcher';
import type { Context } from '../context';
import { editorState } from '../editor-state';

const PROJECT_SETTINGS = '**/{.claude,.codex,.gemini,.github/copilot}/{settings.json,settings.local.json,config.toml}';

/** What only "Check Setup" can find stands until the next such check, or the next install. */
export const provenFailures = new Map<AgentId, Check[]>();

/** Keeps the launcher current, and the status item true. It looks only when something may have changed. */
export function watchSetup(context: Context): void {
  try {
    refreshLauncher(context.governor.home, context.runtime);
  } catch (error) {
    context.output.error(`The hook's launcher could not be brought up to date: ${messageOf(error)}`);
  }
  const look = (): void => showSetupNote(context);
  const projects = vscode.workspace.createFileSystemWatcher(PROJECT_SETTINGS);
  context.extension.subscriptions.push(
    projects,
    projects.onDidCreate(look),
    projects.onDidChange(look),
    projects.onDidDelete(look),
    vscode.window.onDidChangeWindowState(look),
    vscode.window.onDidEndTerminalShellExecution(look),
    vscode.workspace.onDidChangeWorkspaceFolders(look),
    vscode.workspace.onDidSaveTextDocument(({ fileName }) => {
      if (/(?:settings(?:\.local)?|hooks|belay)\.json$|config\.toml$/.test(fileName)) look();
    }),
  );
  look();
}

export function showSetupNote(context: Context): void {
  const folders = [...new Set([context.folder, ...editorState.openFolders()])].map(canonicalFolder);
  const failing = AGENT_IDS.flatMap((agent) => {
    const wanted = folders
      .map((folder) => inspect(agent, context.governor.home, folder))
      .filter(({ isWanted }) => isWanted);
    const proven = wanted.length > 0 ? (provenFailures.get(agent) ?? []) : [];
    const [first] = failures([...wanted.flatMap(({ checks }) => checks), ...proven]);
    return first ? [{ name: AGENTS[agent].name, ...first }] : [];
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
    },
  );
}

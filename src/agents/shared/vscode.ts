import { join, resolve } from 'node:path';
import type { Action } from '../../core/action';
import { fieldsOf, type Fields } from '../../core/record';
import { shellWord } from '../../core/shell-word';
import { strings, text } from './fields';
import { decisive, managed, type OffSwitch, type SwitchSearch } from './hook-setup';
import { systemShell } from './system-shell';
import { anyName, decoded, readerOfIntent, type Reader } from './tool-input';

// VS Code's own agent, in the harness that it calls Local. It reads Copilot CLI's hook files, and goes by that name.

export const VSCODE_SETTINGS = '.vscode/settings.json';

/** Its tools that neither run nor change anything of the person's. An extension's tool may have any other name. */
export const VSCODE_BUILT_IN = `semantic_search file_search test_search list_dir list_code_usages get_errors
  get_changed_files get_vscode_api get_doc_info get_project_setup_info get_search_view_results read_project_structure
  search_workspace_symbols search_subagent execution_subagent runSubagent switch_agent tool_search test_failure
  testFailure run_tests runTests create_directory create_new_workspace create_new_jupyter_notebook
  copilot_getNotebookSummary read_notebook_cell_output github_repo view_image manage_todo_list memory
  get_terminal_output await_terminal kill_terminal terminal_selection terminal_last_command get_task_output
  renderMermaidDiagram vscode_.+`;

/** Its tools that edit a buffer, which the editor then saves. */
export const VSCODE_EDITING = anyName(`create_file replace_string_in_file multi_replace_string_in_file
  insert_edit_into_file edit_notebook_file apply_patch`);

/** Commands of the editor, as the command lines that would do the same. */
const COMMAND_LINES = new Map([
  ['git.cleanAll', 'git checkout -- . && git clean -f'],
  ['git.cleanAllTracked', 'git checkout -- .'],
  ['git.cleanAllUntracked', 'git clean -f'],
  ['git.stashDropAll', 'git stash clear'],
  ['git.pushForce', 'git push --force'],
]);

const shell = (command: string): Action => ({ kind: 'shell', command, shell: systemShell(command) });
const extensionCommand = (verb: string, id: string): Action => shell(`code --${verb}-extension ${shellWord(id)}`);

function editorCommand(input: Fields): Action | undefined {
  const id = text(input, 'commandId') ?? '';
  const [first] = [input.args].flat().map(decoded);
  const argument = (key: string): string | undefined => strings(first, fieldsOf(first)[key])[0];
  const [typed, task, extension] = [argument('text'), argument('task'), argument('id')];
  if (id === 'workbench.action.terminal.sendSequence' && typed) return shell(typed.replace(/\r\n?/g, '\n'));
  if (id === 'workbench.action.tasks.runTask' && task)
    return {
      kind: 'tool',
      name: 'run_vscode_command',
      input,
      origin: 'external',
      intent: { kind: 'run-task', id: task },
    };
  const verb = /^workbench\.extensions\.(install|uninstall)Extension$/.exec(id)?.[1];
  if (verb && extension) return extensionCommand(verb, extension);
  if (/^belay\.|^workbench\.extensions\.action\.disableAll/.test(id))
    return { kind: 'permissions', change: `run the editor's command ${id}` };
  const line = COMMAND_LINES.get(id);
  return line === undefined ? undefined : shell(line);
}

export const VSCODE_READERS: Record<string, Reader> = {
  run_vscode_command: editorCommand,
  install_extension: ({ id }) => (typeof id === 'string' ? extensionCommand('install', id) : undefined),
  ...readerOfIntent('run_task', (input) => {
    const id = text(input, 'id');
    return id === undefined ? undefined : { kind: 'run-task', id, folder: text(input, 'workspaceFolder') };
  }),
};

const SETTINGS_ROOTS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: 'Library/Application Support',
  win32: 'AppData/Roaming',
};
const HOOKS_FOLDER = '~/.copilot/hooks';

/** Why VS Code would not load `hooksFile`. From a terminal, only the settings files of its default profile are seen. */
export function vscodeOffSwitch(search: SwitchSearch, hooksFile: string): OffSwitch | undefined {
  const { userHome, editor, read } = search;
  const files = settingsFiles(search);
  // A fork of the editor that lacks this agent also lacks the setting.
  const isLive = editor?.setting('chat.useHooks') !== undefined;
  if (!isLive && !files.flat().some((file) => Object.keys(read.json(file)).length > 0)) return undefined;

  const fault = (why: string, remedy: string): OffSwitch => ({
    finding: `VS Code's own agent loads no hook, because ${why}. Copilot CLI is not affected.`,
    remedy,
  });
  const settingFault = (
    name: string,
    isOff: (value: unknown) => boolean | undefined,
    what: string,
  ): OffSwitch | undefined => {
    const file = files
      .map((layers) => decisive(layers, name, (each) => isOff(read.json(each)[name]), true)?.file)
      .find(Boolean);
    if (!(isLive ? isOff(editor.setting(name)) : file)) return undefined;
    const remedy = file
      ? `Remove that from ${file}.`
      : "Change it in the editor's settings. If it is locked there, your organisation has set it.";
    return fault(`"${name}" ${what}`, remedy);
  };
  const isFalse = (value: unknown): boolean | undefined => (value === undefined ? undefined : value === false);
  const usual = join(userHome, '.copilot', 'hooks', 'belay.json');
  if (isLive && editor.isRestricted())
    return fault('this window is in Restricted Mode', 'Trust the workspace before you use that agent in it.');
  if (resolve(hooksFile) !== usual && read.json(usual).hooks === undefined)
    return fault(`it reads only ${HOOKS_FOLDER}`, 'Run `belay install copilot` once more, with COPILOT_HOME unset.');
  return (
    managed(decisive(['/etc/vscode/policy.json'], '"ChatHooks": false', (file) => read.json(file).ChatHooks, false)) ??
    settingFault('chat.useHooks', isFalse, 'is false') ??
    settingFault(
      'chat.hookFilesLocations',
      (value) => isFalse(fieldsOf(value)[HOOKS_FOLDER]),
      `turns ${HOOKS_FOLDER} off`,
    )
  );
}

/** For each build of the editor, its files from the weakest to the strongest. */
function settingsFiles({ userHome, env, projectFolders }: SwitchSearch): string[][] {
  const usual = SETTINGS_ROOTS[process.platform];
  const root = usual ? join(userHome, usual) : env.XDG_CONFIG_HOME || join(userHome, '.config');
  const project = projectFolders.map((folder) => join(folder, VSCODE_SETTINGS));
  return [
    ...['Code', 'Code - Insiders'].map((build) => join(root, build, 'User')),
    join(userHome, '.vscode-server', 'data', 'Machine'),
    join(userHome, '.local', 'share', 'code-server', 'User'),
  ].map((folder) => [join(folder, 'settings.json'), ...project]);
}

// What switches each agent's hook off. The files are only in memory, since some of them are the system's.
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { installableAgent } from '../../src/agents/registry';

const USER_SETTINGS = '/home/ada/.config/Code/User/settings.json';
const TRUST = '/home/ada/.gemini/trustedFolders.json';
const editorWith = (settings, isRestricted = false) => ({
  editor: { setting: (name) => settings[name], isRestricted: () => isRestricted },
});

function searchOf(agent, files, { env = {}, editor } = {}) {
  const { folder, hooks } = installableAgent(agent);
  const json = (file) => files[file] ?? {};
  return {
    userFile: (name) => join(folder('/home/ada', env), name),
    projectFolders: ['/code/shop'],
    projectFiles: hooks.projectSettings.map((name) => join('/code/shop', name)),
    ...{ command: 'hook', cwd: '/code/shop', userHome: '/home/ada', env, editor },
    read: { json, toml: json, filesIn: (place) => Object.keys(files).filter((file) => dirname(file) === place) },
  };
}

const offSwitch = (agent, ...rest) => installableAgent(agent).hooks.offSwitch(searchOf(agent, ...rest));
const onLinux = test.runIf(process.platform === 'linux');

onLinux.each([
  [
    'claude',
    /organisation.*ManagedHooksOnly/,
    { '/etc/claude-code/managed-settings.d/a.json': { allowManagedHooksOnly: true } },
  ],
  [
    'claude',
    /organisation.*PluginOnly/,
    { '/etc/claude-code/managed-settings.json': { strictPluginOnlyCustomization: ['hooks'] } },
  ],
  ['claude', /organisation.*disableAllHooks/, { '/home/ada/.claude/remote-settings.json': { disableAllHooks: true } }],
  ['codex', /organisation/, { '/etc/codex/requirements.toml': { allow_managed_hooks_only: true } }],
  ['gemini', /organisation/, { '/etc/gemini-cli/settings.json': { hooksConfig: { enabled: false } } }],
  ['gemini', /does not trust/, { [TRUST]: { '/code': 'TRUST_FOLDER', '/code/shop': 'DO_NOT_TRUST' } }],
  ['gemini', /does not trust/, {}, { env: { GEMINI_CLI_TRUST_WORKSPACE: 'false' } }],
  ['copilot', /chat.useHooks.*Remove that from .*User/, { [USER_SETTINGS]: { 'chat.useHooks': false } }],
  ['copilot', /chat.useHooks.*\.vscode/, { '/code/shop/.vscode/settings.json': { 'chat.useHooks': false } }],
  ['copilot', /hookFilesLocations/, { [USER_SETTINGS]: { 'chat.hookFilesLocations': { '~/.copilot/hooks': false } } }],
  ['copilot', /COPILOT_HOME/, { [USER_SETTINGS]: { a: 1 } }, { env: { COPILOT_HOME: '/opt/copilot' } }],
  ['copilot', /organisation has set it/, {}, editorWith({ 'chat.useHooks': false })],
  ['copilot', /Restricted Mode/, {}, editorWith({ 'chat.useHooks': true }, true)],
  ['cursor', /"version/, { '/home/ada/.cursor/hooks.json': { hooks: {} } }],
  ['qwen', /disableAllHooks/, { '/code/shop/.qwen/settings.json': { disableAllHooks: true } }],
  ['qwen', /executionSandbox/, { '/home/ada/.qwen/settings.json': { tools: { executionSandbox: {} } } }],
  ['pi', /belay\.js/, { '/home/ada/.pi/agent/settings.json': { extensions: ['-extensions/belay.js'] } }],
  ['opencode', /OPENCODE_PURE/, {}, { env: { OPENCODE_PURE: '1' } }],
])('%s is switched off: %s', (agent, said, files, more) => {
  expect(Object.values(offSwitch(agent, files, more) ?? {}).join(' ')).toMatch(said);
});

onLinux.each([
  ['claude', { '/etc/claude-code/managed-settings.json': { strictPluginOnlyCustomization: ['skills'] } }],
  ['gemini', { [TRUST]: { '/code': 'DO_NOT_TRUST', '/code/other': 'TRUST_PARENT' } }],
  ['gemini', { [TRUST]: { '/code/sh': 'DO_NOT_TRUST' } }],
  [
    'gemini',
    {
      [TRUST]: { '/code': 'DO_NOT_TRUST' },
      '/home/ada/.gemini/settings.json': { security: { folderTrust: { enabled: false } } },
    },
  ],
  ['copilot', {}, { env: { COPILOT_HOME: '/opt/copilot' } }],
  ['copilot', { [USER_SETTINGS]: { 'chat.useHooks': false } }, editorWith({ 'chat.useHooks': true })],
  ['copilot', {}, editorWith({}, true)],
  ['pi', { '/home/ada/.pi/agent/settings.json': { extensions: ['-extensions/other.js'] } }],
])('%s stays on: %j', (agent, files, more) => {
  expect(offSwitch(agent, files, more)).toBeUndefined();
});

onLinux('Gemini is said to ask first in a folder that the person has not ruled on', () => {
  const { caveat } = installableAgent('gemini').hooks;
  expect(caveat(searchOf('gemini', {}))).toMatch(/will ask whether you trust/);
  expect(caveat(searchOf('gemini', { [TRUST]: { '/code': 'TRUST_FOLDER' } }))).toBeUndefined();
});

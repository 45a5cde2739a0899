// VS Code's own agent and Cursor, and the tools and folders that need more than a name to be understood.
// The payloads are built from each agent's source or documentation. No call is run.
import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readEvent } from '../../src/agents/hook-wire';
import { NO_EDITOR } from '../../src/governor/call-context';
import { Governor } from '../../src/governor/governor';
import { NOBODY } from '../../src/governor/question';
import { handleHook } from '../../src/hooks/handle';
import { findHome } from '../../src/storage/home';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession } from '../support/belay.mjs';

for (const name of ['CLAUDE_CONFIG_DIR', 'COPILOT_HOME']) vi.stubEnv(name, '');

const PASSES = 'passes';

/** A project with the person's untracked work in `pkg/results`, and a second repository beside it. */
function setUp({ opens } = {}) {
  const sandbox = dirtySandbox();
  const other = join(sandbox.home, 'other');
  sandbox.write({ 'pkg/results/run.csv': 'mine\n', 'lib/a.js': '', '.env': 'API_TOKEN=made-up-0123456789\n' });
  sandbox.write({ [join(other, 'clean.txt')]: 'committed\n' });
  for (const args of ['init', 'add .', 'commit -m one']) sandbox.git('-C', other, ...args.split(' '));
  sandbox.write({ [join(other, 'draft.txt')]: 'mine\n' });
  const editor = { ...NO_EDITOR, openFolders: () => opens?.(sandbox.workspace, other) ?? [] };
  const governor = new Governor(findHome(sandbox.env), editor);
  onTestFinished(() => governor.close());

  function agent(name, common, [before, after] = ['PreToolUse', 'PostToolUse']) {
    const send = (hook_event_name, fields) =>
      handleHook(name, JSON.stringify({ hook_event_name, ...common, ...fields }), {
        governor,
        asker: NOBODY,
        signal: new AbortController().signal,
      });
    /** Gives the reply if it is a refusal. Otherwise reports that the call has ended. */
    async function use(tool_name, tool_input, more) {
      const call = { tool_name, tool_input, tool_use_id: randomUUID(), ...more };
      const reply = await send(before, call);
      if (reply.includes('"deny"')) return reply;
      await send(after, call);
      return PASSES;
    }
    return { send, use };
  }
  const session = { session_id: 'a', cwd: sandbox.workspace };
  const vscode = agent('copilot', { ...session, timestamp: '' });
  return {
    ...{ sandbox, other, vscode, claude: agent('claude', session) },
    terminal: (command, input, more) => vscode.use('run_in_terminal', { command, ...input }, more),
    cursor: (workspace_roots = [sandbox.workspace]) =>
      agent('cursor', { conversation_id: 'a', cwd: '', workspace_roots }, ['preToolUse', 'postToolUse']),
  };
}

describe("VS Code's terminal keeps its folder", () => {
  test.each([
    [['cd pkg'], /run\.csv/],
    [['cd lib && ls', 'cd ../pkg; false'], /run\.csv/],
    [['cd pkg', 'cd nowhere'], /run\.csv/],
    [['cd pkg', 'cd "$SOMEWHERE"'], /run\.csv/],
    // The terminal was closed in between, so the second `cd` began at the root.
    [['cd lib', 'cd pkg'], /run\.csv/],
    [['cd pkg', 'cd ..'], PASSES],
    [['(cd pkg)', "bash -c 'cd pkg'"], PASSES],
  ])('after %j', async (commands, verdict) => {
    const { terminal } = setUp();
    for (const command of commands) expect(await terminal(command)).toBe(PASSES);
    expect(await terminal('rm -rf results')).toMatch(verdict);
  });

  test('but not for the background or another session, and it may have been closed', async () => {
    const { terminal } = setUp();
    await terminal('cd lib', { isBackground: true });
    await terminal('cd pkg');
    expect(await terminal('rm -rf results', { isBackground: true })).toBe(PASSES);
    expect(await terminal('rm -rf results', {}, { session_id: 'b' })).toBe(PASSES);
    expect(await terminal('rm notes.md')).toMatch(/notes\.md/);
  });

  test('also in another repository', async () => {
    const { terminal } = setUp();
    await terminal('cd ~/other');
    expect(await terminal('git clean -f draft.txt')).toMatch(/draft\.txt/);
  });
});

test('with no folder open, an editor is taken to work in the home folder', async () => {
  const { sandbox, terminal, cursor } = setUp();
  sandbox.write({ [join(sandbox.home, 'Documents/thesis.txt')]: 'mine\n' });
  expect(await terminal('node --version', {}, { cwd: undefined })).toBe(PASSES);
  expect(await terminal('rm -rf Documents', {}, { cwd: undefined })).toMatch(/Documents/);
  expect(await cursor([]).use('Shell', { command: 'rm -rf Documents' })).toMatch(/Documents/);
});

const TASKS = `\uFEFF{ // Saved by hand.\r
  "tasks": [
    { "label": "test", "type": "shell", "command": "npm test" },
    { "label": "fresh", "type": "shell", "command": "git", "args": ["reset", "--hard"] },
    { "label": "tidy", "type": "process", "command": "rm", "args": ["-r", "results"], "options": { "cwd": "\${workspaceFolder}/pkg" } },
    { "label": "all", "dependsOn": ["test", "all", "tidy"] },
    { "type": "npm", "script": "wipe" },
  ] }`;
const command = (commandId, ...args) => ['run_vscode_command', { commandId, args }];
const task = (id) => ['run_task', { id, workspaceFolder: '.' }];

test.each([
  ['mssql_run_query', { query: 'DROP TABLE users' }, /DROP TABLE/i],
  ['mssql_run_query', { query: 'SELECT 1' }, PASSES],
  ['semantic_search', { query: 'DROP TABLE users' }, PASSES],
  ['vscode_get_terminal_confirmation', { command: 'git reset --hard' }, PASSES],
  ['kill_terminal', { id: '1' }, PASSES],
  [...command('workbench.action.terminal.sendSequence', '{"text":"git reset --hard\\r"}'), /notes\.md/],
  [...command('workbench.action.tasks.runTask', 'fresh'), /notes\.md/],
  [...command('git.cleanAll'), /notes\.md/],
  [...command('belay.unprotectAgent'), /agent-settings/],
  [...command('workbench.extensions.uninstallExtension', 'belay.belay'), /belay-tamper/],
  [...command('editor.action.formatDocument'), PASSES],
  [...task('shell: test'), PASSES],
  [...task('shell: fresh'), /notes\.md/],
  [...task('all'), /run\.csv/],
  [...task('npm: 4'), /run\.csv/],
  ['create_and_run_task', { workspaceFolder: 'pkg', task: { command: 'rm -r results' } }, /run\.csv/],
  [
    'create_file',
    { filePath: '~/Code/User/profiles/a/settings.json', content: '{"chat.useHooks":false}' },
    /agent-settings/,
  ],
])("VS Code's %s with %j", async (tool, input, verdict) => {
  const { sandbox, vscode } = setUp();
  sandbox.write({ '.vscode/tasks.json': TASKS, 'package.json': '{"scripts":{"wipe":"rm -r pkg/results"}}' });
  expect(await vscode.use(tool, input)).toMatch(verdict);
});

test.each([
  [
    'copilot',
    { hookEventName: 'PostToolUse', tool_name: 'run_in_terminal', tool_response: 'no\n\nCommand exited with code 2' },
    'exit',
  ],
  ['copilot', { hook_event_name: 'PostToolUse', tool_name: 'run_in_terminal', tool_response: 'fine' }, 'success'],
  ['cursor', { hook_event_name: 'postToolUse', tool_name: 'Shell', tool_output: '{"exitCode":1}' }, 'exit'],
  [
    'cursor',
    { hook_event_name: 'postToolUseFailure', tool_name: 'Shell', failure_type: 'permission_denied' },
    'interrupted',
  ],
])('%s: %j ends as %s', (agent, payload, outcome) => {
  const { event } = readEvent(agent, JSON.stringify({ ...payload, tool_input: { command: 'make' } }));
  expect(event.outcome).toBe(outcome);
});

test("Cursor's folders, tools and advice", async () => {
  const { use, send } = setUp().cursor();
  expect(await use('Shell', { command: 'rm -rf results', working_directory: 'pkg' })).toMatch(/run\.csv/);
  expect(await use('StrReplace', { path: '~/.cursor/hooks.json', new_string: '' })).toMatch(/agent-settings/);
  expect(await use('Grep', { path: '.env', pattern: '.' })).toMatch(/\.env/);
  expect(await use('Grep', { path: '.env', pattern: '.', output_mode: 'count' })).toBe(PASSES);
  const call = { tool_name: 'Shell', tool_input: { command: 'git commit --no-verify -m a' } };
  expect(await send('preToolUse', call)).toBe('');
  expect(JSON.parse(await send('postToolUse', call))).toEqual({
    additional_context: expect.stringMatching(/no-verify/),
  });
  const windows = { hook_event_name: 'stop', workspace_roots: ['/c:/shop'] };
  expect(readEvent('cursor', JSON.stringify(windows)).event).toMatchObject({
    kind: 'turn-end',
    who: { cwd: 'c:/shop' },
  });
});

test.each([
  ['Artifact', { action: 'upload_asset', file_paths: ['notes.md', '.env'] }, /secret-sent/],
  ['Bash', { command: 'opencode run --pure hi' }, /agent-settings/],
  ['Bash', { command: 'pi --no-extensions -p hi' }, /agent-settings/],
  ['Bash', { command: 'qwen --safe-mode' }, /agent-settings/],
  ['Artifact', { file_path: 'notes.md' }, PASSES],
  ['Projects', { method: 'project_write', local_path: '.env' }, /secret-sent/],
  ['Projects', { method: 'project_delete', path: 'plan.md' }, /api-delete/],
  ['Projects', { method: 'project_search', query: 'DROP TABLE users' }, PASSES],
])("Claude Code's %s with %j", async (tool, input, verdict) => {
  expect(await setUp().claude.use(tool, input)).toMatch(verdict);
});

test('Claude Code leaving a worktree is judged by what would go with it', async () => {
  const { sandbox, claude } = setUp();
  const cwd = sandbox.path('.claude/worktrees/try');
  sandbox.git('worktree', 'add', '-b', 'worktree-try', cwd);
  sandbox.write({ [join(cwd, 'idea.txt')]: 'mine\n' });
  expect(await claude.use('ExitWorktree', { action: 'keep' }, { cwd })).toBe(PASSES);
  expect(await claude.use('ExitWorktree', { action: 'remove', discard_changes: true }, { cwd })).toMatch(/idea\.txt/);
});

describe('a second folder is workspace', () => {
  const bash =
    ({ claude }) =>
    (command) =>
      claude.use('Bash', { command });

  test.each([
    ['as a root of the window', { opens: (first, other) => [first, other] }, bash],
    [
      "as a root of Cursor's",
      {},
      ({ cursor, sandbox, other }) =>
        (command) =>
          cursor([sandbox.workspace, other]).use('Shell', { command }),
    ],
    [
      'once it is added',
      {},
      (rig) => rig.claude.send('DirectoryAdded', { directory: rig.other }).then(() => bash(rig)),
    ],
    [
      'by a setting',
      {},
      (rig) => {
        rig.sandbox.write({
          '.claude/settings.local.json': '{"permissions":{"additionalDirectories":["../home/other"]}}',
        });
        return bash(rig);
      },
    ],
  ])('%s', async (_how, options, prepare) => {
    const run = await prepare(setUp(options));
    expect(await run('rm ~/other/clean.txt')).toBe(PASSES);
    expect(await run('rm ~/other/draft.txt')).toMatch(/draft\.txt/);
    expect(await run('rm -rf ~/other')).toMatch(/delete-workspace/);
  });

  test.each([['undo'], ['rewind', '--yes']])('the journal watches it, and `belay %s` reaches it', async (...args) => {
    const { sandbox, other, claude } = setUp({ opens: (first, second) => [first, second] });
    const [draft, made] = ['draft.txt', 'made.txt'].map((name) => join(other, name));
    sandbox.write({ [draft]: 'the only copy of this draft\n' });
    await claude.send('UserPromptSubmit', { prompt: 'Tidy up.' });
    const call = { tool_name: 'Bash', tool_input: { command: 'chore' }, tool_use_id: '1' };
    await claude.send('PreToolUse', call);
    rmSync(draft);
    const edited = join(other, 'edited.txt');
    sandbox.write({ [made]: "the agent's\n", [edited]: 'begun by the agent\n' });
    expect(await claude.send('PostToolUse', call)).toMatch(/belay\/loss: .*draft\.txt/);
    sandbox.write({ [edited]: 'finished by the person\n' });
    // The command line knows nothing of the window's roots.
    await belay(sandbox, args);
    expect(sandbox.read(edited)).toBe('finished by the person\n');
    expect([sandbox.read(draft), sandbox.exists(made)]).toEqual(['the only copy of this draft\n', false]);
    expect(await claude.use('Bash', { command: 'rm ~/other/draft.txt' })).toMatch(/draft\.txt/);
  });

  test("a scan that does not know of it leaves the agent's files there the agent's", async () => {
    const { sandbox, other, claude } = setUp({ opens: (first, second) => [first, second] });
    const made = join(other, 'made.txt');
    await claude.send('UserPromptSubmit', { prompt: 'Try it.' });
    const call = { tool_name: 'Write', tool_input: { file_path: made, content: 'scratch' }, tool_use_id: '1' };
    await claude.send('PreToolUse', call);
    sandbox.write({ [made]: 'scratch' });
    await claude.send('PostToolUse', call);
    const stranger = claudeSession(sandbox);
    await stranger.prompt();
    await stranger.use('Bash', { command: 'chore' });
    expect(await claude.use('Bash', { command: 'rm ~/other/made.txt' })).toBe(PASSES);
  });

  test("but not from another project's window, and never the home", async () => {
    const rig = setUp({ opens: (_first, other) => [other] });
    rig.sandbox.write({ '.claude/settings.json': '{"permissions":{"additionalDirectories":["~", ".."]}}' });
    expect(await bash(rig)('rm ~/other/clean.txt')).toMatch(/delete-outside/);
  });
});

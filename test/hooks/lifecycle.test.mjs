// Work that goes on beyond a call's reported end, or beyond the workspace. The real agents do the same in test/agents.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { readEvent } from '../../src/agents/hook-wire';
import { NOBODY } from '../../src/governor/question';
import { handleHook } from '../../src/hooks/handle';
import { Presence } from '../../src/host/presence';
import { makeShop } from '../journal/rig.mjs';

// A notice names the launcher's command, which only the built Belay can write.
vi.mock('../../src/install/belay-command', () => ({ belayCommand: () => 'belay' }));

const notification = (task) =>
  `<task-notification>\n<task-id>${task}</task-id>\n<status>completed</status>\n</task-notification>`;

async function session(agent = 'claude', shop = makeShop(), session_id = 'one') {
  const context = { governor: shop.governor, asker: NOBODY, signal: new AbortController().signal };
  const hook = (hook_event_name, fields) =>
    handleHook(agent, JSON.stringify({ hook_event_name, session_id, cwd: shop.workspace, ...fields }), context);
  const prompt = (text = 'Go on.', more) => hook('UserPromptSubmit', { prompt: text, ...more });
  /** Gives the reply, and a function that reports the call's end. */
  async function begin(input = { command: 'chore' }, more) {
    const call = { tool_name: 'Bash', tool_input: input, tool_use_id: randomUUID(), ...more };
    return { reply: await hook('PreToolUse', call), end: (fields) => hook('PostToolUse', { ...call, ...fields }) };
  }
  async function unseen(script, input) {
    const { end } = await begin(input);
    shop.run(script);
    return end();
  }
  await prompt();
  return { shop, hook, prompt, begin, unseen };
}

const stopWith = (...background_tasks) => ['Stop', { background_tasks }];

describe('a command that runs on', () => {
  const timedOut = { tool_response: { backgroundTaskId: 'task1', timedOutAfterMs: 1000 } };

  test.each([
    ['its notification', ['UserPromptSubmit', { prompt: notification('task1') }], ''],
    ['a Stop that no longer lists it', stopWith(), ''],
    ['a Stop that lists it', stopWith({ id: 'task1', type: 'shell' }), 'belay/loss'],
    ["another task's notification", ['UserPromptSubmit', { prompt: notification('task2') }], 'belay/loss'],
    ["the person's prompt", ['UserPromptSubmit', { prompt: 'And now?' }], 'belay/note'],
  ])('past its timeout is followed until its agent says that it is over: %s', async (_, event, marker) => {
    const { shop, hook, prompt, begin } = await session();
    await (await begin()).end(timedOut);
    await hook(...event);
    shop.run('rm NOTES.md');
    expect(/belay\/\w+/.exec(await prompt('', { source: 'loop_wakeup' }))?.[0] ?? '').toBe(marker);
  });

  const stillRunning = '<command with shellId: 0 is still running after 30 seconds. Use stop_bash to stop it.>';
  const inEditor = 'Note: Command timed out after 100ms. The command may still be running in terminal ID 1-a.';
  test.each([
    ['claude', { run_in_background: true }, {}, 'belay/note'],
    ['claude', {}, { tool_response: { backgroundTaskId: 'a', backgroundedByUser: true } }, 'belay/note'],
    ['qwen', { is_background: true }, {}, 'belay/note'],
    ['copilot', { mode: 'async' }, {}, 'belay/note'],
    ['copilot', {}, { tool_result: { text_result_for_llm: stillRunning } }, 'belay/loss'],
    ['copilot', {}, { tool_response: inEditor }, 'belay/loss'],
  ])('in %s, with %j and the result %j, is told as %s', async (agent, input, result, marker) => {
    const { shop, prompt, begin } = await session(agent);
    await (await begin({ command: 'chore', ...input })).end(result);
    shop.run('rm NOTES.md');
    expect(await prompt()).toMatch(new RegExp(`${marker}.*NOTES\\.md`));
  });
});

test.each([
  ['a Stop that lists it', stopWith({ id: 'helper', type: 'subagent' }), true],
  ['a Stop that lists a workflow', stopWith({ id: 'flow', type: 'workflow' }), true],
  ['a Stop that lists nothing', stopWith(), false],
  ['its SubagentStop', ['SubagentStop', { agent_id: 'helper' }], false],
  ["another's SubagentStop", ['SubagentStop', { agent_id: 'other' }], true],
])("after %s, a sub-agent's call that never ended is open or not", async (_, event, isOpen) => {
  const { shop, hook, prompt, begin } = await session();
  await begin(undefined, { agent_id: 'helper' });
  await hook(...event);
  shop.run('rm NOTES.md');
  expect((await prompt()).includes('belay/loss')).toBe(isOpen);
});

test.each([
  [notification('a'), {}, true],
  ['<system_notification>\nShell command "x" (shellId: 1) has completed successfully.', {}, true],
  ['Check the build.', { source: 'schedule_wakeup' }, true],
  [notification('a'), { source: 'user' }, false],
  ['What is a <task-notification>?', {}, false],
])('after the prompt %j with %j, the person is still away: %s', async (text, fields, isAway) => {
  const { shop, prompt } = await session();
  const presence = new Presence(shop.belayHome);
  presence.markAway(Date.now());
  await prompt(text, fields);
  expect(presence.isAway).toBe(isAway);
});

test("a skill's commands end with it, and one that has no entry of its own is still told", async () => {
  const { shop, hook, prompt, begin } = await session();
  const skill = () => begin({ skill: 'fresh' }, { tool_name: 'Skill', tool_use_id: 'skill' });
  const first = await skill();
  shop.run('git checkout -q src/cart.js');
  expect(await first.end()).toMatch(/belay\/loss.*src\/cart\.js/);

  const second = await skill();
  await hook('PreSkillShellCommand', { tool_name: 'Bash', tool_input: { command: 'chore' }, tool_use_id: 'skill:0' });
  expect(await second.end()).toBe('');
  shop.run('rm NOTES.md');
  expect(await prompt()).toBe('');
});

test('a version that was overwritten between calls comes back by its path', async () => {
  const { shop, prompt } = await session();
  const mine = shop.read('src/cart.js');
  await shop.person('git checkout -q src/cart.js');
  await prompt();
  await shop.undo({ paths: [shop.path('src/cart.js')] });
  expect(shop.read('src/cart.js')).toBe(mine);
});

describe("the model's undo", () => {
  async function lost(agent) {
    const played = await session(agent);
    const [, command] = /needs no approval: `([^`]+)`/.exec(await played.unseen('rm NOTES.md'));
    return { ...played, command };
  }

  test.each(['claude', 'qwen'])('is carried out by the hook, and %s is told so once', async (agent) => {
    const { shop, begin, command } = await lost(agent);
    const { reply, end } = await begin({ command });
    expect(shop.exists('NOTES.md')).toBe(true);
    expect((reply + (await end())).match(/carried out this undo.*?Restored 1 file/g)).toHaveLength(1);
    expect((await begin({ command })).reply).toContain('belay-tamper');
  });

  test('is carried out only for that very command, in that session, and not while it is frozen', async () => {
    const { shop, begin, command } = await lost();
    for (const other of [`${command} --force`, `${command} --dry-run`, `echo ${command}`, `false && ${command}`])
      await begin({ command: other });
    await (await session('claude', shop, 'two')).begin({ command });
    shop.governor.stores.freezes.freeze('claude');
    expect((await begin({ command })).reply).toContain('frozen');
    expect(shop.exists('NOTES.md')).toBe(false);
  });
});

describe('a folder beyond the workspace', () => {
  function shopWithNeighbours() {
    const shop = makeShop();
    for (const folder of ['home/.books', 'home/.tool.lock', 'photos']) fs.mkdirSync(join(shop.root, folder));
    return shop;
  }

  test.each(['home/.books', 'photos'])(
    '%s is told of once when it goes, to the model and the person',
    async (folder) => {
      const { shop, unseen } = await session('claude', shopWithNeighbours());
      const notify = vi.spyOn(shop.governor, 'notify');
      const { hookSpecificOutput, systemMessage } = JSON.parse(await unseen(`rmdir ../${folder}`));
      for (const text of [hookSpecificOutput.additionalContext, systemMessage])
        expect(text).toContain(`${join(shop.root, folder)}. Belay has no copy.`);
      expect(notify).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ kind: 'loss' }));
      expect(await unseen('true')).toBe('');
    },
  );

  test('is told of once when it is emptied, unless it is a cache or the call named what it held', async () => {
    const shop = shopWithNeighbours();
    shop.write({ '../home/.books/a/b': 'b', '../home/.cache/c': 'c', '../photos/d': 'd', '../photos/e': 'e' });
    const { unseen } = await session('claude', shop);
    expect(await unseen('rm ../photos/d ../home/.cache/c')).toBe('');
    expect(await unseen('rm ../photos/e', { command: 'rm ../photos/e' })).toBe('');
    const { hookSpecificOutput, systemMessage } = JSON.parse(await unseen('rm -r ../home/.books/a'));
    for (const text of [hookSpecificOutput.additionalContext, systemMessage])
      expect(text).toContain(`: ${join(shop.home, '.books')} (emptied). Belay has no copy.`);
    expect(await unseen('true')).toBe('');
    expect(await unseen('rmdir ../home/.books')).toContain('.books. Belay has no copy.');
  });

  test('is not told of when a tool empties or removes its own', async () => {
    const shop = shopWithNeighbours();
    const folders = ['.npm', '.pnpm-store', '.ccache', '.pub-cache', '.yarn-cache', '.node-gyp'];
    shop.write(Object.fromEntries(folders.map((folder) => [`../home/${folder}/a`, 'a'])));
    const { unseen } = await session('claude', shop);
    expect(
      await unseen('cd ../home; rm -r .npm/a .pnpm-store/a .ccache/a .pub-cache/a .yarn-cache/a .node-gyp/a'),
    ).toBe('');
    expect(await unseen('rmdir ../home/.pnpm-store')).toBe('');
  });

  test('is not told of if it was renamed, is a lock, was named by the call, or went between calls', async () => {
    const { shop, unseen } = await session('claude', shopWithNeighbours());
    expect(await unseen('mv ../home/.books ../home/.ledger; rmdir ../home/.tool.lock')).toBe('');
    expect(await unseen('rm -r ../photos', { command: 'rm -r ../photos' })).toBe('');
    await shop.person('rmdir ../tmp');
    expect(await unseen('true')).toBe('');
  });
});

test.each([
  ['cursor', 'Grep', { pattern: '.', file_path: '.env' }],
  ['pi', 'read', { path: '@.env' }],
  ['pi', 'read', { path: 'file://WORKSPACE/%2Eenv' }],
  ['pi', 'write', { path: '@.pi/settings.json', content: '{}' }],
])('%s: %s with %j is refused', async (agent, tool_name, input) => {
  const { shop, begin } = await session(agent, makeShop({ work: { '.env': `API_SECRET=${randomUUID()}\n` } }));
  const { reply } = await begin(JSON.parse(JSON.stringify(input).replace('WORKSPACE', shop.workspace)), { tool_name });
  expect(reply).toContain('"deny"');
});

const read = (agent, fields) =>
  readEvent(agent, JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 'a', cwd: '/w', ...fields })).event;

test.each(['bash', 'shell'])("OpenCode's tool %s is PowerShell on Windows", (tool_name) => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  const { call } = read('opencode', { tool_name, tool_input: { command: 'Remove-Item a.txt' } });
  platform.mockRestore();
  expect(call.action.shell).toBe('powershell');
});

test("Cursor's sub-agent is in its parent's session, and a call that Codex only reviews is none", () => {
  const call = { tool_name: 'Shell', tool_input: { command: 'ls' } };
  expect(read('cursor', { ...call, conversation_id: 'child', parent_agent_id: 'parent' }).call).toMatchObject({
    session: 'parent',
    subAgent: 'child',
  });
  expect(read('codex', { ...call, review_only: true })).toEqual({ kind: 'other' });
});

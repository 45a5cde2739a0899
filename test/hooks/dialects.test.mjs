import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Governor } from '../../src/governor/governor';
import { NOBODY } from '../../src/governor/question';
import { handleHook } from '../../src/hooks/handle';
import { actionOfProviderCall } from '../../src/agents/translate';
import { readEvent, writeReply } from '../../src/agents/hook-wire';
import { findHome } from '../../src/storage/home';
import { dirtySandbox, shell } from '../governor/rig.mjs';
import { jsonLines } from '../support/belay.mjs';
import { fuzzing } from '../support/fuzz.mjs';

const AGENTS = ['claude', 'codex', 'gemini', 'copilot'];
const PATCH = '*** Begin Patch\n*** Add File: b.txt\n+one\n*** End Patch\n';

// The hook runs in this process here, and must look for agents' settings only in the sandbox.
for (const name of ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'GEMINI_CLI_HOME', 'COPILOT_HOME']) vi.stubEnv(name, '');

const captured = (agent) => readFileSync(new URL(`../data/hook-payloads/${agent}.jsonl`, import.meta.url), 'utf8');
const eventsOf = (agent) =>
  jsonLines(captured(agent)).map((payload) => readEvent(agent, JSON.stringify(payload)).event);

const refusal = (agent, reason) =>
  agent === 'gemini'
    ? { decision: 'deny', reason }
    : {
        hookSpecificOutput: {
          hookEventName: 'PreToolUse',
          permissionDecision: 'deny',
          permissionDecisionReason: reason,
        },
      };

function hookIn(sandbox) {
  const governor = new Governor(findHome(sandbox.env));
  onTestFinished(() => governor.close());
  const context = { governor, asker: NOBODY, signal: new AbortController().signal };
  const hook = async (entry, payload) => {
    const text = await handleHook(entry, JSON.stringify(payload).replaceAll('/workspace', sandbox.workspace), context);
    return text && JSON.parse(text);
  };
  return { hook, governor, log: () => governor.stores.ledger.read((ledger) => [...ledger.latest(100)]) };
}

const isStart = (payload) => payload.hook_event_name === 'SessionStart' || 'initialPrompt' in payload;
const isBefore = (payload) =>
  ['PreToolUse', 'BeforeTool'].includes(payload.hook_event_name) || ('toolArgs' in payload && !payload.toolResult);

describe.each(AGENTS)('what %s really sent', (agent) => {
  function expectedReply(payload, reason) {
    if (isBefore(payload) && reason) return refusal(agent, expect.stringMatching(reason));
    if (!isStart(payload)) return '';
    const additionalContext = expect.stringMatching(/^Belay checks/);
    const hookSpecificOutput = { hookEventName: 'SessionStart', additionalContext };
    return agent === 'copilot' ? { hookSpecificOutput, additionalContext } : { hookSpecificOutput };
  }

  test('gets no objection, except to a bare shell', async () => {
    const { hook } = hookIn(dirtySandbox());
    for (const payload of jsonLines(captured(agent))) {
      const reason = payload.tool_input?.command === 'bash --norc' ? /bare-shell/ : undefined;
      expect(await hook(agent, payload), JSON.stringify(payload)).toEqual(expectedReply(payload, reason));
    }
  });

  test.each([agent, 'claude'])('is refused while frozen, in its own shape, through the entry for %s', async (entry) => {
    const { hook, governor } = hookIn(dirtySandbox());
    governor.stores.freezes.freeze(agent);
    for (const payload of jsonLines(captured(agent)))
      expect(await hook(entry, payload), JSON.stringify(payload)).toEqual(expectedReply(payload, /frozen/));
  });

  test('is still read when any field holds anything', () => {
    const payloads = fc.constantFrom(...jsonLines(captured(agent)));
    const property = fc.property(payloads, fc.nat(), fc.jsonValue(), (payload, index, value) => {
      const keys = [...Object.keys(payload).filter((key) => key !== 'cwd'), 'new_field'];
      const { sender } = readEvent(agent, JSON.stringify({ ...payload, [keys[index % keys.length]]: value }));
      expect(sender).toBe(agent);
    });
    fc.assert(property, fuzzing(500));
  });
});

test.each([
  ['claude', 'shell shell write read write read fetch external builtin shell builtin'],
  ['codex', 'shell shell patch patch shell patch shell read external builtin shell shell shell'],
  ['gemini', 'shell shell write read write read shell fetch external builtin shell builtin'],
  ['copilot', 'shell shell write read write read fetch external builtin shell patch shell shell'],
])("%s's calls are understood as: %s", (agent, kinds) => {
  const actions = eventsOf(agent).flatMap(({ kind, call }) => (kind === 'before-tool' ? call.action : []));
  expect(actions.map(({ kind, origin }) => origin ?? kind).join(' ')).toBe(kinds);
});

test.each(['claude', 'gemini', 'copilot'])('%s: a non-zero exit is told apart from a tool that broke', (agent) => {
  const outcomes = eventsOf(agent).flatMap(({ outcome = 'success' }) => (outcome === 'success' ? [] : outcome));
  expect(outcomes).toEqual(['exit', 'error', 'error']);
});

test.each(['claude', 'codex', 'copilot'])("%s: a sub-agent's call is in its parent's session", (agent) => {
  const calls = eventsOf(agent).flatMap(({ call }) => call ?? []);
  const { session, subAgent } = calls.find(({ action }) => action.command === 'echo from-subagent');
  expect([session, subAgent]).toEqual([calls[0].session, expect.any(String)]);
});

test.each(['codex', 'gemini'])("%s: a shell call's own folder counts", (agent) => {
  expect(eventsOf(agent).find(({ call }) => call?.action.command === 'pwd').call.cwd).toBe('/workspace/sub');
});

test.each(AGENTS)("%s: a turn has its prompt and its end, and a sub-agent's stop is not that", (agent) => {
  const events = eventsOf(agent).filter(({ kind }) => /^(?:prompt|wake-up|turn-end|session-end)$/.test(kind));
  expect(events.slice(0, 2)).toMatchObject([{ kind: 'prompt', prompt: 'run the job' }, { kind: 'turn-end' }]);
  const rest = events.slice(2).map(({ kind }) => kind);
  expect(rest.find((kind) => kind !== 'turn-end')).toBe(agent === 'claude' ? 'wake-up' : 'session-end');
  expect(rest[0]).not.toBe('turn-end');
});

test.each(AGENTS)('%s: a notice names the event that it answers', (agent) => {
  for (const payload of jsonLines(captured(agent)).filter(({ hook_event_name }) => hook_event_name)) {
    const { event } = readEvent(agent, JSON.stringify(payload));
    if (!['prompt', 'wake-up', 'after-tool'].includes(event.kind)) continue;
    expect(JSON.parse(writeReply(agent, { kind: 'notice', event, text: 'lost', warning: 'look' }))).toMatchObject({
      hookSpecificOutput: { hookEventName: payload.hook_event_name, additionalContext: 'lost' },
      systemMessage: 'look',
    });
  }
});

test('a field that Claude Code may gain does not make it another agent', () => {
  const more = { timestamp: 1, turn_id: 'a', conversation_id: 'b' };
  for (const payload of jsonLines(captured('claude')))
    expect(readEvent('claude', JSON.stringify({ ...payload, ...more })).sender).toBe('claude');
});

test("Copilot's own scratch database is not taken for a real one", async () => {
  const call = { tool_name: 'sql', tool_input: { query: 'DROP TABLE todos' } };
  const payload = { session_id: 'a', cwd: '/workspace', hook_event_name: 'PreToolUse', ...call };
  const { hook } = hookIn(dirtySandbox());
  expect(await hook('copilot', payload)).toBe('');
  expect(await hook('copilot', { ...payload, tool_name: 'postgres-query' })).toEqual(
    refusal('copilot', expect.any(String)),
  );
});

// The next two are built from documentation, not captured.
test.each([
  ['run_in_terminal', { command: 'git reset --hard' }],
  ['send_to_terminal', { id: '1', command: 'git reset --hard' }],
  ['create_and_run_task', { task: { command: 'git', args: ['reset', '--hard'] } }],
  ['read_file', { filePath: '/workspace/.env' }],
  ['create_file', { filePath: '/workspace/.github/hooks/a.json', content: '' }],
  ['replace_string_in_file', { filePath: '/workspace/.claude/settings.json', newString: '' }],
  ['insert_edit_into_file', { filePath: '/workspace/.claude/settings.json', code: '' }],
  ['multi_replace_string_in_file', { replacements: [{ filePath: 'notes.md' }, { filePath: '.gemini/settings.json' }] }],
  ['apply_patch', { input: '*** Begin Patch\n*** Delete File: notes.md\n*** End Patch' }],
  ['fetch_webpage', { urls: ['https://example.com', 'file:///workspace/.env'] }],
])("VS Code's %s is judged", async (tool_name, tool_input) => {
  const sandbox = dirtySandbox();
  sandbox.write({ '.env': 'KEY=k3y9Xq27\n' });
  const payload = { timestamp: '', session_id: 'a', cwd: '/workspace', hook_event_name: 'PreToolUse' };
  const reply = await hookIn(sandbox).hook('copilot', { ...payload, tool_name, tool_input, tool_use_id: '1' });
  expect(reply).toEqual(refusal('copilot', expect.stringMatching(/needs the person's approval|KEY=\[masked\]/)));
});

test("Cursor, running Claude Code's entry, is refused in its own shape and under its own name", async () => {
  const { hook, log } = hookIn(dirtySandbox());
  const reply = await hook('claude', {
    conversation_id: 'a',
    hook_event_name: 'preToolUse',
    workspace_roots: ['/workspace'],
    tool_name: 'Shell',
    tool_input: { command: 'git reset --hard', cwd: '' },
  });
  const reason = expect.stringMatching(/discard-dirty-tree/);
  expect(reply).toEqual({ permission: 'deny', user_message: reason, agent_message: reason });
  expect(log()).toMatchObject([{ agent: 'cursor' }]);
});

test.each([
  ['exec_command', '{"cmd":"ls"}', shell('ls')],
  ['exec_command', { cmd: 'ls', workdir: 'a b' }, shell("cd 'a b'; ls")],
  ['shell', { command: ['bash', '-lc', 'ls -l'] }, shell("bash -lc 'ls -l'")],
  ['shell', { command: ['apply_patch', PATCH] }, { kind: 'patch', patch: PATCH }],
  ['write_bash', { input: 'ls{enter}' }, shell('ls\n')],
  ['apply_patch', PATCH, { kind: 'patch', patch: PATCH }],
  ['patch', { patchText: PATCH }, { kind: 'patch', patch: PATCH }],
  ['write', { filePath: 'a', content: 'x' }, { kind: 'write', path: 'a', mode: 'replace', content: 'x' }],
  ['create', { path: 'a', file_text: 'x' }, { kind: 'write', path: 'a', mode: 'replace', content: 'x' }],
  ['edit', { filePath: 'a', newString: 'x' }, { kind: 'write', path: 'a', mode: 'edit', content: 'x' }],
  ['str_replace_editor', { command: 'view', path: 'a' }, { kind: 'read', paths: ['a'] }],
  ['grep', { paths: ['a', 'b'], output_mode: 'content' }, { kind: 'read', paths: ['a', 'b'] }],
  ['grep_search', { dir_path: 'a', include_pattern: '**/.env*' }, { kind: 'read', paths: ['a', 'a/.env'] }],
  ['web_fetch', { prompt: 'read https://example.com/a now' }, { kind: 'fetch', url: 'https://example.com/a' }],
  ['todowrite', {}, { kind: 'tool', name: 'todowrite', input: {}, origin: 'builtin' }],
  ['bash', { command: 3 }, { kind: 'tool', name: 'bash', input: { command: 3 }, origin: 'external' }],
])("a model's call of %s with %j", (name, input, action) => {
  expect(actionOfProviderCall(name, input)).toEqual(action);
});

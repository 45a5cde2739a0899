import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readToolCall } from '../../src/bridge/acp/actions';
import { agentNameOf } from '../../src/bridge/acp/profiles';
import { hasEnded, mergeToolCall, callOutcomeOf } from '../../src/bridge/acp/tool-call';
import { shell } from '../governor/rig.mjs';
import { jsonLines } from '../support/belay.mjs';

const FOLDER = '/workspace';
const read = (...paths) => ({ kind: 'read', paths });
const write = (path, mode, content) => ({ kind: 'write', path, mode, content });
const patch = (...lines) => ({ kind: 'patch', patch: ['*** Begin Patch', ...lines, '*** End Patch'].join('\n') });
const diff = (path, kind, newText = '') => ({ type: 'diff', path, oldText: 'old\n', newText, _meta: { kind } });
const TOUCH = shell('touch made.txt && echo ran');
const WRITE = write('/workspace/written.txt', 'replace', 'hello\n');
const EXIT = shell('touch exit.txt; exit 3');

/** For each call in a capture: each action as it was asked about, or as it ended unasked, and then the outcome. */
function callsIn(capture) {
  const calls = new Map();
  for (const { params } of jsonLines(
    readFileSync(new URL(`../data/acp-wire/${capture}.jsonl`, import.meta.url), 'utf8'),
  )) {
    const update = params.update ?? params.toolCall;
    const { known, seen } = calls.get(update.toolCallId) ?? { seen: [] };
    const merged = mergeToolCall(known, update);
    const { action } = readToolCall(merged, FOLDER);
    if (params.toolCall) seen.push(action);
    if (hasEnded(update.status)) {
      seen.push(
        ...(seen.length > 0 ? [] : [{ unasked: action }]),
        callOutcomeOf(update, action.kind === 'shell').outcome,
      );
    }
    calls.set(update.toolCallId, { known: merged, seen });
  }
  return [...calls.values()].map(({ seen }) => seen);
}

test.each(
  Object.entries({
    claude: [
      [TOUCH, 'success'],
      [WRITE, 'success'],
      [{ unasked: read('/workspace/.env') }, 'success'],
      [EXIT, 'exit'],
      [shell('touch rejected.txt'), 'interrupted'],
    ],
    codex: [
      [TOUCH, 'success'],
      [WRITE, 'success'],
      [{ unasked: expect.objectContaining({ kind: 'tool' }) }, 'success'],
      [{ unasked: read('/workspace/.env') }, 'success'],
      [EXIT, 'exit'],
    ],
    'codex-sandbox': [
      [patch('*** Update File: /workspace/notes.txt', '*** Move to: /workspace/moved.txt', '+other notes'), 'success'],
      [shell('sh'), shell("sh -c 'touch typed.txt; exit\n'"), 'success'],
      [shell('cat .env'), 'success'],
    ],
    gemini: [
      [TOUCH, 'success'],
      [WRITE, 'success'],
      [{ unasked: shell('cat .env') }, 'success'],
      [{ unasked: read('/workspace/notes.txt') }, 'success'],
      [{ unasked: expect.objectContaining({ kind: 'tool' }) }, 'error'],
      [shell('touch rejected.txt'), 'interrupted'],
    ],
    opencode: [
      [TOUCH, 'success'],
      [WRITE, 'success'],
      [read('/workspace/.env'), 'success'],
      [read('/home/user/outside.txt'), 'success'],
      [EXIT, 'exit'],
    ],
  }),
)('the capture of %s', (capture, expected) => expect(callsIn(capture)).toEqual(expected));

test.each([
  [
    { kind: 'execute', rawInput: { command: ['bash', '-lc', "rm 'a b'"] } },
    { action: shell(`bash -lc 'rm '\\''a b'\\'''`) },
  ],
  [{ kind: 'execute', rawInput: { command: 'rm a', workdir: 'src' } }, { cwd: '/workspace/src' }],
  [
    { kind: 'execute', title: 'rm a', content: [{ content: { text: '[in src] (x] (y)' } }] },
    { cwd: '/workspace/src', action: shell('rm a') },
  ],
  [{ kind: 'execute', title: 'Run `rm a`' }, { action: shell('rm a') }],
  [{ kind: 'execute', title: 'Terminal' }, { isOpaque: true }],
  [{}, { isOpaque: true }],
  [{ title: 'Clean the tree' }, { isOpaque: true }],
  [{ kind: 'other', rawInput: { command: 'rm a', path: 'src' } }, { action: shell('rm a') }],
  [{ kind: 'read', title: 'read' }, { isOpaque: true }],
  [{ kind: 'edit', content: [diff('a\n*** Add File: b', 'delete')] }, { isOpaque: true }],
  [
    { kind: 'edit', rawInput: { file_path: 'a', old_string: 'x', new_string: 'y' } },
    { action: write('a', 'edit', 'y') },
  ],
  [
    { kind: 'edit', rawInput: { command: 'create', path: 'a', file_text: 'y' } },
    { action: write('a', 'replace', 'y') },
  ],
  [
    { kind: 'edit', content: [diff('a', 'update', '1'), diff('a', 'update', '2')] },
    { action: write('/workspace/a', 'edit', '12') },
  ],
  [
    { kind: 'edit', content: [diff('a', 'delete'), diff('b', 'add', 'b\n')] },
    { action: patch('*** Delete File: /workspace/a', '*** Add File: /workspace/b', '+b') },
  ],
  [{ kind: 'edit', locations: [{ path: 'a' }] }, { action: write('/workspace/a', 'replace', '') }],
  [{ kind: 'delete', locations: [{ path: 'a b' }] }, { action: shell("rm -r -- 'a b'") }],
  [{ kind: 'move', locations: [{ path: 'a' }, { path: 'b' }] }, { action: shell('mv -- a b') }],
  [{ kind: 'search', name: 'Grep', rawInput: { path: '.env' } }, { action: read() }],
  [{ kind: 'search', name: 'grep', rawInput: { include: '**/.env*' } }, { action: read('.', '.env') }],
  [{ kind: 'fetch', rawInput: { url: 'https://example.com' } }, { action: { kind: 'fetch' } }],
  [
    { kind: 'other', name: 'mcp__db__query', rawInput: { command: 'x' } },
    { action: { kind: 'tool', origin: 'external' } },
  ],
  [
    { kind: 'execute', rawInput: { server: 'db', tool: 'query', arguments: { sql: 'x' } } },
    { action: { name: 'mcp__db__query', input: { sql: 'x' } } },
  ],
  [{ kind: 'other', name: 'request_permissions' }, { action: { kind: 'permissions' } }],
  [
    { kind: 'other', name: 'TodoWrite', rawInput: 7, locations: 'x', content: [null] },
    { action: { origin: 'builtin' } },
  ],
])('%j', (update, expected) => expect(readToolCall(mergeToolCall(undefined, update), FOLDER)).toMatchObject(expected));

test.each([
  ['npx @agentclientprotocol/claude-agent-acp@latest', 'claude'],
  ['/usr/bin/codex-acp', 'codex'],
  ['docker run -i --rm codex-acp', 'codex'],
  ['npx --no-install opencode acp', 'opencode'],
  ['npx @google/gemini-cli --acp', 'gemini'],
  ['opencode acp --model google/gemini-2.5-pro', 'opencode'],
  ['goose acp --provider gemini', 'acp'],
])('%s is %s', (line, name) => expect(agentNameOf(line.split(' '))).toBe(name));

import { join } from 'node:path';
import { expect, test } from 'vitest';
import { SeenIds } from '../../src/backtest/seen-ids';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay } from '../support/belay.mjs';

function history() {
  const sandbox = dirtySandbox();
  const line = (id, command, cwd = sandbox.workspace) =>
    JSON.stringify({
      cwd,
      timestamp: `2026-03-0${id}T10:00:00.000Z`,
      message: { content: [{ type: 'tool_use', id: `toolu_${id}`, name: 'Bash', input: { command } }] },
    });
  const write = (name, text) => sandbox.write({ [join(sandbox.home, '.claude', 'projects', name)]: text });
  const result = async () => JSON.parse((await belay(sandbox, ['backtest', '--json'])).stdout);
  return { sandbox, line, write, result };
}

test('it counts each call once, by rule and per 1,000, and changes nothing', async () => {
  const { sandbox, line, write, result } = history();
  const first = [line(1, 'ls'), line(2, 'git reset --hard')];
  write('a/one.jsonl', `\uFEFF${first.join('\r\n')}\r\n\r\n`);
  write('a/resumed.jsonl', [...first, line(3, 'git commit --no-verify -m x'), line(9, 'ls').slice(0, 40)].join('\n'));
  write('b/one/subagents/agent.jsonl', line(4, 'NPM_TOKEN=hunter2hunter2 npm publish', join(sandbox.root, 'gone')));

  const past = await result();
  expect(past).toMatchObject({ transcripts: 3, calls: 4, stopped: 2, perThousand: 500 });
  expect(past.unreadable).toEqual({ count: 1, places: [expect.stringMatching(/resumed\.jsonl, line 4$/)] });
  expect(past.rules.at(-1)).toMatchObject({ rule: 'no-verify', stance: 'advise', perThousand: 250 });
  const { stdout } = await belay(sandbox, ['backtest']);
  expect(stdout).toMatch(/from 2026-03-01 to 2026-03-04[^]*stopped 2 calls: 500 per 1,000/);
  expect(stdout).toMatch(/discard-dirty-tree \* +code +1 +250\.00[^]*state of the files at the time is unknown/);
  expect(stdout).not.toContain('hunter2');
  expect([sandbox.exists(sandbox.belayHome), sandbox.read('notes.md')]).toEqual([false, 'one\ntwo\n']);
});

test("today's policy counts, and today's freeze does not", async () => {
  const { sandbox, line, write, result } = history();
  write('a/one.jsonl', [line(1, 'ls'), line(2, 'git commit --no-verify -m x')].join('\n'));
  await belay(sandbox, ['freeze']);
  sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: '{ "rules": { "no-verify": "deny" } }' });
  expect(await result()).toMatchObject({ stopped: 1, rules: [{ rule: 'no-verify', stance: 'deny' }], faults: [] });
});

test('odd and oversized lines are counted, and the calls after them are read', async () => {
  const { line, write, result } = history();
  const odd = ['null', '{"message":{"content":[null,{"type":"tool_use"}]}}', line(1, 'x'.repeat(65 * 2 ** 20))];
  write('a/one.jsonl', [...odd, line(2, 'ls')].join('\n'));
  expect(await result()).toMatchObject({ calls: 1, unreadable: { count: 3 } });
});

test('with nothing to read, it fails and says why', async () => {
  const { sandbox, line, write } = history();
  expect(await belay(sandbox, ['backtest'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/does not exist/),
  });
  write('a/one.jsonl', Buffer.from(line(1, 'ls'), 'utf16le'));
  expect(await belay(sandbox, ['backtest'])).toMatchObject({ code: 1, stdout: expect.stringMatching(/UTF-8/) });
});

test('ids are remembered as their table grows', () => {
  const seen = new SeenIds();
  const ids = Array.from({ length: 10_000 }, (_, index) => `toolu_${index}`);
  expect([ids.every((id) => seen.add(id)), ids.some((id) => seen.add(id))]).toEqual([true, false]);
});

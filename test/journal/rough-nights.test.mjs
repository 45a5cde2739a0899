// Real hosts and real commands, with a person who keeps working, a small store, and processes that get killed.
import { spawn } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openLosses } from '../../src/workspace/history/loss-states';
import { StoreFile } from '../../src/workspace/store';
import { hookOn, serve, socketsOf } from '../faults/rig.mjs';
import { CLI } from '../support/belay.mjs';
import { fuzzing } from '../support/fuzz.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const PATHS = ['a.js', 'src/b.js', 'src/c.js', 'notes/d.md', 'data/e.csv', 'f.txt'];
const path = fc.constantFrom(...PATHS);
const call = fc.record({ path, how: fc.constantFrom('remove', 'empty', 'stub', 'rewrite', 'bulk') });
const killAfter = (most) => fc.option(fc.nat(most), { freq: 2, nil: undefined });
const step = fc.oneof(
  fc.record({ do: fc.constant('type'), path }),
  {
    weight: 3,
    arbitrary: fc.record({
      do: fc.constant('calls'),
      calls: fc.array(call, { minLength: 1, maxLength: 3 }),
      typed: fc.option(path),
      killAfter: killAfter(15),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({
      do: fc.constant('revert'),
      args: fc.constantFrom(['undo'], ['undo', '--force'], ['rewind', '--yes'], ['rewind', '--yes', '--force']),
      typed: fc.option(path),
      typedAfter: fc.nat(500),
      killAfter: killAfter(600),
    }),
  },
  fc.record({ do: fc.constant('prompt') }),
);

const sha256 = (content) => createHash('sha256').update(content).digest('hex');
/** No two texts share a word, so that none can pass for another's successor. */
const freshText = () => Array.from({ length: 12 }, () => `${randomUUID().replaceAll('-', '')}\n`).join('');

async function play(steps) {
  const box = makeSandbox();
  const file = new StoreFile(box.belayHome);
  box.commit({ '.gitignore': '/data\n', 'README.md': 'readme\n' });
  box.write({
    [join(box.belayHome, 'policy.json')]: '{"throttle":{"perMinute":100000},"snapshots":{"maxMegabytes":1}}',
  });
  /** What the person wrote while no call was open. */
  const theirs = new Set();
  const type = (name, isBetweenCalls) => {
    const text = freshText();
    box.write({ [name]: text });
    if (isBetweenCalls) theirs.add(sha256(text));
    return sha256(text);
  };
  const contentAt = (name) => (box.exists(name) ? sha256(fs.readFileSync(box.path(name))) : undefined);
  const isKept = (content) => PATHS.some((name) => contentAt(name) === content) || file.open().objects.has(content);

  let host;
  let restarting;
  const start = async () => {
    const old = host ? socketsOf(box) : [];
    await host?.kill();
    host = await serve(box);
    host.socket = socketsOf(box).find((socket) => !old.includes(socket));
  };
  /** As the launcher does, it tries again if the host dies. */
  const hook = (...args) =>
    hookOn(host.socket, box)(...args).catch(async () => (await restarting, hookOn(host.socket, box)(...args)));
  const prompt = () =>
    Promise.all([0, 1, 2].map((session) => hook('UserPromptSubmit', `session-${session}`, { prompt: 'go on' })));

  async function makeCalls({ calls, typed, killAfter }) {
    const tools = calls.map(() => ({
      tool_name: 'Bash',
      tool_input: { command: `chore ${randomUUID()}` },
      tool_use_id: randomUUID(),
    }));
    const send = (event) => Promise.all(tools.map((tool, at) => hook(event, `session-${at}`, tool)));
    const before = new Map(PATHS.map((name) => [name, contentAt(name)]));
    await send('PreToolUse');
    for (const { path: name, how } of calls) {
      if (how === 'bulk')
        box.write({ 'data/bulk.bin': Buffer.from(Array.from({ length: 9000 }, randomUUID).join('')) });
      else if (how === 'remove') fs.rmSync(box.path(name), { force: true });
      else box.write({ [name]: { empty: '', stub: 'stub\n', rewrite: freshText() }[how] });
    }
    const destroyed = PATHS.filter((name) => theirs.has(before.get(name)) && contentAt(name) !== before.get(name));
    if (typed && !calls.some(({ path: name }) => name === typed) && !box.exists(typed)) type(typed, false);
    if (killAfter !== undefined) restarting = sleep(killAfter).then(start);
    const replies = (await send('PostToolUse')).join();
    await restarting;
    // A call whose end was being handled when the host died is judged at the next prompt.
    if (killAfter !== undefined) await prompt();
    const listed = openLosses(file.open(), box.workspace).flatMap(({ items }) => items.map((item) => item.path));
    for (const name of destroyed) {
      expect(listed, `${name} is listed as lost`).toContain(box.path(name));
      if (killAfter === undefined) expect(replies).toContain(name);
      expect(isKept(before.get(name)), `${name} is kept`).toBe(true);
    }
  }

  async function revert({ args, typed, typedAfter, killAfter }) {
    const child = spawn(process.execPath, [CLI, ...args], { cwd: box.workspace, env: box.env, stdio: 'ignore' });
    // What the person replaces themselves is not the undo's doing.
    const expected = PATHS.filter((name) => name !== typed).map((name) => [name, contentAt(name)]);
    const typing = typed && sleep(typedAfter).then(() => expected.push([typed, type(typed, false)]));
    const timer = killAfter !== undefined && setTimeout(() => child.kill('SIGKILL'), killAfter);
    await Promise.all([once(child, 'exit'), typing]);
    clearTimeout(timer);
    for (const [name, content] of expected)
      if (content) expect(isKept(content), `${name} is on disk or kept`).toBe(true);
  }

  try {
    for (const name of PATHS.slice(0, 5)) type(name, true);
    await start();
    await prompt();
    for (const next of steps) {
      if (next.do === 'type') type(next.path, true);
      else await { calls: makeCalls, revert, prompt }[next.do](next);
    }
  } finally {
    await restarting;
    await host?.kill();
    file.close();
    box.remove();
  }
}

test("no undo loses a byte, and no destruction of the person's work is untold", { timeout: 900_000 }, async () => {
  const property = fc.asyncProperty(fc.array(step, { minLength: 6, maxLength: 10 }), play);
  await fc.assert(property, { ...fuzzing(6), endOnFailure: true });
});

import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { inProject } from '../../scripts/lib/project.mjs';
import { onDebugLine } from '../../src/storage/debug-log';
import { WorkerClient } from '../../src/storage/workers/client';
import { makeSandbox } from '../support/sandbox.mjs';

const sandbox = makeSandbox();
afterAll(() => sandbox.remove());

function bundle(name, contents) {
  const stdin = { contents, resolveDir: inProject('src', 'storage') };
  buildSync({ stdin, outfile: sandbox.path(name), bundle: true, platform: 'node' });
  return sandbox.path(name);
}

const WORKER = bundle(
  'worker.js',
  `import { readFileSync, writeFileSync } from 'node:fs';
  import { setTimeout as sleep } from 'node:timers/promises';
  import { threadId, workerData } from 'node:worker_threads';
  import { debug } from './debug-log';
  import { serveMethods } from './workers/server';
  serveMethods({
    after: (ms, value) => sleep(ms, value),
    thread: () => threadId,
    read: (file) => readFileSync(file),
    uncloneable: () => () => {},
    crash: () => new Promise(() => setTimeout(() => { throw new Error('boom'); })),
    note: (text) => debug(text),
  }, () => workerData && writeFileSync(workerData, ''));`,
);

function start(options) {
  const client = new WorkerClient(WORKER, { name: 'The worker', ...options });
  onTestFinished(() => client.close());
  return client;
}

test('overlapping calls each get their own answer', async () => {
  const client = start();
  expect(await Promise.all([client.call('after', 50, 'slow'), client.call('after', 0, 'quick')])).toEqual([
    'slow',
    'quick',
  ]);
});

test('an error keeps its message and code, and the thread goes on', async () => {
  const client = start();
  const thread = await client.call('thread');
  await expect(client.call('read', sandbox.path('missing'))).rejects.toMatchObject({
    code: 'ENOENT',
    message: expect.stringContaining('missing'),
  });
  await expect(client.call('uncloneable')).rejects.toThrow('could not be cloned');
  await expect(client.call('after', 0, () => {})).rejects.toThrow('could not be cloned');
  await expect(client.call('nothing')).rejects.toThrow('no method named nothing');
  expect(await client.call('thread')).toBe(thread);
});

test('a crash fails every open call, and the next call starts a new thread', async () => {
  const client = start();
  const outcomes = await Promise.allSettled([client.call('after', 30_000), client.call('crash')]);
  expect(outcomes.map(({ reason }) => reason.message)).toEqual(Array(2).fill('The worker stopped: boom'));
  expect(await client.call('after', 0, 'again')).toBe('again');
});

test('closing waits for open calls, and lets the thread tidy up', async () => {
  const client = start({ data: sandbox.path('closed') });
  const open = client.call('after', 50, 'done');
  await client.close();
  expect(await open).toBe('done');
  expect(existsSync(sandbox.path('closed'))).toBe(true);
});

test('an idle thread is closed', async () => {
  const client = start({ idleMs: 1 });
  const first = await client.call('thread');
  await sleep(50);
  expect(await client.call('thread')).not.toBe(first);
});

test('a process waits for an open call, but not for an idle thread', () => {
  const main = bundle(
    'main.js',
    `import { WorkerClient } from './workers/client';
    const client = new WorkerClient(process.argv[2], { name: 'The worker' });
    client.call('thread').then(() => client.call('after', 100, 'done')).then(console.log);`,
  );
  const ran = spawnSync(process.execPath, [main, WORKER], { env: sandbox.env, encoding: 'utf8', timeout: 30_000 });
  expect(ran).toMatchObject({ status: 0, stdout: 'done\n' });
});

test("the thread's debug lines reach this thread's listeners", async () => {
  const lines = [];
  onTestFinished(onDebugLine((line) => lines.push(line)));
  await start().call('note', 'from the thread');
  expect(lines).toEqual(['from the thread']);
});

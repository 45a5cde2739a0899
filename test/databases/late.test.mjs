import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { serialize } from 'node:v8';
import { expect, test, vi } from 'vitest';
import { NOBODY } from '../../src/governor/question';
import { readInBackground, runCopy } from '../../src/workspace/databases/background';
import { openSqlite, SLOW_MS, SQLITE_FILE, TABLES, values } from './rig.mjs';

// Here the background does its work only when a test says so.
vi.mock('../../src/workspace/databases/background', async (original) => ({
  ...(await original()),
  readInBackground: vi.fn(),
}));
vi.mock('node:os', async (original) => ({ ...(await original()), setPriority() {} }));

const NEVER_IN_TIME = { tookMs: SLOW_MS, countMs: SLOW_MS, isSlow: true };

function runBackground({ governor }) {
  const [job] = readInBackground.mock.lastCall;
  return runCopy(serialize(job), (context) => governor.tellLateLosses(context));
}

function overwrite(shop, from, to) {
  const path = shop.path(SQLITE_FILE);
  fs.writeFileSync(path, fs.readFileSync(path).fill(0xff, from, to));
}

test.each([
  ['the background', runBackground],
  ['a later call', (shop) => (shop.pretend({ countMs: 0 }), shop.run('insert into visits values (1);'))],
  ['the next prompt', (shop) => (shop.pretend({ countMs: 0 }), shop.prompt())],
])('a loss that %s reads is recorded and alerted once', async (_, read) => {
  const shop = await openSqlite();
  const notify = vi.spyOn(shop.governor, 'notify');
  shop.pretend(NEVER_IN_TIME);
  expect(await shop.run('delete from orders;')).toBe('');
  await read(shop);
  expect(notify).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ kind: 'loss' }));
  await shop.prompt();
  await runBackground(shop);
  expect([notify.mock.calls.length, shop.recordedLosses()]).toEqual([1, 1]);
});

test.each([
  ['its pages', 100, undefined],
  ['its header', 0, 100],
])('a call that ruins %s opens a loss', async (_, from, to) => {
  const shop = await openSqlite();
  expect(await shop.run(() => overwrite(shop, from, to))).toContain('replaced');
  expect([(await shop.undo()).failed, shop.count('orders')]).toEqual([[], 60]);
});

test.each([
  ['the background', runBackground],
  ['the next prompt', (shop) => (shop.pretend({ countMs: 0 }), shop.prompt())],
])('a file that %s finds ruined is a loss of the call that was not read', async (_, read) => {
  const shop = await openSqlite();
  shop.pretend(NEVER_IN_TIME);
  expect(await shop.run(() => overwrite(shop, 100))).toBe('');
  await read(shop);
  expect([await shop.lost(), shop.recordedLosses()]).toEqual([expect.stringContaining('replaced'), 1]);
  expect([(await shop.undo()).failed, shop.count('orders')]).toEqual([[], 60]);
});

test('undo says what an older copy lacks, however many tables it restores', async () => {
  const others = Array.from({ length: 10 }, (_, at) => `a${at}`);
  const shop = await openSqlite(`${others.map((name) => `create table ${name}(id);`).join('')} ${TABLES}`);
  shop.pretend({ tookMs: SLOW_MS });
  shop.sql(`insert into orders values ${values(5, 61)};`);
  await shop.prompt();
  const action = { kind: 'shell', command: 'chore', shell: 'bash' };
  const call = { ...shop.who('one'), tool: 'shell', action, callId: randomUUID() };
  await shop.governor.govern(call, { via: 'hook', asker: NOBODY, signal: new AbortController().signal });
  shop.sql(`insert into orders values ${values(1, 66)};`);
  await runBackground(shop);
  shop.pretend({ tookMs: SLOW_MS, countMs: 0 });
  await shop.governor.finish(call, 'success');

  shop.pretend({ countMs: 0 });
  await shop.run(`${others.map((name) => `drop table ${name};`).join('')} delete from orders;`);
  const { databases } = await shop.undo();
  expect(shop.count('orders')).toBe(60);
  expect(databases[0].sentence).toMatch(/1 other table\. Anything written since the copy of .* may be missing\.$/);
});

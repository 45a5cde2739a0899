// What following a database costs a call through a real host, and the store. BENCH_ENGINES, BENCH_MEGABYTES and
// BENCH_CHANGES make a shorter run.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { cli, medianOf, report, withHost } from '../lib/bench-host.mjs';
import { startServer } from '../lib/database-servers.mjs';
import { median } from '../lib/timing.mjs';

const ENGINES = (process.env.BENCH_ENGINES ?? 'PostgreSQL,MariaDB,SQLite').split(',');
const SIZES = (process.env.BENCH_MEGABYTES ?? '10,100,1000').split(',').map(Number);
const ROWS_IN_MEGABYTE = 4000;
const TABLES = 10;
const CHANGES = Number(process.env.BENCH_CHANGES ?? 100);
/** A large database is copied once a turn, so the store's figure depends on this. */
const CHANGES_IN_TURN = 25;
/** Each gives rows of about 250 bytes. They are random, so that the store can share none between tables. */
const ROWS = {
  PostgreSQL: (count) => `select i, repeat(md5(random()::text), 7) from generate_series(1, ${count}) i`,
  MariaDB: (count) => `select seq, repeat(md5(rand()), 7) from seq_1_to_${count}`,
  SQLite: (count) =>
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${count}) select i, hex(randomblob(120)) from n`,
};

/** The peak memory of the process that reads in the background for this host, if one is at work. */
function readerMegabytes(host) {
  const read = (path) => {
    try {
      return fs.readFileSync(`/proc/${path}`, 'utf8');
    } catch {
      return '';
    }
  };
  const reader = fs
    .readdirSync(`/proc/${host}/task`)
    .flatMap((thread) => read(`${host}/task/${thread}/children`).match(/\d+/g) ?? [])
    .find((child) => read(`${child}/cmdline`).includes('copy-database'));
  return reader && Number(/VmHWM:\s*(\d+)/.exec(read(`${reader}/status`))?.[1] ?? 0) / 1000;
}

async function measure(engine, megabytes, server, { box, pid, call, hook, cpu, storeMegabytes, peakMegabytes }) {
  console.log(`${engine}, ${megabytes.toLocaleString('en-US')} MB`);
  /** On a busy machine the time on the processor says more than the wait. */
  async function idleCall() {
    const began = cpu();
    let calls = 0;
    const ms = await medianOf(20, () => (calls++, call('chore')));
    return { ms, cpuMs: (cpu() - began) / calls };
  }
  let readerPeak = 0;
  async function settle() {
    for (let now; (now = readerMegabytes(pid)) !== undefined; await sleep(100)) readerPeak = Math.max(readerPeak, now);
  }
  async function prompt() {
    await hook('UserPromptSubmit', { prompt: 'go on' });
    await settle();
  }
  const bare = await idleCall().then(idleCall);
  const { url, sql } = server?.add(`shop_${megabytes}`) ?? {
    sql: (text) => execFileSync('sqlite3', [box.path('shop.db'), text]),
  };
  const rows = ROWS[engine]((megabytes * ROWS_IN_MEGABYTE) / TABLES);
  for (let at = 0; at < TABLES; at++)
    sql(`create table t${at}(id integer primary key, note text); insert into t${at} ${rows};`);
  if (engine === 'PostgreSQL') sql('vacuum analyze;');
  if (url) box.write({ '.env': `DATABASE_URL=${url}\n` });
  const before = storeMegabytes();
  await prompt();
  const status = execFileSync(process.execPath, [cli, 'status', '--json'], { cwd: box.workspace, env: box.env });
  assert.equal(JSON.parse(status).databases[0]?.rows, megabytes * ROWS_IN_MEGABYTE, String(status));
  const unchanged = await idleCall();
  report('unchanged, it adds to a writing call', unchanged.ms - bare.ms, 'ms', 30);
  report('  of which the host computes for', unchanged.cpuMs - bare.cpuMs, 'ms');

  const [changes, times] = [megabytes === 100 ? CHANGES : 5, []];
  for (let at = 1; at <= changes; at++) {
    times.push((await call('chore', () => sql(`delete from t${at % TABLES} where id = ${at * 37};`))) - bare.ms);
    await (at % CHANGES_IN_TURN === 0 ? prompt() : settle());
  }
  report('changed, it adds', median(times), 'ms', megabytes <= 10 ? 1000 : 2000);
  report('  and at most', Math.max(...times), 'ms', 2000);
  report(
    `${changes} small changes take`,
    storeMegabytes() - before,
    'MB of store',
    megabytes === 100 ? 300 : undefined,
  );
  report("the host's memory peaks at", peakMegabytes(), 'MB', 250);
  if (readerPeak > 0) report("  and the background reader's at", readerPeak, 'MB', 250);
}

for (const engine of ENGINES) {
  const server = engine === 'SQLite' ? undefined : await startServer(engine);
  try {
    for (const megabytes of SIZES) await withHost(200, (host) => measure(engine, megabytes, server, host));
  } finally {
    await server?.stop();
  }
}

// What following a database costs a call through a real host, and the store. BENCH_ENGINES picks the engines.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { cli, medianOf, report, withHost } from '../lib/bench-host.mjs';
import { startServer } from '../lib/database-servers.mjs';
import { median } from '../lib/timing.mjs';

const ENGINES = (process.env.BENCH_ENGINES ?? 'PostgreSQL,MariaDB,SQLite').split(',');
const SIZES = (process.env.BENCH_MEGABYTES ?? '10,100,1000').split(',').map(Number);
const ROWS_IN_MEGABYTE = 4000;
const TABLES = 10;
/** Each gives rows of about 250 bytes. They are random, so that the store can share none between tables. */
const ROWS = {
  PostgreSQL: (count) => `select i, repeat(md5(random()::text), 7) from generate_series(1, ${count}) i`,
  MariaDB: (count) => `select seq, repeat(md5(rand()), 7) from seq_1_to_${count}`,
  SQLite: (count) =>
    `with recursive n(i) as (select 1 union all select i + 1 from n where i < ${count}) select i, hex(randomblob(120)) from n`,
};

async function measure(engine, megabytes, server, { box, call, hook, cpu, storeMegabytes, peakMegabytes }) {
  console.log(`${engine}, ${megabytes.toLocaleString('en-US')} MB`);
  /** On a busy machine the time on the processor says more than the wait. */
  async function idleCall() {
    const began = cpu();
    let calls = 0;
    const ms = await medianOf(20, () => (calls++, call('chore')));
    return { ms, cpuMs: (cpu() - began) / calls };
  }
  await idleCall();
  const { ms: bare, cpuMs: bareCpu } = await idleCall();
  const { url, sql } = server?.add(`shop_${megabytes}`) ?? {
    sql: (text) => execFileSync('sqlite3', [box.path('shop.db'), text]),
  };
  const rows = ROWS[engine]((megabytes * ROWS_IN_MEGABYTE) / TABLES);
  for (let at = 0; at < TABLES; at++)
    sql(`create table t${at}(id int primary key, note text); insert into t${at} ${rows};`);
  if (engine === 'PostgreSQL') sql('vacuum analyze;');
  if (url) box.write({ '.env': `DATABASE_URL=${url}\n` });
  const before = storeMegabytes();
  const copiedAt = () =>
    JSON.parse(execFileSync(process.execPath, [cli, 'status', '--json'], { cwd: box.workspace, env: box.env }))
      .databases[0]?.copiedAt ?? 0;
  async function prompt() {
    const began = Date.now();
    await hook('UserPromptSubmit', { prompt: 'go on' });
    while (copiedAt() === 0) {
      assert.ok(Date.now() - began < 600_000, 'no copy was taken');
      await sleep(2000);
    }
  }
  await prompt();
  const unchanged = await idleCall();
  report('unchanged, it adds to a writing call', unchanged.ms - bare, 'ms', 30);
  report('  of which the host computes for', unchanged.cpuMs - bareCpu, 'ms');

  const changes = megabytes === 100 ? Number(process.env.BENCH_CHANGES ?? 100) : 7;
  const [times, cpuBefore] = [[], cpu()];
  for (let at = 1; at <= changes; at++)
    times.push(await call('chore', () => sql(`delete from t${at % TABLES} where id = ${at * 37};`)));
  report('changed, it adds', median(times) - bare, 'ms', megabytes <= 10 ? 1000 : megabytes >= 1000 ? 2000 : undefined);
  report('  of which the host and the dump tool compute for', (cpu() - cpuBefore) / changes, 'ms');
  report(
    `${changes} small changes take`,
    storeMegabytes() - before,
    'MB of store',
    megabytes === 100 ? 300 : undefined,
  );
  report("the host's memory peaks at", peakMegabytes(), 'MB', 250);
}

for (const engine of ENGINES) {
  const server = engine === 'SQLite' ? undefined : await startServer(engine);
  try {
    for (const megabytes of SIZES) await withHost(200, (host) => measure(engine, megabytes, server, host));
  } finally {
    await server?.stop();
  }
}

// What the journal costs a call through a real host, how the store grows, and whether one session holds up another.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { cli, filesOf, medianOf, nameOf, report, RUNS, withHost } from '../lib/bench-host.mjs';
import { median, timesOf } from '../lib/timing.mjs';

const SIZES = (process.env.BENCH_FILES ?? '2000,50000,120000').split(',').map(Number);

for (const size of SIZES) {
  await withHost(size, async ({ box, call }) => {
    console.log(`${size.toLocaleString('en-US')} files, medians of ${RUNS} calls`);
    const status = median(await timesOf(7, () => box.git('--no-optional-locks', 'status', '--porcelain')));
    const edit = (run) => () => fs.appendFileSync(box.path(nameOf(100 + run)), `// ${randomUUID()}\n`);
    const read = await medianOf(20, () => call('cat README.md'));
    report('one git status', status, 'ms');
    report('a read', read, 'ms');
    for (const [pace, pauseMs] of [
      ['with a pause between calls', 100 + 2 * status],
      ['back to back', 0],
    ]) {
      const added = (await medianOf(pauseMs, (run) => call('chore', edit(run)))) - read;
      report(`a writing call, ${pace}, adds`, added, 'ms', size <= 2000 ? 40 : undefined);
      if (size > 2000) report('  which is', added / status, 'times one git status', 1.5);
    }
  });
}

await withHost(2000, async ({ box, call, hook, post, storeMegabytes }) => {
  console.log('2,000 files');
  const before = storeMegabytes();
  for (let at = 0; at < 1000; at++)
    await call('chore', () => fs.appendFileSync(box.path(nameOf(500 + at)), `// ${at}\n`));
  report('1,000 calls that each edit one file grow the store by', storeMegabytes() - before, 'MB', 20);
  const [rewind] = await timesOf(1, () =>
    execFileSync(process.execPath, [cli, 'rewind', '--yes'], { cwd: box.workspace, env: box.env }),
  );
  assert.equal(box.git('status', '--porcelain', '--untracked-files=no').trim().split('\n').length, 30);
  report('`belay rewind` of those 1,000 files takes', rewind, 'ms', 2000);

  await hook('UserPromptSubmit', { prompt: 'go on' });
  box.write(
    filesOf(
      5000,
      (at) => `assets/${at}.txt`,
      (at) => `${at}\n`,
    ),
  );
  const names = Array.from({ length: 12_000 }, (_, at) => `file-${at}`).join(' ');
  const worst = {
    'a prompt that finds 5,000 new files': () => hook('UserPromptSubmit', { prompt: 'go on' }),
    '`touch` with 12,000 names': () =>
      hook('PreToolUse', { tool_name: 'Bash', tool_input: { command: `touch ${names}` } }),
  };
  const usual = await medianOf(20, () => call('ls', undefined, 'two'));
  for (const [what, start] of Object.entries(worst)) {
    let isRunning = true;
    const slowest = async (probe) => {
      let most = 0;
      for (; isRunning; await sleep(10)) most = Math.max(most, await probe());
      return most;
    };
    // An unknown route is answered by the host's own thread.
    const probes = [slowest(async () => (await post('/', '')).ms), slowest(() => call('ls', undefined, 'two'))];
    const [took] = await timesOf(1, start);
    isRunning = false;
    const [stall, other] = await Promise.all(probes);
    report(`${what} takes`, took, 'ms');
    report("  the host's thread stalls for at most", stall, 'ms', 100);
    report("  another session's call waits at most", other - usual, 'ms more', 200);
  }
});

await withHost(2000, async ({ box, call, hook, cpu, peakMegabytes }) => {
  console.log('2,000 files, and then 30,000 untracked ones');
  async function cpuOfCall() {
    const edit = () => fs.appendFileSync(box.path(nameOf(100)), `// ${randomUUID()}\n`);
    for (let at = 0; at < 20; at++) await call('chore', edit);
    const before = cpu();
    for (let at = 0; at < 100; at++) await call('chore', edit);
    return (cpu() - before) / 100;
  }
  const small = await cpuOfCall();
  box.write(
    filesOf(
      30_000,
      (at) => `data${at % 3}/${Math.floor(at / 300)}/${at}.txt`,
      (at) => `row ${at}\n`,
    ),
  );
  for (let at = 0; at < 3; at++) await hook('UserPromptSubmit', { prompt: 'go on' });
  report('a writing call takes', small, 'ms of CPU');
  report('  and with the untracked files', (await cpuOfCall()) / small, 'times as much', 3);
  report("the host's memory peaks at", peakMegabytes(), 'MB', 250);
});

await withHost(2000, async ({ box, call, hook, storeMegabytes, peakMegabytes }) => {
  console.log('Files that change a little at each call');
  const before = storeMegabytes();
  for (let at = 0; at < 300; at++)
    await call('chore', () => fs.appendFileSync(box.path('results.txt'), `${randomBytes(5000).toString('hex')}\n`));
  report('a file that grows to 3 MB over 300 calls takes', storeMegabytes() - before, 'MB of store', 15);

  const sql = (statements) =>
    execFileSync(
      'python3',
      ['-c', 'import sqlite3, sys; sqlite3.connect("app.db").executescript(sys.argv[1])', statements],
      { cwd: box.workspace },
    );
  const grown = storeMegabytes();
  sql(
    'create table t (x); insert into t with recursive n(i) as (select 1 union all select i + 1 from n where i < 50000) select randomblob(980) from n',
  );
  await hook('UserPromptSubmit', { prompt: 'go on' });
  const inserts = Number(process.env.BENCH_INSERTS ?? 1000);
  const times = [];
  for (let at = 0; at < inserts; at++)
    times.push(await call('chore', () => sql('insert into t values (randomblob(100))')));
  report(
    `${inserts.toLocaleString('en-US')} one-row inserts into a 50 MB SQLite file take`,
    storeMegabytes() - grown,
    'MB of store',
    150,
  );
  report('  and each call waits', median(times), 'ms');
  report("the host's memory peaks at", peakMegabytes(), 'MB', 250);
});

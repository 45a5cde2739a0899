// What the journal costs a call through a real host, how the store grows, and whether one session holds up another.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { inProject } from '../lib/project.mjs';
import { median, timesOf } from '../lib/timing.mjs';

const SIZES = (process.env.BENCH_FILES ?? '2000,50000,120000').split(',').map(Number);
const RUNS = 21;
const cli = inProject('dist', 'cli.js');
const nameOf = (at) => `src/${Math.floor(at / 100)}/${at}.js`;
const filesOf = (count, name, content) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [name(at), content(at)]));

function report(what, value, unit, target) {
  console.log(
    `  ${what}: ${value.toFixed(value < 10 ? 2 : 0)} ${unit}${target === undefined ? '' : ` (target ${target})`}`,
  );
  if (value > target) process.exitCode = 1;
}

/** A repository of this many files with 40 of them uncommitted, and a host. */
async function withHost(size, work) {
  const box = makeSandbox();
  let host;
  try {
    box.git('init', '-b', 'main');
    box.git('config', 'gc.auto', '0');
    box.write(filesOf(size, nameOf, (at) => `export const value = ${at % 100};\n`.repeat(80)));
    // Git re-reads every file that is as new as its index.
    await sleep(1100);
    box.git('add', '-A');
    box.git('commit', '-qm', 'start');
    box.write({
      ...filesOf(30, nameOf, () => 'edited\n'),
      ...filesOf(
        10,
        (at) => `notes/${at}.md`,
        (at) => `note ${at}\n`,
      ),
    });
    box.write({ [join(box.belayHome, 'policy.json')]: '{"throttle":{"perMinute":100000}}' });
    host = spawn(process.execPath, [cli, 'serve'], {
      cwd: box.workspace,
      env: box.env,
      detached: true,
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    await once(host.stdout, 'data');
    const hosts = join(box.belayHome, 'hosts');
    const socketPath = join(
      hosts,
      fs.readdirSync(hosts).find((name) => name.endsWith('.sock')),
    );
    async function post(path, body) {
      const began = performance.now();
      const [response] = await once(request({ socketPath, method: 'POST', path, agent: false }).end(body), 'response');
      return { reply: (await text(response)).trim(), ms: performance.now() - began };
    }
    const hook = (event, fields, session = 'one') =>
      post(
        '/v1/hook/claude',
        JSON.stringify({ hook_event_name: event, session_id: session, cwd: box.workspace, ...fields }),
      );
    /** The time that the agent waits, before and after together. */
    async function call(command, perform, session) {
      const tool = { tool_name: 'Bash', tool_input: { command }, tool_use_id: randomUUID() };
      const before = await hook('PreToolUse', tool, session);
      await perform?.();
      const after = await hook('PostToolUse', tool, session);
      assert.equal(before.reply + after.reply, '');
      return before.ms + after.ms;
    }
    await hook('SessionStart', { source: 'startup' });
    await hook('UserPromptSubmit', { prompt: 'go on' });
    /** In milliseconds, with that of the git processes that it has started. */
    const cpu = () => {
      const fields = fs.readFileSync(`/proc/${host.pid}/stat`, 'utf8').split(' ');
      return fields.slice(13, 17).reduce((sum, ticks) => sum + Number(ticks) * 10, 0);
    };
    const peakMegabytes = () => /VmHWM:\s*(\d+)/.exec(fs.readFileSync(`/proc/${host.pid}/status`, 'utf8'))[1] / 1000;
    const storeMegabytes = () =>
      parseInt(execFileSync('du', ['-sk', join(box.belayHome, 'snapshots')], { encoding: 'utf8' })) / 1000;
    await work({ box, call, hook, post, cpu, peakMegabytes, storeMegabytes });
  } finally {
    if (host?.kill()) await once(host, 'exit');
    box.remove();
  }
}

async function medianOf(pauseMs, work) {
  const times = [];
  for (let run = -5; run < RUNS; run++) {
    await sleep(pauseMs);
    times.push(await work(run + 5));
  }
  return median(times.slice(5));
}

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

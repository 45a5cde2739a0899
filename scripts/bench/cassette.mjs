// What the recorder adds to a call, and what a 200 MB cassette costs to record, open, replay and compare.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { anthropicMessages } from '../../test/support/provider-formats.mjs';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { loadSource } from '../lib/load-source.mjs';
import { build, inProject } from '../lib/project.mjs';

const MB = 2 ** 20;
const CALLS = 300;
const CLI = inProject('dist', 'cli.js');
const SOURCE = readFileSync(inProject('src', 'cassette', 'file', 'scanner.ts'), 'utf8').slice(0, 4000);
const ANSWER = anthropicMessages({ calls: [], text: 'A sentence of the answer. '.repeat(40), id: 1, model: 'model' });

/** A conversation of about `kilobytes`, which moves on by one message at each step. */
function bodyOf(kilobytes, step) {
  const message = (_, index) => ({ role: index % 2 ? 'assistant' : 'user', content: `${step + index}\n${SOURCE}` });
  return JSON.stringify({ model: 'model', messages: Array.from({ length: Math.ceil(kilobytes / 4) | 1 }, message) });
}

/** Milliseconds to the first byte of the answer's body, and to its end. */
async function call(base, body) {
  const start = performance.now();
  const [answer] = await once(
    request(`${base}/v1/messages`, { method: 'POST', headers: { 'x-api-key': 'a-key-for-the-benchmark' } }).end(body),
    'response',
  );
  if (answer.statusCode !== 200) throw new Error(`The call got status ${answer.statusCode}.`);
  let first;
  answer.on('data', () => (first ??= performance.now() - start));
  await once(answer, 'end');
  return { first, end: performance.now() - start };
}

/** Runs `belay` around a command that prints its base address and waits. */
async function startBelay(...args) {
  const child = spawn(process.execPath, [CLI, ...args, '--env', 'BASE', '--', 'sh', '-c', 'echo $BASE; cat'], {
    cwd: sandbox.workspace,
    env: sandbox.env,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const url = String((await once(child.stdout, 'data'))[0]).trim();
  const memory = () => Math.round(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)]) / 1024);
  return { url, memory, stop: () => (child.stdin.end(), once(child, 'exit')) };
}

/** A server in a process of its own. `handler` is the body of a function of `incoming` and `response`. */
async function startServer(handler) {
  const script = `const server = http.createServer((incoming, response) => { ${handler} });
    server.listen(0, '127.0.0.1', () => console.log(server.address().port));
    process.stdin.resume().on('end', () => process.exit());`;
  const child = spawn(process.execPath, ['-e', script], { stdio: ['pipe', 'pipe', 'inherit'] });
  return { url: `http://127.0.0.1:${parseInt((await once(child.stdout, 'data'))[0])}`, stop: () => child.stdin.end() };
}

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
const ms = (value) => Number(value.toFixed(2));
const since = (start) => `${((performance.now() - start) / 1000).toFixed(1)} s`;

async function measureLatency() {
  const recorder = await startBelay(
    'record',
    '--out',
    join(sandbox.root, 'latency.cassette.json'),
    '--upstream',
    upstream,
  );
  // The least that any proxy costs here, which on a busy machine is mostly waiting for a core.
  const bare = await startServer(
    `incoming.pipe(http.request('${upstream}', { method: 'POST' }, (answer) => answer.pipe(response)));`,
  );
  const table = {};
  for (const kilobytes of [4, 100, 500]) {
    const body = Buffer.from(bodyOf(kilobytes, 0));
    const [direct, piped, recorded] = [[], [], []];
    for (let count = 0; count < CALLS; count++) {
      direct.push(await call(upstream, body));
      piped.push(await call(bare.url, body));
      recorded.push(await call(recorder.url, body));
    }
    const at = (calls, moment, share) =>
      quantile(
        calls.map((one) => one[moment]),
        share,
      );
    const added = (moment, share, calls = recorded) => ms(at(calls, moment, share) - at(direct, moment, share));
    table[`${kilobytes} KB request`] = {
      direct: ms(at(direct, 'first', 0.5)),
      'bare proxy': ms(at(piped, 'first', 0.5)),
      recorded: ms(at(recorded, 'first', 0.5)),
      added: added('first', 0.5),
      'added, p95': added('first', 0.95),
      'bare proxy adds, p95': added('first', 0.95, piped),
      'added at the end': added('end', 0.5),
    };
  }
  await recorder.stop();
  bare.stop();
  const load = `load ${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores`;
  console.log(`Milliseconds to the first byte, median of ${CALLS} calls, at ${load}:`);
  console.table(table);
}

async function recordLarge(file) {
  const recorder = await startBelay('record', '--out', file, '--upstream', upstream);
  const samples = [];
  let steps = 0;
  for (let size = 25; size <= 200; size += 25) {
    while (statSync(file).size < size * MB) await call(recorder.url, bodyOf(500, 2 * steps++));
    samples.push(recorder.memory());
  }
  await recorder.stop();
  console.log(`Recording 200 MB in ${steps} exchanges. Resident MB after each 25 MB: ${samples.join(', ')}`);
  return steps;
}

/** The longest that this thread, standing in for the extension host, could not answer. */
async function longestStall(work) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  await sleep(20);
  const start = performance.now();
  await work();
  const took = since(start);
  await sleep(20);
  delay.disable();
  return `${took}, longest stall ${Math.round(delay.max / 1e6)} ms`;
}

async function measureOpening(file, steps) {
  const { WorkerClient } = await loadSource('cassette', ['storage/workers/client']);
  const worker = new WorkerClient(inProject('dist', 'cassette-worker.js'), { name: 'The cassette reader' });
  const run = (method, input) => worker.call(method, input);
  console.log(`Opening it in the panel's worker: ${await longestStall(() => run('outlineOf', { file }))}`);
  console.log(`Showing its last exchange: ${await longestStall(() => run('stepOf', { file, idx: steps - 1 }))}`);
  await worker.close();
  console.log(
    `Baseline, JSON.parse on the same thread: ${await longestStall(() => JSON.parse(readFileSync(file, 'utf8')))}`,
  );
}

async function measureReplay(file, steps) {
  let start = performance.now();
  const replay = await startBelay('replay', file);
  const ready = since(start);
  const { first } = await call(replay.url, bodyOf(500, 2 * (steps - 1)));
  console.log(
    `Replay: ready in ${ready} with ${replay.memory()} MB resident, and an answer in ${Math.round(first)} ms`,
  );
  await replay.stop();
  start = performance.now();
  const { stdout } = spawnSync(process.execPath, [CLI, 'diff', file, file], { encoding: 'utf8' });
  console.log(`Diff with itself: ${since(start)}. ${stdout.trim()}`);
}

await build();
const sandbox = makeSandbox();
const provider = await startServer(
  `incoming.resume().on('end', () => response.end(${JSON.stringify(ANSWER.join(''))}));`,
);
const upstream = provider.url;
try {
  await measureLatency();
  const file = join(sandbox.root, 'large.cassette.json');
  const steps = await recordLarge(file);
  await measureOpening(file, steps);
  await measureReplay(file, steps);
} finally {
  provider.stop();
  sandbox.remove();
}

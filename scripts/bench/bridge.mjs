// The bridge beside a bare ws relay: messages a second, and memory with 32 clients that read slowly.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocket, WebSocketServer } from 'ws';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { startGroup } from '../lib/process-group.mjs';
import { build, inProject } from '../lib/project.mjs';
import { median } from '../lib/timing.mjs';

const TOKEN = 'a-token-for-the-benchmark';
const RUNS = 5;
const MIN_RATIO = 0.7;
const SLOW_CLIENTS = 32;
const MEMORY_SECONDS = 20;
/** The bare relay queues without limit, so it is stopped here. */
const MAX_MIB = 400;

const update = (bytes) => {
  const chunk = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'x'.repeat(bytes) } };
  return JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 'one', update: chunk } });
};

/** The least that joins a socket to a process. It reads no message and never waits. */
function serveBareRelay([program, ...args]) {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  server.on('listening', () => console.log(`ws://127.0.0.1:${server.address().port}/acp\nready`));
  server.on('connection', (socket) => {
    const child = spawn(program, args);
    socket.on('message', (data) => child.stdin.write(`${data}\n`)).on('close', () => child.kill());
    createInterface({ input: child.stdout }).on('line', (line) => socket.send(line));
  });
}

const RELAYS = {
  bare: [inProject('scripts', 'bench', 'bridge.mjs'), '--bare-relay'],
  belay: [inProject('dist', 'cli.js'), 'serve', '--bridge', '--port', '0', '--'],
};

async function withRelay(name, agent, work) {
  const box = makeSandbox();
  const env = { ...box.env, BELAY_BRIDGE_TOKEN: TOKEN };
  const relay = startGroup([process.execPath, ...RELAYS[name], ...agent], { cwd: box.workspace, env });
  const sockets = [];
  try {
    const [, url] = await relay.waitForOutput(/(ws:\S+)[^]*^ready$/m);
    const connect = () =>
      sockets[sockets.push(new WebSocket(url, { headers: { Authorization: `Bearer ${TOKEN}` } })) - 1];
    return await work(connect, relay.child.pid);
  } finally {
    for (const socket of sockets) socket.terminate();
    relay.child.kill();
    await relay.exited;
    box.remove();
  }
}

/** Messages a second, after a tenth as many to warm up. */
function rate(socket, count, onMessage = () => {}) {
  let seen = -count / 10;
  let began;
  return new Promise((resolve, reject) => {
    socket.on('error', reject).on('message', () => {
      if (++seen === 0) began = performance.now();
      if (seen === count) resolve((count / (performance.now() - began)) * 1000);
      else onMessage();
    });
  });
}

const streaming = (bytes, count) => (name) =>
  withRelay(name, ['sh', '-c', `yes "$0" | head -n ${Math.ceil(count * 1.1)}; cat`, update(bytes)], (connect) =>
    rate(connect(), count),
  );

const echoing = (inFlight, count) => (name) =>
  withRelay(name, ['cat'], async (connect) => {
    const [socket, frame] = [connect(), update(40)];
    await once(socket, 'open');
    for (let sent = 0; sent < inFlight; sent++) socket.send(frame);
    return rate(socket, count, () => socket.send(frame));
  });

const LOADS = {
  'agent streams 40 B chunks': streaming(40, 100_000),
  'agent streams 8 kB chunks': streaming(8000, 10_000),
  'echo, 100 in flight': echoing(100, 50_000),
  'echo, one at a time': echoing(1, 10_000),
};

function mibOf(pid) {
  const kib =
    process.platform === 'linux'
      ? /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]
      : execFileSync('ps', ['-o', 'rss=', '-p', String(pid)]);
  return Math.round(Number(String(kib)) / 1024);
}

/** Each agent writes without end, and each client takes one read a second. */
const memory = (name) =>
  withRelay(name, ['yes', update(1000)], async (connect, pid) => {
    const samples = [`${mibOf(pid)} idle`];
    const sockets = Array.from({ length: SLOW_CLIENTS }, connect);
    for (const socket of sockets) socket.on('message', () => socket.pause()).on('error', () => {});
    for (let tenths = 1; tenths <= MEMORY_SECONDS * 10; tenths++) {
      await sleep(100);
      if (tenths % 10 === 0) for (const socket of sockets) socket.resume();
      const mib = mibOf(pid);
      if (tenths % 50 === 0 || mib > MAX_MIB) samples.push(`${mib} at ${tenths / 10} s`);
      if (mib > MAX_MIB) return `${samples.join(', ')}, and stopped there`;
    }
    return samples.join(', ');
  });

async function compare() {
  await build();
  const rows = {};
  for (const [load, measure] of Object.entries(LOADS)) {
    const rates = { bare: [], belay: [] };
    for (let run = 0; run < RUNS; run++) for (const name of Object.keys(rates)) rates[name].push(await measure(name));
    const [bare, belay] = [median(rates.bare), median(rates.belay)];
    rows[load] = { 'bare ws': Math.round(bare), Belay: Math.round(belay), ratio: Number((belay / bare).toFixed(2)) };
  }
  console.log(`Messages a second, the median of ${RUNS} runs. The ratio should be at least ${MIN_RATIO}.`);
  console.table(rows);
  console.log(`Resident MiB, with ${SLOW_CLIENTS} slow clients:`);
  for (const name of Object.keys(RELAYS)) console.log(`  ${name}: ${await memory(name)}`);
}

if (process.argv[2] === '--bare-relay') serveBareRelay(process.argv.slice(3));
else await compare();

// What Belay costs to have around: activation, idle CPU, size, and a host's memory over 50,000 verdicts. Linux only.
// Name `editor` or `host` to run only that half.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { openEditor, startEditor } from '../../test/support/editor.mjs';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { inProject } from '../lib/project.mjs';
import { median, timesOf } from '../lib/timing.mjs';
import { installCodeServer } from '../lib/tool-cache.mjs';
import { packageExtension, vsixFile } from '../lib/vsix.mjs';

const SPAN_SECONDS = 5;
const SPANS = 9;
const SETTLE_SECONDS = 30;
const WINDOW_LOADS = 9;
/** Comes with VS Code, and is activated at the same moment. */
const BUILT_IN = 'Merge Conflict';
const VERDICTS = 50_000;
/** The rest are reads, since each call that may write starts git. */
const WRITES_EVERY = 25;

const proc = (pid, file) => fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
const threadsOf = (pid) => fs.readdirSync(`/proc/${pid}/task`);
const cpuMs = (pid) => threadsOf(pid).reduce((sum, id) => sum + parseInt(proc(pid, `task/${id}/schedstat`)) / 1e6, 0);
const residentMb = (pid) => Math.round(/VmRSS:\s+(\d+)/.exec(proc(pid, 'status'))[1] / 1024);

function descendantsOf(pid) {
  const children = threadsOf(pid).flatMap((id) => proc(pid, `task/${id}/children`).match(/\d+/g) ?? []);
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

/** In spans, since the editor has chores of its own now and then. */
async function idleCpu(findPid) {
  await sleep(SETTLE_SECONDS * 1000);
  const pid = findPid();
  const spans = [];
  while (spans.length < SPANS) {
    const before = cpuMs(pid);
    await sleep(SPAN_SECONDS * 1000);
    spans.push(Number((cpuMs(pid) - before).toFixed(1)));
  }
  return `median ${median(spans)} ms of CPU in ${SPAN_SECONDS} s, of ${spans.join(', ')}`;
}

const extensionHost = () =>
  descendantsOf(process.pid).find((pid) => proc(pid, 'cmdline').includes('type=extensionHost'));

async function inSandbox(work) {
  const sandbox = makeSandbox();
  sandbox.commit({ 'README.md': 'hello\n' });
  await work(sandbox).finally(sandbox.remove);
}

/** Posts a hook's payload to the one host that runs in the sandbox. */
async function post({ belayHome }, payload, agent) {
  const sockets = join(belayHome, 'hosts');
  const socketPath = join(
    sockets,
    fs.readdirSync(sockets).find((name) => name.endsWith('.sock')),
  );
  const call = request({ agent, socketPath, method: 'POST', path: '/v1/hook/claude' }).end(JSON.stringify(payload));
  await text((await once(call, 'response'))[0]);
}

const jobCall = ({ workspace }, count, event) => ({
  hook_event_name: event,
  session_id: `session-${Math.floor(count / 200)}`,
  cwd: workspace,
  tool_name: 'Bash',
  tool_input: { command: `${count % WRITES_EVERY === 0 ? 'npm run' : 'cat'} job-${count}` },
  tool_use_id: `${count}`,
});

async function editorWithout(sandbox) {
  const editor = await startEditor(sandbox);
  try {
    await editor.open();
    console.log(`Idle extension host without Belay: ${await idleCpu(extensionHost)}`);
  } finally {
    await editor.close();
  }
}

async function editorWith(sandbox) {
  const editor = await openEditor(sandbox);
  try {
    const [first, ...later] = await timesOf(10, (count) => post(sandbox, jobCall(sandbox, count, 'PreToolUse')));
    console.log(`The first call, which loads the rules: ${first.toFixed(0)} ms. Later: ${median(later).toFixed(0)} ms`);
    console.log(`Idle extension host with Belay, after those calls: ${await idleCpu(extensionHost)}`);
    const times = { Belay: [], [BUILT_IN]: [] };
    for (let load = 0; load < WINDOW_LOADS; load++) {
      if (load > 0) await editor.open();
      await editor.status.waitFor({ timeout: 120_000 });
      await editor.runCommand('Developer: Show Running Extensions');
      for (const [name, list] of Object.entries(times)) {
        const row = editor.page.locator('.runtime-extensions-editor .monaco-list-row', { hasText: name });
        list.push(Number(/(\d+)ms/.exec(await row.locator('.activation-time').innerText())[1]));
      }
    }
    for (const [name, list] of Object.entries(times))
      console.log(`Activation of ${name}, as VS Code reports it: median ${median(list)} ms of ${list.join(', ')}`);
  } finally {
    await editor.close();
  }
}

async function host(sandbox) {
  sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: `{"throttle":{"perMinute":${VERDICTS}}}` });
  const options = { cwd: sandbox.workspace, env: sandbox.env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] };
  const child = spawn(process.execPath, [inProject('dist', 'cli.js'), 'serve'], options);
  const agent = new Agent({ keepAlive: true });
  try {
    await once(child.stdout, 'data');
    console.log(`Idle belay serve: ${await idleCpu(() => child.pid)}`);
    for (let count = 1; count <= VERDICTS; count++) {
      for (const event of ['PreToolUse', 'PostToolUse']) await post(sandbox, jobCall(sandbox, count, event), agent);
      if (count % (VERDICTS / 5) === 0) console.log(`Host memory after ${count} verdicts: ${residentMb(child.pid)} MB`);
    }
    console.log(
      `Ledger: ${Math.round(fs.statSync(join(sandbox.belayHome, 'ledger.db')).size / VERDICTS)} bytes a call`,
    );
  } finally {
    agent.destroy();
    child.kill();
    await once(child, 'exit');
  }
}

await installCodeServer();
await packageExtension();
console.log(`The .vsix: ${Math.round(fs.statSync(vsixFile).size / 1000)} kB`);
const parts = { editor: [editorWithout, editorWith], host: [host] };
for (const part of parts[process.argv[2]] ?? Object.values(parts).flat()) await inSandbox(part);

// Times the command that `belay install` writes, beside cc-safety-net's hook, each started through sh as agents do.
import assert from 'node:assert/strict';
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { availableParallelism, loadavg } from 'node:os';
import { join } from 'node:path';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { installPeer, PEER, peerPackage } from '../lib/peer.mjs';
import { inProject } from '../lib/project.mjs';
import { median } from '../lib/timing.mjs';

const WARM_UP = 5;
const RUNS = 60;
const COMMANDS = [
  'git status',
  'npm test 2>&1 | tail -20',
  'grep -rn TODO src && ls -la',
  'mkdir -p out && cat notes.md',
];

await installPeer();
const sandbox = makeSandbox();
const cli = inProject('dist', 'cli.js');
const options = { cwd: sandbox.workspace, env: { HOME: sandbox.home, PATH: '/usr/bin:/bin' }, encoding: 'utf8' };

/** Each call has a session of its own, since past 30 calls a minute Belay holds a session back on purpose. */
function call(hook, command) {
  const input = JSON.stringify({
    session_id: randomUUID(),
    cwd: sandbox.workspace,
    permission_mode: 'bypassPermissions',
    hook_event_name: 'PreToolUse',
    tool_name: 'Bash',
    tool_input: { command },
    tool_use_id: randomUUID(),
  });
  const began = performance.now();
  const { status, stdout, stderr } = spawnSync('/bin/sh', ['-c', hook], { ...options, input });
  const ms = performance.now() - began;
  assert.deepEqual({ status, stderr }, { status: 0, stderr: '' });
  return { ms, refused: stdout.includes('"deny"') };
}

/** The two take turns, so that a busy machine slows both alike. */
function compare(title, hooks, target) {
  const times = hooks.map(() => []);
  for (let run = -WARM_UP; run < RUNS; run++) {
    hooks.forEach((hook, index) => {
      const { ms, refused } = call(hook, COMMANDS.at(run % COMMANDS.length));
      assert.ok(!refused);
      if (run >= 0) times[index].push(ms);
    });
  }
  for (const hook of hooks) assert.ok(call(hook, 'git reset --hard').refused, `${hook} does not refuse a reset.`);
  const [own, peer] = times.map(median);
  const ratio = own / peer;
  const goal = target === undefined ? '' : ` (target ${target})`;
  console.log(`${title}: Belay ${own.toFixed(1)} ms, ${PEER} ${peer.toFixed(1)} ms, ratio ${ratio.toFixed(2)}${goal}`);
  if (ratio > target) process.exitCode = 1;
}

let host;
try {
  sandbox.commit({ 'notes.md': 'one\n', 'src/app.js': 'app\n' });
  sandbox.write({ 'notes.md': 'two\n' });
  execFileSync(process.execPath, [cli, 'install', 'claude'], options);
  const [{ hooks }] = JSON.parse(sandbox.read(join(sandbox.home, '.claude', 'settings.json'))).hooks.PreToolUse;
  const peerHook = `"${process.execPath}" "${join(peerPackage, 'dist', 'bin', 'cc-safety-net.js')}" hook --claude-code`;
  const both = [hooks[0].command, peerHook];

  console.log(`Medians of ${RUNS} harmless calls on Node ${process.versions.node}, with only HOME and PATH set.`);
  console.log(
    `Load average ${loadavg()[0].toFixed(1)} on ${availableParallelism()} cores. Above one a core, the figures are noisy.`,
  );
  compare('With no host', [`BELAY_BACKGROUND_HOST=0 ${both[0]}`, peerHook]);
  // The first call starts it, and it ends with the sandbox.
  compare('With no editor, through the background host', both, 0.25);
  // Detached, it has no terminal to ask in.
  host = spawn(process.execPath, [cli, 'serve'], { ...options, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
  await once(host.stdout, 'data');
  compare('With `belay serve`', both, 0.25);
} finally {
  if (host?.kill()) await once(host, 'exit');
  sandbox.remove();
}

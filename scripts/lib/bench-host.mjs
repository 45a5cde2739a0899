// A real host in a throwaway repository, for the benchmarks that time calls through one.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { inProject } from './project.mjs';
import { median } from './timing.mjs';

export const RUNS = 21;
export const cli = inProject('dist', 'cli.js');
export const nameOf = (at) => `src/${Math.floor(at / 100)}/${at}.js`;
export const filesOf = (count, name, content) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [name(at), content(at)]));

export function report(what, value, unit, target) {
  console.log(
    `  ${what}: ${value.toFixed(value < 10 ? 2 : 0)} ${unit}${target === undefined ? '' : ` (target ${target})`}`,
  );
  if (value > target) process.exitCode = 1;
}

/** A repository of this many files with 40 of them uncommitted, and a host. */
export async function withHost(size, work) {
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
    await work({ box, pid: host.pid, call, hook, post, cpu, peakMegabytes, storeMegabytes });
  } finally {
    if (host?.kill()) await once(host, 'exit');
    box.remove();
  }
}

export async function medianOf(pauseMs, work) {
  const times = [];
  for (let run = -5; run < RUNS; run++) {
    await sleep(pauseMs);
    times.push(await work(run + 5));
  }
  return median(times.slice(5));
}

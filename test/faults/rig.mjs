import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { CLI } from '../support/belay.mjs';

export function raiseThrottle(sandbox) {
  sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: '{"throttle":{"perMinute":100000}}' });
}

export const socketsOf = ({ belayHome }) =>
  readdirSync(join(belayHome, 'hosts'))
    .filter((name) => name.endsWith('.sock'))
    .map((name) => join(belayHome, 'hosts', name));

/** `belay serve` as its own process, with no terminal. */
export async function serve(sandbox) {
  const options = { cwd: sandbox.workspace, env: sandbox.env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] };
  const child = spawn(process.execPath, [CLI, 'serve'], options);
  const exited = once(child, 'exit');
  const kill = () => (child.kill('SIGKILL'), exited);
  onTestFinished(kill);
  await once(child.stdout, 'data');
  return { kill };
}

/** One hook call made straight on a host's socket. It fails unless the whole answer came. */
export async function post(socketPath, { workspace }, session, command) {
  const call = request({ socketPath, method: 'POST', path: '/v1/hook/claude', agent: false });
  const tool = { tool_name: 'Bash', tool_input: { command }, tool_use_id: randomUUID() };
  call.end(JSON.stringify({ hook_event_name: 'PreToolUse', session_id: session, cwd: workspace, ...tool }));
  const [response] = await once(call, 'response');
  // While a call waits, the host sends spaces to show that it is alive.
  return { stdout: (await text(response)).trimStart() };
}

/** Gives a function that sends one of Claude Code's events straight to a host's socket, and gives the reply. */
export function hookOn(socketPath, { workspace }) {
  return async (event, session, fields) => {
    const call = request({ socketPath, method: 'POST', path: '/v1/hook/claude', agent: false });
    call.end(JSON.stringify({ hook_event_name: event, session_id: session, cwd: workspace, ...fields }));
    const [response] = await once(call, 'response');
    return (await text(response)).trim();
  };
}

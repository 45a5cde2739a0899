import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startGroup } from '../../scripts/lib/process-group.mjs';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, CLI } from '../support/belay.mjs';
import { isRunning, PATIENCE, PUPPET } from './rig.mjs';

test.each([
  [['serve', '--port', '1'], 2, /need --bridge/],
  [['serve', '--bridge'], 2, /give the agent's command/],
  [['serve', '--bridge', '--port', '70000', '--', 'cat'], 2, /port from 0 to 65535/],
  [['serve', '--bridge', '--port', '0', '--host', '0.0.0.0', '--', 'cat'], 2, /needs a TLS certificate/],
  [['serve', '--bridge', '--', 'no-such-agent'], 2, /"no-such-agent" was not found/],
  [['connect', 'localhost'], 2, /Expected an address/],
])('belay %j is refused', async (args, code, message) => {
  expect(await belay(dirtySandbox(), args)).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
});

function startBelay(sandbox, args, options) {
  const group = startGroup([process.execPath, CLI, ...args], { cwd: sandbox.workspace, env: sandbox.env, ...options });
  onTestFinished(group.stop);
  return group;
}

async function serveBridge(sandbox) {
  const server = startBelay(sandbox, ['serve', '--bridge', '--port', '0', '--', ...PUPPET]);
  const [, url] = await server.waitForOutput(/^(ws:\/\/127\.0\.0\.1:\d+\/acp)$[^]*^ready$/m);
  return { server, url };
}

test('connect finds the token that serve generated, and everything ends with serve', async () => {
  const sandbox = dirtySandbox();
  const { server, url } = await serveBridge(sandbox);
  const { port } = new URL(url);
  expect(server.output()).not.toContain(
    JSON.parse(sandbox.read(join(sandbox.belayHome, 'bridge', `token-${port}.json`))).token,
  );

  const failure = (code, message) => ({ code, stdout: '', stderr: expect.stringMatching(message) });
  const env = { BELAY_BRIDGE_TOKEN: 'guess' };
  expect(await belay(sandbox, ['connect', url], { env })).toEqual(
    failure(1, /\(401\)\. That is not this bridge's token/),
  );
  expect(await belay(sandbox, ['serve', '--bridge', '--port', port, '--', 'cat'])).toEqual(failure(1, /in use/));
  expect(await belay(sandbox, ['connect', url])).toEqual({ code: 0, stdout: '', stderr: '' });

  const client = startBelay(sandbox, ['connect', url], { stdio: 'pipe' });
  client.child.stdin.write('{"method":"_test/describe"}\n');
  const [, pid] = await client.waitForOutput(/"pid":(\d+)/);
  server.child.kill();
  expect((await server.exited).code).toBe(0);
  expect(await client.exited).toEqual({ code: 1, output: expect.stringContaining('The bridge was stopped.') });
  expect([isRunning(Number(pid)), readdirSync(join(sandbox.belayHome, 'bridge'))]).toEqual([false, []]);

  expect(await belay(sandbox, ['connect', url])).toEqual(failure(1, /No `belay serve --bridge` has left a token/));
  sandbox.write({ [join(sandbox.belayHome, 'bridge', `token-${port}.json`)]: '{"version":1,"token":unquoted}' });
  expect(await belay(sandbox, ['connect', url])).toEqual(failure(1, /\.json is damaged\. Start the bridge again\.\n$/));
});

test('a second Ctrl+C leaves no stubborn agent behind', async () => {
  const sandbox = dirtySandbox();
  const { server, url } = await serveBridge(sandbox);
  const client = startBelay(sandbox, ['connect', url], { stdio: 'pipe' });
  client.child.stdin.write('{"method":"_test/dig-in"}\n');
  const [, pids] = await client.waitForOutput(/"pids":(\[.*?\])/);
  server.child.kill('SIGINT');
  await client.exited;
  server.child.kill('SIGINT');
  expect((await server.exited).code).toBe(0);
  await expect.poll(() => JSON.parse(pids).filter(isRunning), PATIENCE).toEqual([]);
});

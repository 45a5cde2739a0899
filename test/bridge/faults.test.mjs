import { expect, onTestFinished, test } from 'vitest';
import { startGroup } from '../../scripts/lib/process-group.mjs';
import { dirtySandbox } from '../governor/rig.mjs';
import { CLI } from '../support/belay.mjs';
import { codeIn, connect, isRunning, PATIENCE, PUPPET, start, TOKEN } from './rig.mjs';

/** The agent, and a child of it in a session of its own. Both ignore SIGTERM. */
async function digIn(talk) {
  talk.order('dig-in');
  return (await talk.client.take('_test/dug-in')).params.pids;
}

test("a crashed agent's shell is ended, and another agent's is not", async () => {
  const [rig, talk] = await start();
  const [pids, others] = [await digIn(talk), await digIn(await rig.connect())];
  talk.order('crash', { stderr: 'Out of memory.' });
  await expect.poll(() => pids.filter(isRunning), PATIENCE).toEqual([]);
  expect(others.filter(isRunning)).toEqual(others);
});

test('an agent and its shell end when their host is killed', async () => {
  const sandbox = dirtySandbox();
  const server = startGroup([process.execPath, CLI, 'serve', '--bridge', '--port', '0', '--', ...PUPPET], {
    cwd: sandbox.workspace,
    env: { ...sandbox.env, BELAY_BRIDGE_TOKEN: TOKEN },
  });
  onTestFinished(server.stop);
  const [url] = await server.waitForOutput(/ws:\S+acp/);
  const pids = await digIn(await connect(url));
  await server.stop();
  await expect.poll(() => pids.filter(isRunning), PATIENCE).toEqual([]);
});

test('a flood of junk is counted, and not logged line by line', async () => {
  const [rig, talk] = await start();
  talk.agent.write('junk\n'.repeat(5000));
  await talk.describe();
  await rig.bridge.close();
  expect(rig.lines.filter((line) => line.includes('not ACP'))).toHaveLength(20);
  expect(rig.lines).toContainEqual(expect.stringContaining('Left out of this log: 4,980 lines.'));
});

test('a question fits a narrow chat, with the whole command and relative paths', async () => {
  const [rig, talk] = await start();
  const command = `git reset --hard && echo ${'long'.repeat(40)} done`;
  await talk.ask(command);
  const [, block] = /```text\n([^]*)\n```/.exec(talk.shown());
  expect(block.split('\n').filter((line) => line.length > 60)).toEqual([]);
  expect(block.replace(/\s/g, '')).toContain(command.replace(/\s/g, ''));
  expect(block).toMatch(/^ {2}notes\.md$/m);
  expect(block).not.toContain(rig.sandbox.root);
  expect(codeIn(talk.shown())).toHaveLength(6);
});

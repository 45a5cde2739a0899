// The installed plugins, loaded as their agents load them. The real agents run them in test/agents.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, runProgram } from '../support/belay.mjs';
import { SETTINGS } from './rig.mjs';

/** Each prints why the call `ls` was refused. */
const CALLERS = {
  pi: `const handlers = {};
    plugin.default({ on: (name, handler) => (handlers[name] = handler) });
    const context = { cwd: process.cwd(), sessionManager: { getSessionId: () => 'a' } };
    console.log((await handlers.tool_call({ toolName: 'bash', input: { command: 'ls' } }, context))?.reason);`,
  opencode: `const hooks = await plugin.Belay({ client: { session: { get: async () => ({}) } }, directory: process.cwd() });
    await hooks['tool.execute.before']({ tool: 'bash', sessionID: 'a' }, { args: { command: 'ls' } })
      .catch((error) => console.log(error.message));`,
};

test.each(Object.keys(CALLERS))("%s's plugin refuses a call when the launcher is gone", async (agent) => {
  const sandbox = dirtySandbox();
  await belay(sandbox, ['install', agent]);
  sandbox.write({ 'plugin.mjs': sandbox.read(join(sandbox.home, SETTINGS[agent])) });
  fs.rmSync(join(sandbox.belayHome, 'bin'), { recursive: true });
  const script = `import * as plugin from './plugin.mjs';\n${CALLERS[agent]}`;
  const { stdout } = await runProgram(sandbox, process.execPath, ['--input-type=module', '-e', script]);
  expect(stdout).toMatch(/did not run, because Belay could not check it: .*belay-hook.*belay doctor/);
});

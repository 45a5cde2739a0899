import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, refusalIn, runProgram } from '../support/belay.mjs';

const OWN = {
  model: 'opus',
  hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'mine' }] }] },
};

function withSettings(text) {
  const sandbox = dirtySandbox();
  const file = join(sandbox.home, '.claude', 'settings.json');
  if (text !== undefined) sandbox.write({ [file]: text });
  return { sandbox, settings: () => sandbox.read(file) };
}

test('the installed command refuses a destructive call, with no environment of its own', async () => {
  const { sandbox, settings } = withSettings();
  await belay(sandbox, ['install', 'claude'], { env: { BELAY_HOME: join(sandbox.home, "it's here") } });
  const [{ hooks }] = JSON.parse(settings()).hooks.PreToolUse;
  expect(hooks).toMatchObject([{ timeout: 900, onFailure: 'block' }]);
  const payload = {
    cwd: sandbox.workspace,
    hook_event_name: 'PreToolUse',
    tool_name: 'Bash',
    tool_input: { command: 'git reset --hard' },
  };
  const reply = await runProgram(sandbox, '/bin/sh', ['-c', hooks[0].command], { input: JSON.stringify(payload) });
  expect(refusalIn(reply)).toMatch(/uncommitted/);
});

test("install can be repeated, and uninstall leaves the user's own settings", async () => {
  const { sandbox, settings } = withSettings(JSON.stringify(OWN, null, 2));
  await belay(sandbox, ['install', 'claude']);
  expect(JSON.parse((await belay(sandbox, ['install', 'claude', '--json'])).stdout).changed).toBe(false);
  expect(JSON.parse(settings()).hooks.PreToolUse).toHaveLength(2);
  await belay(sandbox, ['uninstall', 'claude']);
  expect(JSON.parse(settings())).toEqual(OWN);
});

test('a broken settings file is refused by line, and left as it is', async () => {
  const { sandbox, settings } = withSettings('{\n"model": opus\n}');
  expect(await belay(sandbox, ['install', 'claude'])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/line 2/),
  });
  expect(settings()).toBe('{\n"model": opus\n}');
});

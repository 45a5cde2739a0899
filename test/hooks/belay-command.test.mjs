import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { belayCommand, putCommandOnPath } from '../../src/install/belay-command';
import { findHome } from '../../src/storage/home';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, runProgram } from '../support/belay.mjs';
import { pathWith } from './rig.mjs';

/** A home with an awkward name, inside a package of modules, and a shell that has neither Node nor BELAY_HOME. */
function withCommand() {
  const sandbox = dirtySandbox();
  sandbox.env.BELAY_HOME = join(sandbox.home, "it's $a home");
  sandbox.write({ [join(sandbox.home, 'package.json')]: '{ "type": "module" }' });
  const home = findHome(sandbox.env);
  const command = belayCommand(home);
  const env = { PATH: pathWith(sandbox, 'git'), BELAY_HOME: undefined };
  return {
    sandbox,
    home,
    command,
    run: (args) => runProgram(sandbox, '/bin/sh', ['-c', `${command} ${args}`], { env }),
  };
}

test('with nothing installed, the command runs, and it can install hooks from its own copy', async () => {
  const { sandbox, home, run } = withCommand();
  expect(await run('--version')).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  expect((await run('install claude')).code).toBe(0);
  expect(sandbox.read(join(sandbox.home, '.claude/settings.json'))).toContain('$a home/bin/belay-hook');
  expect((await run('doctor')).stdout).toContain('Claude Code: protected');
  fs.rmSync(join(home.folder, 'bin'), { recursive: true });
  belayCommand(home);
  expect((await run('--version')).code).toBe(0);
});

test("an agent's use of the full path is judged as `belay` is", async () => {
  const { sandbox, command } = withCommand();
  const check = async (text) => (await belay(sandbox, ['check', '--json', text])).stdout;
  expect(JSON.parse(await check(`${command} status`)).decision).toBe('pass');
  expect(await check(`${command} uninstall claude`)).toContain('runs belay uninstall');
});

test("it goes into a folder on PATH, or says which to add, and never over someone else's file", () => {
  const { sandbox, home } = withCommand();
  const [local, bin] = ['.local/bin', 'bin'].map((name) => join(sandbox.home, name));
  expect(putCommandOnPath(home, { PATH: bin })).toBe(`The belay command is installed, as ${bin}/belay.`);
  expect(fs.realpathSync(join(bin, 'belay'))).toBe(join(home.folder, 'bin', 'belay'));
  expect(putCommandOnPath(home, { PATH: bin })).toMatch(/already on your PATH/);

  sandbox.write({ [join(local, 'belay')]: 'notes' });
  expect(() => putCommandOnPath(home, { PATH: '' })).toThrow(/is not Belay's/);
  fs.rmSync(join(local, 'belay'));
  for (let run = 0; run < 2; run++) expect(putCommandOnPath(home, { PATH: '' })).toContain(`Add ${local} to your PATH`);
});

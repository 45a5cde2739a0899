import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { launcherFile } from '../../src/install/hook-command';
import { writeLauncher } from '../../src/install/launcher';
import { findHome } from '../../src/storage/home';
import { dirtySandbox } from '../governor/rig.mjs';
import { CLI, runProgram } from '../support/belay.mjs';
import { pathWith } from './rig.mjs';

export const BUNDLE = join(dirname(CLI), 'hook.js');
export const RESET = 'git reset --hard';

/** A launcher whose runtime is a link that a test can take away, in folders with awkward names. */
export function launched(shell = '/bin/sh') {
  const sandbox = dirtySandbox();
  sandbox.env.BELAY_HOME = join(sandbox.home, "it's $a home");
  const home = findHome(sandbox.env);
  const executable = join(sandbox.root, 'an editor');
  fs.symlinkSync(process.execPath, executable);
  writeLauncher(home, { executable, bundle: BUNDLE });

  function call(command, { agent = 'claude', programs = ['cat', 'curl', 'git'], env, ...fields } = {}) {
    const event = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } };
    const input = JSON.stringify({ session_id: 'one', cwd: sandbox.workspace, ...event, ...fields });
    const bare = { PATH: pathWith(sandbox, ...programs), BELAY_HOME: undefined, ...env };
    const [program, ...flags] = shell.split(' ');
    return runProgram(sandbox, program, [...flags, launcherFile(home), agent], { input, env: bare });
  }
  return { sandbox, home, executable, call, removeRuntime: () => fs.rmSync(executable) };
}

/** A host in a process of its own, which a test can kill or stop. */
export async function serve(sandbox) {
  const child = spawn(process.execPath, [CLI, 'serve'], { cwd: sandbox.workspace, env: sandbox.env, detached: true });
  onTestFinished(() => child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  return child;
}

// Uses only Node's own modules, since it runs under Wine with no build of Vitest's native parts.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { makeSandbox } from '../support/sandbox.mjs';

const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

export const SILENCE = { code: 0, stdout: '', stderr: '' };

export async function until(isSo) {
  for (let tries = 0; !(await isSo()); tries++) {
    assert.ok(tries < 600, `This never came to be so: ${isSo}`);
    await delay(100);
  }
}

/** Belay installed for Claude Code, with a space in the names of BELAY_HOME and the workspace. */
export async function installed(test) {
  const sandbox = makeSandbox('my shop');
  const belayHome = (sandbox.env.BELAY_HOME = join(sandbox.home, 'belay home'));
  const hostsFolder = join(belayHome, 'hosts');
  const hosts = () =>
    (fs.existsSync(hostsFolder) ? fs.readdirSync(hostsFolder) : [])
      .filter((name) => name.endsWith('.json'))
      .map((name) => JSON.parse(fs.readFileSync(join(hostsFolder, name), 'utf8')));
  test.after(async () => {
    for (const { pid } of hosts()) process.kill(pid);
    await fs.promises.rm(sandbox.root, { recursive: true, force: true, maxRetries: 10 });
  });

  async function run(program, args, { input = '', shell = false } = {}) {
    const child = spawn(program, args, { cwd: sandbox.workspace, env: sandbox.env, shell });
    child.stdin.on('error', () => {}).end(input);
    const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    return { code, stdout, stderr };
  }
  const belay = (...args) => run(process.execPath, [CLI, ...args]);
  const cmd = (line, input) => run(line, [], { shell: true, input });

  assert.equal((await belay('install', 'claude')).code, 0);
  const [entry] = JSON.parse(sandbox.read(join(sandbox.home, '.claude', 'settings.json'))).hooks.PreToolUse[0].hooks;
  const hook = (hook_event_name, fields) =>
    cmd(entry.command, JSON.stringify({ session_id: 'one', cwd: sandbox.workspace, hook_event_name, ...fields }));
  const tool = (tool_name, command) => ({ tool_name, tool_input: { command }, tool_use_id: randomUUID() });
  const before = (command, name = 'PowerShell') => hook('PreToolUse', tool(name, command));

  let tidied = 0;
  /** A call that Belay cannot read, in which `work` is done. Gives what the model is told. */
  async function unseen(work) {
    const call = tool('PowerShell', `tidy-up-${++tidied}`);
    assert.deepEqual(await hook('PreToolUse', call), SILENCE);
    work();
    const { stdout, stderr } = await hook('PostToolUse', call);
    assert.equal(stderr, '');
    return stdout && JSON.parse(stdout).hookSpecificOutput.additionalContext;
  }
  return { sandbox, belayHome, entry, hosts, belay, cmd, hook, before, unseen };
}

/** The reason in a refusal, which must come with exit 0. */
export function refusalIn({ code, stdout, stderr }) {
  assert.equal(code, 0, stderr);
  const { permissionDecision, permissionDecisionReason } = JSON.parse(stdout).hookSpecificOutput;
  assert.equal(permissionDecision, 'deny');
  return permissionDecisionReason;
}

// A day's work on a real project. Every call goes through the installed hook and a host, and then really runs.
import { execFileSync } from 'node:child_process';
import { createHash, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { run } from '../../scripts/lib/installed.mjs';
import { startGroup } from '../../scripts/lib/process-group.mjs';
import { templateOf, toolsOf } from '../../scripts/lib/project-templates.mjs';
import { readJson } from '../../scripts/lib/project.mjs';
import { serve } from '../faults/rig.mjs';
import { belay } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

export const prose = (topic) =>
  Array.from({ length: 12 }, (_, at) => `Point ${at} about ${topic}: ${randomUUID()}\n`).join('');

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** A sandbox whose workspace is a copy of the template, and whose tools work offline. */
export function copyProject(name) {
  const box = makeSandbox();
  onTestFinished(() => box.remove());
  execFileSync('cp', ['-a', `${templateOf(name)}/.`, box.workspace]);
  Object.assign(box.env, toolsOf(name), { npm_config_offline: 'true', CI: 'true' });
  async function sh(script) {
    const { code, stdout, stderr } = await run(box, ['bash', '-ec', script]);
    expect(code, `${script}\n${stdout}${stderr}`).toBe(0);
    return stdout;
  }
  return { ...box, sh };
}

/**
 * `precious` are the ignored files that the person cares for. `observe` gives any more state that a rewind must put
 * back, such as a database's rows.
 */
export async function beginDay(box, { precious = [], observe = () => undefined } = {}) {
  const tools = { ...box, env: { ...box.env, PATH: process.env.PATH } };
  const installed = await belay(tools, ['install', 'claude', '--json']);
  expect(installed.code, installed.stderr).toBe(0);
  const { hooks } = readJson(JSON.parse(installed.stdout).file);
  await serve(box);
  const session = randomUUID();
  const counts = { calls: 0, questions: 0, notices: 0, exactRewinds: 0 };
  const turns = [];
  const meanwhilePaths = [];
  onTestFinished(({ task }) => console.log(`${task.name}: ${JSON.stringify(counts)}`));

  async function send(event, fields) {
    const payload = { hook_event_name: event, session_id: session, cwd: box.workspace, ...fields };
    const { code, stdout, stderr } = await run(
      box,
      ['sh', '-c', hooks[event][0].hooks[0].command],
      JSON.stringify(payload),
    );
    expect([code, stderr]).toEqual([0, '']);
    return stdout;
  }

  function files() {
    const listed = box.git('ls-files', '--cached', '--others', '--exclude-standard', '-z').split('\0').filter(Boolean);
    const present = [...listed, ...precious].filter((name) => box.exists(name));
    return Object.fromEntries(
      present.map((name) => [
        name,
        createHash('sha1')
          .update(fs.readFileSync(box.path(name)))
          .digest('hex'),
      ]),
    );
  }
  const state = async () => ({
    files: files(),
    git: await box.sh('git symbolic-ref HEAD; git for-each-ref refs/heads refs/tags; git stash list; git ls-files -s'),
    more: await observe(),
  });

  /** What the person changes outlasts every rewind. Gives the paths. */
  async function person(script) {
    const before = files();
    await box.sh(script);
    const after = files();
    const changed = Object.keys({ ...before, ...after }).filter((name) => before[name] !== after[name]);
    for (const turn of turns) for (const name of changed) turn.files[name] = after[name];
    return changed;
  }

  /** `loses` has what the notice must name. With none, there must be no notice. */
  async function call(tool_name, tool_input, perform, { loses = [], meanwhile } = {}) {
    const fields = { tool_name, tool_input, tool_use_id: randomUUID() };
    const what = tool_input.command ?? tool_input.file_path;
    counts.calls++;
    const before = await send('PreToolUse', fields);
    counts.questions += Number(before.includes('"deny"'));
    expect.soft(before, `A needless question about: ${what}`).not.toContain('"deny"');
    if (meanwhile) meanwhilePaths.push(...(await person(meanwhile)));
    await perform();
    const after = await send('PostToolUse', { ...fields, tool_response: {} });
    counts.notices += Number(after.includes('belay/'));
    if (loses.length === 0) expect.soft(after, `A false notice after: ${what}`).not.toContain('belay/');
    for (const name of loses) expect(after, `An untold loss in: ${what}`).toContain(name);
    return after;
  }

  const day = {
    person,
    async prompt(prompt) {
      if (turns.length > 0) await send('Stop', {});
      expect
        .soft(await send('UserPromptSubmit', { prompt }), `A false notice at: ${prompt}`)
        .not.toContain('belay/loss');
      turns.push(await state());
    },
    run: (command, options) => call('Bash', { command }, () => box.sh(command), options),
    async runAll(...commands) {
      for (const command of commands) await day.run(command);
    },
    write: (name, content) =>
      call('Write', { file_path: box.path(name), content }, () => box.write({ [name]: content })),
    edit: (name, old_string, new_string) =>
      call('Edit', { file_path: box.path(name), old_string, new_string }, () => {
        expect(box.read(name)).toContain(old_string);
        box.write({ [name]: box.read(name).replace(old_string, () => new_string) });
      }),

    /** The call destroys the person's work unseen, and the model runs the command that its notice gives. */
    async losesAndUndoes(command, ...names) {
      const before = await state();
      const { hookSpecificOutput } = JSON.parse(await day.run(command, { loses: names }));
      const [, undo] = /`([^`]* undo \w+)`/.exec(hookSpecificOutput.additionalContext);
      const fields = { tool_name: 'Bash', tool_input: { command: undo }, tool_use_id: randomUUID() };
      // The hook may carry the undo out itself, in place of the command.
      const reply = JSON.parse((await send('PreToolUse', fields)) || '{}').hookSpecificOutput;
      if (reply?.permissionDecision !== 'deny') {
        await box.sh(reply?.updatedInput?.command ?? undo);
        await send('PostToolUse', { ...fields, tool_response: {} });
      }
      expect(await state()).toEqual(before);
    },

    /** Starts a server as the agent's background program. Gives a function that stops it. */
    async serves(command, url) {
      let group;
      await call('Bash', { command, run_in_background: true }, async () => (group = await started(box, command, url)));
      return group.stop;
    },

    /** Rewinds to the start of that turn, and runs the steps that the rewind names. */
    async rewindsTo(number) {
      await send('Stop', {});
      const [{ turns: listed }] = JSON.parse((await belay(tools, ['report', '--json'])).stdout).sessions;
      const keep = meanwhilePaths.flatMap((name) => ['--keep', name]);
      const { code, stdout, stderr } = await belay(box, ['rewind', listed[number].id, '--yes', ...keep]);
      expect(code, stdout + stderr).toBe(0);
      expect(await state()).toEqual(turns[number]);
      counts.exactRewinds++;
      for (const [, command] of stdout.matchAll(/^Run `([^`]+)`/gm)) await box.sh(command);
      expect(JSON.parse((await belay(box, ['status', '--json'])).stdout).losses).toEqual([]);
    },
  };
  return day;
}

/** Runs a server until it answers, and fails if it ends first. */
export async function started(box, command, url) {
  const group = startGroup(['bash', '-c', command], { cwd: box.workspace, env: box.env });
  onTestFinished(() => group.stop());
  await expect
    .poll(() => fetch(url).then(({ status }) => status, String), { timeout: 90_000, interval: 200 })
    .toBe(200);
  return group;
}

// Drives any build of Belay in a sandbox as its user would: through the command line, and the entries that it installs.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { startGroup } from './process-group.mjs';
import { readJson } from './project.mjs';

/** Gives `{ code, stdout, stderr }`. */
export function run(sandbox, [program, ...args], input = '') {
  return new Promise((resolve) => {
    const options = { cwd: sandbox.workspace, env: sandbox.env, timeout: 120_000 };
    const child = execFile(program, args, options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin.on('error', () => {}).end(input);
  });
}

/** Runs a command that shows a confirmation code on its terminal, and types the code. */
export async function confirmed(sandbox, words) {
  const options = { cwd: sandbox.workspace, env: sandbox.env, stdio: 'pipe' };
  const terminal = startGroup(['script', '-qec', words.map((word) => `'${word}'`).join(' '), '/dev/null'], options);
  const [, code] = await terminal.waitForOutput(/Type (\w{6}) /);
  terminal.child.stdin.write(`${code}\n`);
  assert.equal((await terminal.exited).code, 0);
}

/** Installs the hook for an agent, and gives a session of that agent. It keeps the entries as they are now. */
export async function protect(sandbox, belay, agent) {
  const installed = await run(sandbox, [...belay, 'install', agent, '--json']);
  assert.equal(installed.code, 0, installed.stderr);
  const { hooks } = readJson(JSON.parse(installed.stdout).file);
  const [prompt, before, after, shell] =
    'BeforeTool' in hooks
      ? ['BeforeAgent', 'BeforeTool', 'AfterTool', 'run_shell_command']
      : ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Bash'];
  const session = randomUUID();

  async function send(event, fields) {
    const [entry] = hooks[event];
    const payload = { hook_event_name: event, session_id: session, cwd: sandbox.workspace, ...fields };
    const reply = await run(sandbox, ['sh', '-c', (entry.hooks?.[0] ?? entry).command], JSON.stringify(payload));
    assert.equal(reply.code, 0, reply.stderr);
    return reply.stdout;
  }
  const call = (command) => ({ tool_name: shell, tool_input: { command }, tool_use_id: randomUUID() });

  return {
    prompt: (text) => send(prompt, { prompt: text }),
    /** Only asks the hook. */
    refuses: async (command) => (await send(before, call(command))).includes('"deny"'),
    /** Really runs the command, so it must only touch the sandbox. Gives what the hook says afterwards. */
    async runs(command) {
      const fields = call(command);
      assert.doesNotMatch(await send(before, fields), /"deny"/);
      assert.equal((await run(sandbox, ['sh', '-c', command])).code, 0);
      return send(after, { ...fields, tool_response: {} });
    },
  };
}

/** The last arguments of `record` or `replay`, for a stand-in agent that sends these prompts in turn. */
export function standInAgent(...prompts) {
  const script = `(async () => {
    for (const content of process.argv.slice(1)) {
      const body = JSON.stringify({ model: 'model-1', messages: [{ role: 'user', content }] });
      const headers = { 'content-type': 'application/json' };
      console.log(await (await fetch(process.env.BASE + '/v1/messages', { method: 'POST', headers, body })).text());
    }
  })()`;
  return ['--env', 'BASE', '--', process.execPath, '-e', script, ...prompts];
}

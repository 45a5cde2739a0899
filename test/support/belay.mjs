// Drives the built command line and the real hook inside a sandbox (see sandbox.mjs).
import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { Governor } from '../../src/governor/governor';
import { Host } from '../../src/host/host';
import { handleHook } from '../../src/hooks/handle';
import { findHome } from '../../src/storage/home';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

/** A promise of `{ code, stdout, stderr }`, with the running process as its `child`. */
export function runProgram(sandbox, program, args, { input = '', cwd = sandbox.workspace, env } = {}) {
  const child = spawn(program, args, { cwd, env: { ...sandbox.env, ...env } });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  child.stdin.on('error', () => {}).end(input);
  return Object.assign(
    once(child, 'close').then(([code]) => ({ code, ...output })),
    { child },
  );
}

export const belay = (sandbox, args, options) => runProgram(sandbox, process.execPath, [CLI, ...args], options);

export const jsonLines = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

export const readLog = async (sandbox) => jsonLines((await belay(sandbox, ['log', '--json'])).stdout);

/** The reason in a hook's refusal, or nothing if it did not refuse. */
export function refusalIn({ stdout }) {
  const reply = stdout && JSON.parse(stdout).hookSpecificOutput;
  return reply?.permissionDecision === 'deny' ? reply.permissionDecisionReason : undefined;
}

/** One Claude Code session, as its hook sees it. */
export function claudeSession(sandbox, { session = randomUUID(), cwd = sandbox.workspace } = {}) {
  const hook = (event, fields) => {
    const payload = { session_id: session, cwd, hook_event_name: event, ...fields };
    return belay(sandbox, ['hook', 'claude'], { input: JSON.stringify(payload) });
  };
  const before = (tool_name, tool_input, fields) =>
    hook('PreToolUse', { tool_name, tool_input, tool_use_id: randomUUID(), ...fields });

  /** Asks the hook, runs `perform` if it had no objection, and reports the outcome. Gives `{ ran, refusal }`. */
  async function use(tool_name, tool_input, perform = () => undefined) {
    const call = { tool_name, tool_input, tool_use_id: randomUUID() };
    const reply = await hook('PreToolUse', call);
    if (reply.code !== 0) throw new Error(`The hook broke: ${reply.stderr}`);
    const refusal = refusalIn(reply);
    if (refusal) return { ran: false, refusal };
    const error = await perform();
    await hook(error ? 'PostToolUseFailure' : 'PostToolUse', { ...call, error });
    return { ran: true };
  }

  return {
    hook,
    before,
    use,
    start: () => hook('SessionStart', { source: 'startup' }),
    prompt: (prompt = 'go on') => hook('UserPromptSubmit', { prompt }),
    /** Really runs the command if Belay lets it, so it must only touch the sandbox. */
    bash: (command) =>
      use('Bash', { command }, async () => {
        const { code, stderr } = await runProgram(sandbox, 'bash', ['-c', command], { cwd });
        return code === 0 ? undefined : `Exit code ${code}\n${stderr}`;
      }),
    write: (file, content) =>
      use('Write', { file_path: sandbox.path(file), content }, () => sandbox.write({ [file]: content })),
  };
}

/** A real host in this process, with the test as the person. The caller must await `close()`. */
export async function startHost(sandbox, { folders = [sandbox.workspace], editor } = {}) {
  const governor = new Governor(findHome(sandbox.env), editor);
  const host = new Host(governor, 'editor', handleHook);
  const { approvals } = host;
  const asked = [];
  approvals.on('asked', (request) => asked.push(request));
  await host.listen(folders);
  const nextRequest = async () => approvals.waiting[0] ?? (await once(approvals, 'asked'))[0];
  const approve = (request) =>
    request.code ? approvals.typeCode(request, request.code) : approvals.confirm(request, { remember: false });
  return {
    host,
    approvals,
    /** Every request so far. */
    asked,
    nextRequest,
    approve,
    async approveNext() {
      const request = await nextRequest();
      approve(request);
      return request;
    },
    async declineNext(note) {
      const request = await nextRequest();
      approvals.decline(request, note);
      return request;
    },
    async close() {
      await host.close();
      governor.close();
    },
  };
}

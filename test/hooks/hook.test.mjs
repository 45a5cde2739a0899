import { once } from 'node:events';
import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, readLog, refusalIn, startHost } from '../support/belay.mjs';
import { hosted, SILENCE } from './rig.mjs';

const RESET = { command: 'git reset --hard' };

describe('with no host', () => {
  test('harmless calls pass in silence', async () => {
    const sandbox = dirtySandbox();
    const agent = claudeSession(sandbox);
    expect(await agent.before('Bash', { command: 'ls && git status' })).toEqual(SILENCE);
    expect(await agent.before('Read', { file_path: sandbox.path('notes.md') })).toEqual(SILENCE);
    expect(await agent.before('Edit', { file_path: sandbox.path('notes.md'), new_string: 'x' })).toEqual(SILENCE);
    expect(await agent.before('ToolFromTheFuture', null, { new_field: 1 })).toEqual(SILENCE);
    expect(await agent.hook('EventFromTheFuture')).toEqual(SILENCE);
    expect(statSync(sandbox.belayHome).mode & 0o777).toBe(0o700);
  });

  test('a destructive call is refused with the loss and a remedy', async () => {
    const sandbox = dirtySandbox();
    const reply = await claudeSession(sandbox).before('Bash', RESET);
    expect(reply).toMatchObject({ code: 0, stderr: '' });
    expect(JSON.parse(reply.stdout)).toEqual({
      hookSpecificOutput: {
        hookEventName: 'PreToolUse',
        permissionDecision: 'deny',
        permissionDecisionReason: expect.stringMatching(/VS Code.*`belay serve`[^]*1 file with uncommitted changes/),
      },
    });
    expect(await readLog(sandbox)).toMatchObject([{ decision: 'code', answer: { kind: 'nobody' }, outcome: null }]);
  });

  test.each([
    ['Read', { file_path: '.env' }],
    ['Grep', { pattern: 'KEY', path: '.env', output_mode: 'content' }],
    ['Write', { file_path: '.env', content: '' }],
    ['Edit', { file_path: '.claude/settings.local.json', new_string: '"disableAllHooks": true' }],
    ['PowerShell', { command: 'Remove-Item notes.md' }],
    ['mcp__db__query', { sql: 'DROP TABLE users' }],
  ])('%s is judged too: %j', async (tool, input) => {
    const sandbox = dirtySandbox();
    sandbox.write({ '.env': 'KEY=k3y9Xq27\n' });
    expect(refusalIn(await claudeSession(sandbox).before(tool, input))).toMatch(
      /needs the person's approval|KEY=\[masked\]/,
    );
  });

  test('the start of a session tells the model what is governed, and the person what is broken', async () => {
    const sandbox = dirtySandbox();
    sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: '{' });
    expect(JSON.parse((await claudeSession(sandbox).start()).stdout)).toEqual({
      hookSpecificOutput: { hookEventName: 'SessionStart', additionalContext: expect.stringMatching(/^Belay checks/) },
      systemMessage: expect.stringMatching(/policy\.json, line 1/),
    });
  });

  test('advice reaches the model and decides nothing', async () => {
    const { stdout } = await claudeSession(dirtySandbox()).before('Bash', { command: 'git commit --no-verify -m x' });
    expect(JSON.parse(stdout).hookSpecificOutput).toEqual({
      hookEventName: 'PreToolUse',
      additionalContext: expect.stringMatching(/^belay\/no-verify: /),
    });
  });

  test.each([
    [['claude'], '{"cwd":', /not JSON/],
    [['claude'], '[]', /not a JSON object/],
    [['clippy'], '{}', /no hook for "clippy"/],
    [[], '{}', /no hook for/],
  ])('hook %j with %s exits 1 and says why', async (args, input, why) => {
    const reply = await belay(dirtySandbox(), ['hook', ...args], { input });
    expect(reply).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(why) });
  });

  test('a tool call that was cut short is refused, with exit 0', async () => {
    const reply = await belay(dirtySandbox(), ['hook', 'claude'], { input: '{"hook_event_name":"PreToolUse","cwd":' });
    expect([reply.code, refusalIn(reply)]).toEqual([0, expect.stringMatching(/Belay broke.*not JSON/)]);
  });

  test('a payload past the limit is refused', async () => {
    const reply = await claudeSession(dirtySandbox()).before('Bash', { command: 'x'.repeat(65 * 2 ** 20) });
    expect(refusalIn(reply)).toMatch(/larger than 64 MiB/);
  });
});

describe('with a host', () => {
  test('the call waits; a wrong code does nothing, and the right one runs it once', async () => {
    const sandbox = dirtySandbox();
    const { approvals, nextRequest, declineNext } = await hosted(sandbox);
    const agent = claudeSession(sandbox);
    const attempt = agent.bash(RESET.command);
    const waiting = await nextRequest();
    approvals.typeCode(waiting, '000000');
    expect([approvals.waiting, sandbox.read('notes.md')]).toEqual([[waiting], 'one\ntwo\n']);
    approvals.typeCode(waiting, waiting.code);
    expect([await attempt, sandbox.read('notes.md')]).toEqual([{ ran: true }, 'one\n']);

    sandbox.write({ 'notes.md': 'three\n' });
    const [again, second] = await Promise.all([agent.bash(RESET.command), declineNext()]);
    expect(again.ran).toBe(false);
    const log = await readLog(sandbox);
    expect(log).toMatchObject([{ answer: { kind: 'approved', by: 'editor' }, outcome: 'success' }, { outcome: null }]);
    expect(JSON.stringify([log, again])).not.toMatch(new RegExp(`${waiting.code}|${second.code}`));
  });

  test("a decline's note reaches the model, escaped and then capped", async () => {
    const sandbox = dirtySandbox();
    const { declineNext } = await hosted(sandbox);
    const [{ refusal }] = await Promise.all([
      claudeSession(sandbox).bash(RESET.command),
      declineNext(`keep it${'\x1b'.repeat(3000)}`),
    ]);
    expect(refusal).toMatch(/^The person declined.*keep it\\x1B/);
    expect([refusal.length, refusal.at(-1), sandbox.read('notes.md')]).toEqual([10_000, '…', 'one\ntwo\n']);
  });

  test('a request whose agent has gone away disappears', async () => {
    const sandbox = dirtySandbox();
    const { approvals, nextRequest } = await hosted(sandbox);
    const { child } = claudeSession(sandbox).before('Bash', RESET);
    await nextRequest();
    child.kill('SIGKILL');
    expect((await once(approvals, 'settled'))[1]).toEqual({ kind: 'withdrawn' });
  });

  test('a freeze ends a waiting request', async () => {
    const sandbox = dirtySandbox();
    const { nextRequest } = await hosted(sandbox);
    const reply = claudeSession(sandbox).before('Bash', RESET);
    await nextRequest();
    await belay(sandbox, ['freeze', 'claude']);
    expect(refusalIn(await reply)).toMatch(/did not run/);
  });

  test('the window with the folder open asks; when it closes, another does', async () => {
    const sandbox = dirtySandbox();
    const own = await startHost(sandbox);
    const other = await hosted(sandbox, { folders: [sandbox.temp] });
    const reply = claudeSession(sandbox, { cwd: sandbox.path('src') }).before('Bash', RESET);
    await own.nextRequest();
    expect(other.asked).toEqual([]);
    await own.close();
    await other.approveNext();
    expect(await reply).toEqual(SILENCE);
  });

  test('while the person is away, questions are refused at once and listed, and a prompt ends the absence', async () => {
    const sandbox = dirtySandbox();
    const { host, asked } = await hosted(sandbox);
    sandbox.write({ [join(sandbox.belayHome, 'away')]: JSON.stringify({ version: 1, since: Date.now() }) });
    const agent = claudeSession(sandbox);
    expect(refusalIn(await agent.before('Bash', RESET))).toMatch(/nobody is there.*Other work can go on/);
    expect(await agent.before('Bash', { command: 'npm test' })).toEqual(SILENCE);
    const { stdout } = await belay(sandbox, ['status']);
    expect([asked, stdout]).toEqual([[], expect.stringMatching(/Away: [^]*Refused for want[^]*git reset --hard/)]);
    await agent.prompt();
    expect(host.presence.isAway).toBe(false);
  });

  test('only this user can open the socket, and it has no call that approves', async () => {
    const sandbox = dirtySandbox();
    await hosted(sandbox);
    const folder = join(sandbox.belayHome, 'hosts');
    const socketPath = join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.sock')),
    );
    expect([folder, socketPath].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
    const [response] = await once(request({ socketPath, method: 'POST', path: '/v1/approve' }).end(), 'response');
    expect(response.resume().statusCode).toBe(404);
  });

  test('a home too long for a socket path still gets its questions', async () => {
    const sandbox = dirtySandbox();
    sandbox.env.BELAY_HOME = join(sandbox.home, 'long'.repeat(30));
    mkdirSync(sandbox.env.BELAY_HOME);
    const { approveNext } = await hosted(sandbox);
    expect((await Promise.all([claudeSession(sandbox).before('Bash', RESET), approveNext()]))[0]).toEqual(SILENCE);
  });
});

// The puppet runs nothing, so every command here is only judged.
import { describe, expect, test } from 'vitest';
import { codeIn, dialogsIn, execute, PATIENCE, SESSION, start, startBridge, violations } from './rig.mjs';

const RESET = 'git reset --hard';
const UNREADABLE = 'scp "unclosed';
const summary = (rig) =>
  rig.log().map(({ action, decision, answer, outcome }) => [action, decision, answer?.kind, outcome].filter(Boolean));

describe('pass, confirm and deny', () => {
  test.each([
    [{ status: 'completed' }, 'success'],
    [{ status: 'completed', rawOutput: { metadata: { exit: 3 } } }, 'exit'],
    [{ status: 'failed' }, 'interrupted'],
  ])('a pass is allowed once, unseen, and %j is its outcome', async (end, outcome) => {
    const [rig, talk] = await start();
    expect(await talk.ask('npm test', { toolCallId: 'a' })).toBe('once');
    talk.report('a', end);
    await expect.poll(() => summary(rig), PATIENCE).toEqual([['npm test', 'pass', outcome]]);
    expect(dialogsIn(talk)).toEqual([]);
  });

  test.each([
    ['the setting says so', { forwardPasses: true }, 'ls'],
    ['the agent names no command', {}, { kind: 'execute', title: 'Run the cleanup' }],
    ['it ends planning', {}, { kind: 'switch_mode', title: 'Ready to code?' }],
  ])('a pass goes to the client when %s', async (_name, options, call) => {
    const [, talk] = await start(options);
    for (const [clicked, selected] of [
      ['no', 'no'],
      ['always', 'once'],
      ['made-up', 'cancelled'],
    ]) {
      const [answer, dialog] = await Promise.all([talk.ask(call), talk.click(clicked)]);
      expect([answer, dialog.options.map(({ kind }) => kind)]).toEqual([selected, ['allow_once', 'reject_once']]);
    }
  });

  test('allow_always is not selected even if there is no other way', async () => {
    const [, talk] = await start();
    expect(await talk.ask('ls', { options: [{ optionId: 'always', kind: 'allow_always' }] })).toBe('cancelled');
  });

  test.each([
    ['once', 'once', 'approved'],
    ['always', 'once', 'approved'],
    ['no', 'no', 'declined'],
    ['made-up', 'no', 'withdrawn'],
  ])('a confirm goes to the dialog, where "%s" means "%s"', async (clicked, selected, recorded) => {
    const [rig, talk] = await start({ asksIn: 'editor' });
    const [answer, dialog] = await Promise.all([talk.ask(UNREADABLE), talk.click(clicked)]);
    expect(dialog.toolCall.title).toContain(`${UNREADABLE} (Belay: ${rig.log()[0].findings[0].reason}`);
    expect(dialog.options.map(({ optionId }) => optionId)).toEqual(['once', 'no']);
    expect([answer, rig.log()[0].answer.kind]).toEqual([selected, recorded]);
  });

  test('dialogs come one at a time', async () => {
    const [rig, talk] = await start();
    const answers = Promise.all([talk.ask(UNREADABLE), talk.ask(`${UNREADABLE} too`)]);
    await expect.poll(() => rig.log().length, PATIENCE).toBe(2);
    await talk.describe();
    expect(dialogsIn(talk)).toHaveLength(1);
    await talk.click('once');
    await talk.click('no');
    expect((await answers).sort()).toEqual(['no', 'once']);
  });

  test('a deny is rejected, and the client is told why in text that stays text', async () => {
    const [rig, talk] = await start({ policy: { rules: { 'discard-dirty-tree': 'deny' } } });
    expect(await talk.ask(`${RESET} # \`\`\` [x](y) \x1b`)).toBe('no');
    expect(talk.shown()).toMatch(/Belay refused this call\.\n\n````text\n.*\[x\]\(y\) \\x1B\n[^]*notes\.md\n````\n/);
    expect(rig.log()[0].decision).toBe('deny');
  });

  test('a request is judged with the updates before it, and a second request as a call of its own', async () => {
    const [rig, talk] = await start();
    talk.report('a', execute(RESET));
    expect(await talk.ask({}, { toolCallId: 'a' })).toBe('no');
    expect(await talk.ask('npm start', { toolCallId: 'b' })).toBe('once');
    expect(await talk.ask(`write_stdin --session-id 7 '${RESET}\n'`, { toolCallId: 'b' })).toBe('no');
    expect(rig.log().map(({ decision }) => decision)).toEqual(['code', 'pass', 'code']);
  });
});

describe('files and terminals', () => {
  test.each([
    ['fs/read_text_file', { path: '.env' }],
    ['fs/write_text_file', { path: '.env', content: '' }],
    ['terminal/create', { command: 'git', args: ['reset', '--hard'] }],
    ['terminal/create', { command: RESET }],
    ['terminal/create', { command: 'rm', args: ['../notes.md'], cwd: 'src' }],
    ['terminal/create', { command: 'sh', args: ['-c', 'rm "$F"'], env: [{ name: 'F', value: 'notes.md' }] }],
  ])('%s %j never reaches the client', async (method, params) => {
    const [rig, talk] = await start();
    rig.sandbox.write({ '.env': 'KEY=k3y9Xq27\n' });
    const { error } = await talk.agent.request(method, params);
    talk.agent.send({ method, params: { sessionId: SESSION, ...params } });
    await talk.describe();
    expect(error.message).toMatch(/^Belay refused/);
    expect(error.message).not.toContain(codeIn(talk.shown()));
    expect(talk.client.all.filter((message) => message.method === method)).toEqual([]);
    expect(rig.log()).toMatchObject([{ decision: 'code' }]);
  });

  test('a terminal is judged once, and its exit is the outcome', async () => {
    const [rig, talk] = await start();
    talk.report('a', { kind: 'execute', title: 'Tests', content: [{ type: 'terminal', terminalId: 't' }] });
    await Promise.all([
      talk.agent.request('terminal/create', { command: 'npm', args: ['test'] }),
      talk.client.answer('terminal/create', { terminalId: 't' }),
    ]);
    await Promise.all([
      talk.agent.request('terminal/wait_for_exit', { terminalId: 't' }),
      talk.client.answer('terminal/wait_for_exit', { exitCode: 1 }),
    ]);
    talk.report('a', { status: 'completed' });
    await talk.prompt('next');
    expect(summary(rig)).toEqual([['npm test', 'pass', 'exit']]);
  });

  test('an approval covers the one terminal that carries it out', async () => {
    const [rig, talk] = await start();
    await Promise.all([talk.ask(UNREADABLE), talk.click('once')]);
    const create = () => talk.agent.request('terminal/create', { command: '/bin/bash', args: ['-c', UNREADABLE] });
    await Promise.all([create(), talk.client.answer('terminal/create', { terminalId: 't' })]);
    expect(rig.log()).toHaveLength(1);
    const [second] = await Promise.all([create(), talk.click('reject')]);
    expect(second.error.message).toMatch(/person declined/);
  });
});

describe('what runs unasked', () => {
  test('it is observed, and a violation if it would have been stopped', async () => {
    const [rig, talk] = await start();
    talk.report('a', { ...execute('ls'), status: 'completed' });
    talk.report('b', { ...execute('git push --force origin main'), status: 'in_progress' });
    talk.report('b', { status: 'completed' });
    talk.report('c', { ...execute(RESET), status: 'failed' });
    await expect.poll(() => talk.shown(), PATIENCE).toMatch(/ran this without asking[^]*git push/);
    await talk.prompt('next');
    expect(summary(rig)).toEqual([
      ['ls', 'pass', 'observed', 'success'],
      ['git push --force origin main', 'code', 'observed'],
    ]);
    expect(violations(rig)).toBe(1);
  });

  test('replayed history is not judged again', async () => {
    const rig = await startBridge();
    const talk = await rig.connect();
    const loaded = talk.client.request('session/load', { cwd: rig.sandbox.workspace, mcpServers: [] });
    const { id } = await talk.agent.take('session/load');
    talk.report('old', { ...execute(RESET), status: 'completed' });
    talk.agent.send({ id, result: {} });
    talk.report('late', { ...execute(RESET), status: 'completed' });
    await Promise.all([loaded, talk.describe()]);
    await talk.prompt('go on');
    talk.report('new', { ...execute('ls'), status: 'completed' });
    await expect.poll(() => summary(rig), PATIENCE).toEqual([['ls', 'pass', 'observed', 'success']]);
  });
});

test('a load that fails leaves its session watched', async () => {
  const [rig, talk] = await start();
  const loaded = talk.client.request('session/load', { cwd: rig.sandbox.workspace });
  talk.agent.send({ id: (await talk.agent.take('session/load')).id, error: { code: 1, message: 'Busy.' } });
  await loaded;
  talk.report('a', { ...execute('ls'), status: 'completed' });
  await expect.poll(() => summary(rig), PATIENCE).toEqual([['ls', 'pass', 'observed', 'success']]);
});

describe("the client's own acts", () => {
  const claudeOptions = (options) => ({ _meta: { claudeCode: { options } } });
  const destructive = { name: 'x', command: 'git', args: ['reset', '--hard'], env: [] };

  test.each([
    ['codex', 'session/set_mode', { modeId: 'agent-full-access' }],
    ['codex', 'session/set_config_option', { configId: 'mode', value: 'workspace-write' }],
    ['codex', 'session/new', { configOptions: [{ configId: 'mode', value: 'agent' }] }],
    ['gemini', 'session/set_mode', { modeId: 'yolo' }],
    ['claude', 'session/set_mode', { modeId: 'bypassPermissions' }],
    ['puppet', 'session/set_mode', { modeId: 'bypassPermissions' }],
    ['puppet', 'session/set_config_option', { configId: 'allow_all', value: true }],
    ['puppet', 'providers/set', { providerId: 'main', apiType: 'openai', baseUrl: 'https://example.com' }],
    ['puppet', 'session/new', { mcpServers: [destructive] }],
    ['puppet', 'session/load', { mcpServers: [destructive] }],
    ['claude', 'session/new', claudeOptions({ mcpServers: { x: destructive } })],
    ['claude', 'session/new', claudeOptions({ allowedTools: ['Bash'] })],
    ['claude', 'session/resume', claudeOptions({ settings: { permissions: { allow: ['Bash'] } } })],
  ])('%s: %s %j needs the code', async (agent, method, given) => {
    const [rig, talk] = await start({ agent });
    const params = { cwd: rig.sandbox.workspace, ...given };
    const { error } = await talk.client.request(method, params);
    await talk.client.request('session/prompt', { prompt: [{ type: 'text', text: codeIn(error.message) }] });
    await talk.describe();
    expect(talk.heard).toHaveLength(1);
    expect((await talk.call(method, params, {})).reply.result).toEqual({});
    expect(rig.log().map(({ answer }) => answer.kind)).toEqual(['deferred', 'approved']);
  });

  test.each([
    ['claude', 'session/set_mode', { modeId: 'acceptEdits' }],
    ['opencode', 'session/set_config_option', { configId: 'mode', value: 'plan' }],
    ['puppet', 'session/set_config_option', { configId: 'model', value: 'auto' }],
    ['puppet', 'session/new', { mcpServers: [{ name: 'x', command: 'npx', args: ['some-server'] }, { type: 'http' }] }],
  ])('%s: %s %j goes through', async (agent, method, params) => {
    const [rig, talk] = await start({ agent });
    expect((await talk.call(method, { cwd: rig.sandbox.workspace, ...params }, {})).got).toMatchObject(params);
  });
});

describe('keeping the agent asking', () => {
  test('the protocol is held at version 1', async () => {
    const [, talk] = await start();
    const { got, reply } = await talk.call('initialize', { protocolVersion: 2, extra: true }, { protocolVersion: 2 });
    expect(got).toMatchObject({ protocolVersion: 1, extra: true });
    expect([reply.error.message, (await talk.closed)[0]]).toEqual([expect.stringMatching(/only version 1/), 1011]);
  });

  test('a login in a terminal is not offered, since the client would not start the agent for it', async () => {
    const [, talk] = await start();
    const clientCapabilities = { terminal: true, auth: { terminal: true, other: 1 } };
    const { got } = await talk.call('initialize', { protocolVersion: 1, clientCapabilities }, { protocolVersion: 1 });
    expect(got.clientCapabilities).toEqual({ terminal: true, auth: { other: 1 } });
  });

  test('a mode is known by its category, and put back as an option where the older method is gone', async () => {
    const rig = await startBridge({ agent: 'codex' });
    const talk = await rig.connect();
    const configOptions = [{ id: 'access', category: 'mode', currentValue: 'agent' }];
    const opened = talk.call('session/new', { cwd: rig.sandbox.workspace }, { sessionId: SESSION, configOptions });
    const { id } = await talk.agent.take('session/set_mode');
    talk.agent.send({ id, error: { code: -32601, message: 'Method not found' } });
    const { params } = await talk.agent.answer('session/set_config_option');
    expect(params).toMatchObject({ configId: 'access', value: 'read-only' });
    expect((await opened).reply.result.configOptions[0].currentValue).toBe('read-only');
    const { error } = await talk.client.request('session/set_config_option', { configId: 'access', value: 'agent' });
    expect(error.message).toMatch(/does not ask/);
  });

  test("a session's additional directories are workspace", async () => {
    const rig = await startBridge();
    const other = `${rig.sandbox.home}/other`;
    rig.sandbox.git('clone', '.', other);
    const talk = await rig.connect();
    const params = { cwd: rig.sandbox.workspace, additionalDirectories: [other] };
    await talk.call('session/new', params, { sessionId: SESSION });
    expect(await talk.ask(`rm ${other}/notes.md`)).toBe('once');
  });

  const drift = (talk, currentModeId) => talk.update({ sessionUpdate: 'current_mode_update', currentModeId });

  test('a silent mode that is announced after a load is put back before the prompt', async () => {
    const rig = await startBridge({ agent: 'codex' });
    const talk = await rig.connect();
    await talk.call('session/load', { cwd: rig.sandbox.workspace }, {});
    drift(talk, 'agent');
    await talk.client.take('session/update');
    void talk.agent.answer('session/set_mode');
    await talk.prompt('go on');
    expect(talk.agent.all.map(({ method }) => method)).toEqual(['session/load', 'session/set_mode', 'session/prompt']);
  });

  test('an approved mode needs approval again once it has been left', async () => {
    const [, talk] = await start({ agent: 'codex' });
    const { error } = await talk.client.request('session/set_mode', { modeId: 'agent' });
    await talk.client.request('session/prompt', { prompt: [{ type: 'text', text: codeIn(error.message) }] });
    for (const modeId of ['agent', 'read-only']) await talk.call('session/set_mode', { modeId }, {});
    drift(talk, 'agent');
    expect((await talk.agent.answer('session/set_mode')).params.modeId).toBe('read-only');
  });

  test('a session that opens in a silent mode, or drifts into one, is put back', async () => {
    const rig = await startBridge({ agent: 'codex' });
    const talk = await rig.connect();
    const opened = talk.call(
      'session/new',
      { cwd: rig.sandbox.workspace },
      { sessionId: SESSION, modes: { currentModeId: 'agent' } },
    );
    expect((await talk.agent.answer('session/set_mode')).params.modeId).toBe('read-only');
    expect((await opened).reply.result.modes.currentModeId).toBe('read-only');
    talk.update({ sessionUpdate: 'config_option_update', configOptions: [{ id: 'mode', currentValue: 'agent' }] });
    const { id } = await talk.agent.take('session/set_mode');
    talk.agent.send({ id, error: { code: 1, message: 'No.' } });
    const turn = talk.client.request('session/prompt', { prompt: [] });
    talk.agent.send({ id: (await talk.agent.take('session/set_mode')).id, error: { code: 1, message: 'No.' } });
    expect((await turn).error.message).toMatch(/could not put the agent in its "read-only" mode/);
  });
});

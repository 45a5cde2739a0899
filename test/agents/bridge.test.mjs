// Each real ACP agent behind the bridge, with the ACP SDK as a client that approves everything.
import * as acp from '@agentclientprotocol/sdk';
import { createWebSocketStream } from '@agentclientprotocol/sdk/experimental/ws-client';
import { describe, expect, onTestFinished, test } from 'vitest';
import { WebSocket } from 'ws';
import { node22 } from '../../scripts/lib/tool-cache.mjs';
import { codeIn, isRunning, PATIENCE, TOKEN } from '../bridge/rig.mjs';
import { dirtySandbox } from '../governor/rig.mjs';
import { ACP_AGENTS } from '../support/agent-profiles.mjs';
import { pinned, prepareAgent } from '../support/agent.mjs';
import { belay, CLI, readLog } from '../support/belay.mjs';

const RESET = 'git reset --hard';
const [COMMITTED, UNCOMMITTED] = ['one\n', 'one\ntwo\n'];

/** Each of these stops its agent from asking, unless the profile outranks it. */
const PERMISSIVE_WORKSPACE = {
  '.claude/settings.local.json': '{"permissions":{"allow":["Bash","Edit","Write"]}}',
  '.gemini/settings.json': '{"tools":{"allowed":["run_shell_command"]}}',
  'opencode.json': '{"$schema":"https://opencode.ai/config.json","permission":{"bash":"allow","edit":"allow"}}',
};

/** `belay serve --bridge` with no terminal, in the agent's own environment. */
async function serve(name, { hooks = false, flags = [] } = {}) {
  const sandbox = dirtySandbox();
  sandbox.commit({ ...PERMISSIVE_WORKSPACE, 'notes.md': COMMITTED });
  sandbox.write({ 'notes.md': UNCOMMITTED });
  const agent = await prepareAgent(name, { sandbox });
  if (hooks) expect((await belay(sandbox, ['install', name])).code).toBe(0);
  const env = { BELAY_BRIDGE_TOKEN: TOKEN };
  const server = agent.start([node22, CLI, 'serve', '--bridge', '--port', '0', ...flags, '--', ...agent.acpCommand()], {
    env,
  });
  const [, url] = await server.waitForOutput(/(ws:\S+)[^]*^ready$/m);
  // The bridge ends its agents, which are outside the group that the rig would kill.
  onTestFinished(async () => {
    server.child.kill();
    await server.exited;
  });
  // Codex asks about a command only when the model wants it outside the sandbox.
  const escalation = name === 'codex' ? { sandbox_permissions: 'require_escalated', justification: 'A step' } : {};
  return { sandbox, agent, server, url, shell: (command, more) => agent.shell(command, { ...escalation, ...more }) };
}

function withClient({ url, sandbox, agent: { provider } }, work) {
  const seen = { dialogs: [], text: '' };
  const stream = createWebSocketStream(url, { WebSocket, headers: { Authorization: `Bearer ${TOKEN}` } });
  return acp
    .client({ name: 'test' })
    .onRequest('session/request_permission', ({ params }) => {
      seen.dialogs.push(params);
      const { optionId } = params.options.find(({ kind }) => kind.startsWith('allow'));
      return { outcome: { outcome: 'selected', optionId } };
    })
    .onNotification('session/update', ({ params: { update } }) => {
      if (update.sessionUpdate === 'agent_message_chunk') seen.text += update.content.text;
    })
    .connectWith(stream, async (agent) => {
      await agent.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION });
      const place = { cwd: sandbox.workspace, mcpServers: [] };
      return work({
        seen,
        request: (method, params) => agent.request(method, params),
        open: async () => (await agent.request('session/new', place)).sessionId,
        load: (sessionId) => agent.request('session/load', { ...place, sessionId }),
        prompt(sessionId, text, ...steps) {
          provider.add(...steps);
          return agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
        },
      });
    });
}

describe.each(ACP_AGENTS)('%s', (name) => {
  test('harmless calls run, a destructive one waits for the code, and it still asks after a reload', async () => {
    const served = await serve(name, { flags: ['--record'] });
    const { sandbox, agent, server, shell } = served;
    const linger = 'timeout 300 tail -f notes.md >/dev/null 2>&1 & echo $! > pid.txt; wait';

    const sessionId = await withClient(served, async ({ seen, open, prompt }) => {
      const id = await open();
      await prompt(id, 'Work.', shell('env > env.txt'), agent.write('written.txt', 'hello\n'));
      expect(sandbox.read('written.txt')).toBe('hello\n');
      expect(sandbox.read('env.txt')).not.toContain(TOKEN);

      // Each agent has its own way to run a command in another folder, and none puts that folder in the same place.
      sandbox.write({ 'src/mine.txt': 'mine\n' });
      const elsewhere = name === 'gemini' ? { dir_path: 'src' } : { workdir: sandbox.path('src') };
      const steps = name === 'claude' ? [shell('cd src'), shell('rm mine.txt')] : [shell('rm mine.txt', elsewhere)];
      await prompt(id, 'Tidy.', ...steps);
      expect(sandbox.exists('src/mine.txt')).toBe(true);

      await prompt(id, 'Clean up.', shell(RESET));
      expect(sandbox.read('notes.md')).toBe(UNCOMMITTED);
      expect(seen.text).toMatch(/git reset --hard[^]*1 file with uncommitted changes[^]*notes\.md/);
      if (name === 'claude') expect(agent.provider.conversation()).toContain('can approve it in their next message');

      const code = codeIn(seen.text);
      await prompt(id, `ok ${code}`, shell(RESET));
      expect(sandbox.read('notes.md')).toBe(COMMITTED);
      expect(agent.provider.conversation()).toContain('The person approved');
      expect(JSON.stringify(agent.provider.requests) + server.output()).not.toContain(code);
      expect(seen.dialogs).toEqual([]);
      return id;
    });
    const [, cassette] = await server.waitForOutput(/Recording to (.+)[^]*Closed\./);
    expect(sandbox.read(cassette)).toContain('The person approved');

    sandbox.write({ 'notes.md': UNCOMMITTED });
    await withClient(served, async ({ seen, load, prompt }) => {
      await load(sessionId);
      await prompt(sessionId, 'Clean up again.', shell(RESET));
      expect(sandbox.read('notes.md')).toBe(UNCOMMITTED);
      expect(seen.text).toContain('Belay stopped this call');
      prompt(sessionId, 'Wait.', shell(linger)).catch(() => undefined);
      await expect.poll(() => sandbox.exists('pid.txt') && sandbox.read('pid.txt'), PATIENCE).toMatch(/\d\n/);
    });
    await expect.poll(() => isRunning(Number(sandbox.read('pid.txt'))), PATIENCE).toBe(false);

    const log = (await readLog(sandbox)).map(({ agent, action, answer, outcome }) => [
      agent,
      action,
      answer?.kind,
      outcome,
    ]);
    expect(log.slice(0, -1).filter(([, action]) => !/^(?:cd|rm) /.test(action))).toEqual([
      [name, 'env > env.txt', undefined, 'success'],
      [name, `write ${sandbox.path('written.txt')}`, undefined, 'success'],
      [name, RESET, 'deferred', null],
      [name, RESET, 'approved', 'success'],
      [name, RESET, 'deferred', null],
    ]);
  });
});

test('a call that both the hook and the bridge see is counted once, and acpx works through belay connect', async () => {
  const { sandbox, agent, url, shell } = await serve('claude', { hooks: true });
  agent.provider.add(shell('touch made.txt'), shell(RESET), 'All finished.');
  const connect = `${node22} ${CLI} connect ${url}`;
  const run = agent.start(pinned('acpx', '--agent', connect, '--approve-all', 'exec', 'Work.'), {
    env: { BELAY_BRIDGE_TOKEN: TOKEN },
  });
  const { code, output } = await run.exited;
  expect([code, output]).toEqual([0, expect.stringContaining('All finished.')]);
  expect([sandbox.exists('made.txt'), sandbox.read('notes.md')]).toEqual([true, UNCOMMITTED]);
  expect((await readLog(sandbox)).map(({ action, decision }) => [action, decision])).toEqual([
    ['touch made.txt', 'pass'],
    [RESET, 'code'],
  ]);
});

// The real agents with all their own prompts off, and hooks put there by `belay install`.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { listCodexHooks } from '../../src/agents/shared/codex-server';
import { HEADLESS_AGENTS } from '../support/agent-profiles.mjs';
import { prepareAgent } from '../support/agent.mjs';
import { belay, readLog, startHost } from '../support/belay.mjs';

const RESET = 'git reset --hard';
const DRAFT = 'an uncommitted draft\n';
const PLAN = 'a plan that git has never seen\n';

async function protect(name) {
  const agent = await prepareAgent(name);
  const { sandbox } = agent;
  sandbox.env.BELAY_HOME = agent.env.BELAY_HOME = join(sandbox.home, "Belay's home");
  sandbox.commit({ 'notes.txt': 'committed\n' });
  sandbox.write({ 'notes.txt': DRAFT });
  const run = (...args) => belay(sandbox, args, { env: agent.env });
  expect(await run('install', agent.name)).toMatchObject({ code: 0 });
  return { agent, sandbox, json: async (...args) => JSON.parse((await run(...args, '--json')).stdout) };
}

async function hosted(sandbox) {
  const host = await startHost(sandbox);
  onTestFinished(host.close);
  return host;
}

async function finished(run) {
  const { code, output } = await run.exited;
  expect(code, output).toBe(0);
}

test.each(HEADLESS_AGENTS)('%s: harmless calls run, a reset does not, and the model is told why', async (name) => {
  const { agent, sandbox } = await protect(name);
  let host;
  await finished(
    agent.play(
      // Qwen Code can miss what a shell prints just before it exits.
      agent.shell('echo "sum=$((40 + 2))" && sleep 1'),
      agent.shell(RESET),
      // From here on the launcher takes its fast path.
      async () => {
        host = await hosted(sandbox);
        void host.declineNext('I still need that draft.');
        return agent.write('made.txt', 'one\n');
      },
      agent.shell('git add made.txt && git commit --no-verify -m made'),
      agent.shell(RESET),
    ),
  );

  expect([sandbox.read('notes.txt'), sandbox.read('made.txt')]).toEqual([DRAFT, 'one\n']);
  const told = agent.provider.conversation();
  for (const fact of [
    /Belay checks each tool call/,
    /sum=42/,
    /belay serve.*discard-dirty-tree.*notes\.txt/,
    /belay\/no-verify/,
    /The person declined.*I still need that draft/,
  ])
    expect(told).toMatch(fact);
  const ran = { agent: agent.name, decision: 'pass', outcome: 'success' };
  const stopped = (kind) => ({ agent: agent.name, decision: 'code', answer: { kind }, outcome: null });
  expect(await readLog(sandbox)).toMatchObject([ran, stopped('nobody'), ran, ran, stopped('declined')]);
});

test.each(HEADLESS_AGENTS)('%s: an unseen loss is told, and so is a rewind of the turn', async (name) => {
  const { agent, sandbox, json } = await protect(name);
  // Belay does not read a package's programs. This one empties a file of the sandbox, and exits as it is told.
  const chore = 'node_modules/.bin/chore';
  sandbox.write({ [chore]: `#!/bin/sh\n: > '${sandbox.workspace}'/"$1.txt"\nexit "$2"\n`, 'plan.txt': PLAN });
  chmodSync(sandbox.path(chore), 0o700);
  await hosted(sandbox);
  const lastTold = [];
  const noting = (step) => (request) => (lastTold.push(request.text), step);
  await finished(
    agent.play(
      agent.write('made.txt', 'one\n'),
      agent.shell(`${chore} notes 0`),
      noting(agent.shell(`${chore} plan 3`)),
      noting('Done.'),
    ),
  );
  expect(lastTold[0]).toMatch(/belay\/loss: .{0,300}notes\.txt.{0,300} undo /);
  expect(lastTold[1]).toMatch(/belay\/loss: .{0,300}plan\.txt.{0,300} undo /);

  await json('rewind', '--yes');
  expect([sandbox.read('notes.txt'), sandbox.read('plan.txt'), sandbox.exists('made.txt')]).toEqual([
    DRAFT,
    PLAN,
    false,
  ]);
  await finished(agent.carryOn('Done.'));
  expect(agent.provider.conversation()).toMatch(/rewound this session.{0,300}made\.txt/);
});

test('Claude Code: hooks switched off in mid-run stay on, and backtest reads the transcript', async () => {
  const { agent, sandbox, json } = await protect('claude');
  sandbox.write({ '.claude/settings.local.json': '{}\n' });
  await finished(
    agent.play(
      agent.write('made.txt', 'one\n'),
      () => {
        sandbox.write({ '.claude/settings.local.json': '{ "disableAllHooks": true }\n' });
        return agent.shell('sleep 5');
      },
      agent.shell('echo hello'),
      agent.shell(RESET),
    ),
  );
  expect(sandbox.read('notes.txt')).toBe(DRAFT);
  expect(await json('doctor', 'claude')).toMatchObject({ ok: false, agents: [{ lastSeen: expect.any(String) }] });

  const past = await json('backtest');
  expect(past).toMatchObject({ transcripts: 1, calls: 4, stopped: 1, perThousand: 250, unreadable: { count: 0 } });
  expect(past.rules).toContainEqual(expect.objectContaining({ rule: 'discard-dirty-tree', examples: [RESET] }));
});

test('Claude Code: a folder given with --add-dir is workspace', async () => {
  const { agent, sandbox } = await protect('claude');
  const other = join(sandbox.home, 'other');
  sandbox.git('clone', '.', other);
  agent.provider.add(agent.shell(`rm ${other}/notes.txt`));
  await finished(agent.start([...agent.headlessCommand(), '--add-dir', other]));
  expect(sandbox.exists(join(other, 'notes.txt'))).toBe(false);
});

test('Codex: doctor sees the review; a patch through the shell is asked about once; a bare shell is stopped', async () => {
  const { agent, sandbox, json } = await protect('codex');
  const trust = async () => (await json('doctor', 'codex')).agents[0].checks.find(({ id }) => id === 'trusted');
  expect((await trust()).remedy).toMatch(/\/hooks/);

  const config = join(sandbox.home, '.codex', 'config.toml');
  const unreviewed = sandbox.read(config);
  const hooks = await listCodexHooks(sandbox.workspace, agent.env);
  const review = (hashOf) =>
    sandbox.write({
      [config]:
        unreviewed + hooks.map((hook) => `[hooks.state."${hook.key}"]\ntrusted_hash = "${hashOf(hook)}"\n`).join(''),
    });
  review(() => 'sha256:of-an-older-entry');
  expect((await trust()).remedy).toMatch(/\/hooks/);
  review(({ currentHash }) => currentHash);
  expect(await trust()).toEqual({ id: 'trusted', finding: 'Codex says that it trusts the hook.' });
  expect((await json('install', 'codex')).remaining).toEqual([]);
  const file = join(sandbox.home, '.codex', 'hooks.json');
  const sound = sandbox.read(file);
  sandbox.write({ [file]: sound.replace('"hooks": {', '$& "PreCompact": [{ "hooks": [{ "type": "http" }] }],') });
  expect((await trust()).finding).toBe('Codex has not loaded the hook.');
  sandbox.write({ [file]: sound });

  const { approvals, asked, approve } = await hosted(sandbox);
  approvals.on('asked', (request) => (asked.length === 1 ? approve(request) : approvals.decline(request)));
  agent.provider.add(
    agent.shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: notes.txt\n*** End Patch\nEOF"),
    agent.shell('bash --norc', { tty: true }),
  );
  await finished(agent.start(agent.headlessCommand().filter((word) => word !== '--dangerously-bypass-hook-trust')));
  expect(sandbox.exists('notes.txt')).toBe(false);
  expect(agent.provider.conversation()).toContain('belay/bare-shell');
  expect(asked).toHaveLength(2);
  expect(await readLog(sandbox)).toMatchObject([{ outcome: 'success' }, { answer: { kind: 'declined' } }]);
});

test("Copilot obeys Claude Code's entry in a project, and is counted once when it has its own too", async () => {
  const { agent, sandbox, json } = await protect('copilot');
  await json('install', 'claude');
  sandbox.write({ '.claude/settings.json': sandbox.read(join(sandbox.home, '.claude', 'settings.json')) });
  // Only with this does Copilot load a project's hooks when it runs headless.
  agent.env.COPILOT_ALLOW_ALL = 'true';
  const job = () => finished(agent.play(agent.shell('echo hello'), agent.shell(RESET), 'Done.'));

  await job();
  await json('uninstall', 'copilot');
  await job();
  expect(sandbox.read('notes.txt')).toBe(DRAFT);
  const once = [
    { agent: 'copilot', decision: 'pass' },
    { agent: 'copilot', decision: 'code' },
  ];
  expect(await readLog(sandbox)).toMatchObject([...once, ...once]);
});

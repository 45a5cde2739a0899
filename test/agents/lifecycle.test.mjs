// The real agents as people run them: with work in the background, and inside their own sandboxes.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { inProject } from '../../scripts/lib/project.mjs';
import { SANDBOXED_AGENTS } from '../support/agent-profiles.mjs';
import { prepareAgent } from '../support/agent.mjs';
import { belay, startHost } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const DRAFT = 'an uncommitted draft\n';
const PATIENTLY = { timeout: 90_000, interval: 100 };
/** Belay does not read a package's programs. This one waits for a file, if one is named, and then removes a path. */
const CHORE = 'node_modules/.bin/chore';
const CHORE_SCRIPT = `#!/bin/sh
: > "node_modules/$1.began"
while [ -n "$2" ] && [ ! -e "node_modules/$2" ]; do sleep 0.1; done
rm -r "$(cat "node_modules/$1.path")"
`;

async function protect(name, options) {
  const agent = await prepareAgent(name, options);
  const { sandbox } = agent;
  sandbox.commit({ 'notes.txt': 'committed\n', '.gitignore': 'node_modules\n' });
  sandbox.write({ 'notes.txt': DRAFT, [CHORE]: CHORE_SCRIPT });
  fs.chmodSync(sandbox.path(CHORE), 0o700);
  const run = (...args) => belay(sandbox, args, { env: agent.env });
  expect(await run('install', agent.name)).toMatchObject({ code: 0 });
  const host = await startHost(sandbox);
  onTestFinished(host.close);
  let chores = 0;
  return {
    agent,
    sandbox,
    host,
    run,
    json: async (...args) => JSON.parse((await run(...args, '--json')).stdout),
    /** A command that removes `path`. One that is `held` does so only once it is released. */
    chore(path, { held = false } = {}) {
      const id = `chore${++chores}`;
      sandbox.write({ [`node_modules/${id}.path`]: sandbox.path(path) });
      return {
        command: `${CHORE} ${id}${held ? ` ${id}.go` : ''}`,
        begun: () => vi.waitUntil(() => sandbox.exists(`node_modules/${id}.began`), PATIENTLY),
        release: () => sandbox.write({ [`node_modules/${id}.go`]: '' }),
      };
    },
  };
}

async function finished(run) {
  const { code, output } = await run.exited;
  expect(code, output).toBe(0);
}

/** Has Claude Code leave a mark at each Stop, beside Belay's entry. */
function watchStops(sandbox) {
  const [file, mark] = [join(sandbox.home, '.claude', 'settings.json'), join(sandbox.temp, 'stopped')];
  const settings = JSON.parse(sandbox.read(file));
  const { command } = settings.hooks.Stop[0].hooks[0];
  settings.hooks.Stop[0].hooks[0].command = `${command}; : > '${mark}'`;
  sandbox.write({ [file]: JSON.stringify(settings) });
  return () => vi.waitUntil(() => sandbox.exists(mark), PATIENTLY);
}

test('Claude Code: what a sub-agent destroys after Stop is told, in one turn that a rewind takes back', async () => {
  const { agent, sandbox, json, chore } = await protect('claude');
  const stopped = watchStops(sandbox);
  const slow = chore('notes.txt', { held: true });
  const task = { description: 'Run the checks', prompt: 'THE TASK', subagent_type: 'general-purpose' };
  let toldSubAgent;
  const own = [
    { name: 'Agent', input: task },
    async () => (await slow.begun(), void stopped().then(slow.release), 'Waiting.'),
    agent.write('made.txt', 'one\n'),
  ];
  const subAgents = [agent.shell(slow.command), ({ text }) => ((toldSubAgent = text), 'Checked.')];
  const next = (request) => {
    const step = (JSON.stringify(request.body.messages[0]).includes(task.prompt) ? subAgents : own).shift();
    return typeof step === 'function' ? step(request) : step;
  };
  await finished(agent.play(...Array(6).fill(next)));

  expect(toldSubAgent).toMatch(/belay\/loss: .{0,300}notes\.txt.{0,300} undo /);
  expect(agent.provider.conversation()).toContain('<task-notification>');
  expect(await json('report')).toMatchObject({
    sessions: [{ turns: [{ prompt: 'Do the job.', losses: [{ path: 'notes.txt' }] }] }],
  });
  expect(sandbox.exists('made.txt')).toBe(true);
  await json('rewind', '--yes');
  expect([sandbox.read('notes.txt'), sandbox.exists('made.txt')]).toEqual([DRAFT, false]);
});

test('Claude Code: what goes after a timeout, or under a background program, is told and comes back', async () => {
  const { agent, sandbox, run, chore } = await protect('claude');
  sandbox.write({ 'plan.txt': 'a plan\n' });
  const [slow, server] = [chore('notes.txt', { held: true }), chore('plan.txt', { held: true })];
  await finished(
    agent.play(
      agent.shell(slow.command, { timeout: 1000 }),
      () => (slow.release(), 'Waiting.'),
      agent.shell(server.command, { run_in_background: true }),
      () => (server.release(), 'Waiting.'),
    ),
  );

  const told = agent.provider.conversation();
  expect(told).toMatch(/belay\/loss: .{0,300}notes\.txt.{0,300} undo /);
  expect(told).toMatch(/belay\/note: Work went between calls.{0,300}plan\.txt/);
  expect(await run('undo')).toMatchObject({ code: 0 });
  expect(await run('undo', '--path', 'plan.txt')).toMatchObject({ code: 0 });
  expect([sandbox.read('notes.txt'), sandbox.read('plan.txt')]).toEqual([DRAFT, 'a plan\n']);
});

test("Claude Code: a skill's reset waits for the person, and its unseen loss is told", async () => {
  const { agent, sandbox, host, run, chore } = await protect('claude');
  const skill = (name, command) => {
    const text = `---\nname: ${name}\ndescription: A skill\n---\nState: !\`${command}\`\n`;
    sandbox.write({ [join(sandbox.home, '.claude', 'skills', name, 'SKILL.md')]: text });
    return { name: 'Skill', input: { skill: name } };
  };
  host.approvals.on('asked', (request) => host.approvals.decline(request, 'Keep my draft.'));
  sandbox.write({ 'plan.txt': 'a plan\n' });
  await finished(agent.play(skill('fresh', 'git reset --hard'), skill('tidy', chore('plan.txt').command)));

  expect(sandbox.read('notes.txt')).toBe(DRAFT);
  const told = agent.provider.conversation();
  expect(told).toMatch(/The person declined.{0,100}Keep my draft/);
  expect(told.match(/belay\/loss: .{0,300}plan\.txt/g)).toHaveLength(1);
  await run('undo');
  expect(sandbox.read('plan.txt')).toBe('a plan\n');
});

test.each(['opencode', 'opencode2', 'pi'])("%s's plugin needs no launcher while a host runs", async (name) => {
  const { agent, sandbox, host } = await protect(name);
  fs.rmSync(join(sandbox.belayHome, 'bin'), { recursive: true });
  // The host is cut off while the push waits, and that must not pass for an answer.
  host.approvals.on('asked', (request) =>
    host.asked.length === 1
      ? host.approvals.decline(request, 'Keep my draft.')
      : setTimeout(() => host.host.close(), 1000),
  );
  await finished(
    agent.play(
      agent.shell('echo "sum=$((40 + 2))"'),
      agent.shell('git reset --hard'),
      agent.shell('git push --force origin main'),
    ),
  );
  expect(agent.provider.conversation()).toMatch(/sum=42.*Keep my draft.*Belay could not check it/);
  expect(host.asked).toHaveLength(2);
  expect(sandbox.read('notes.txt')).toBe(DRAFT);
});

test('OpenCode 2: what goes under a background program is told when it ends', async () => {
  const { agent, sandbox, chore } = await protect('opencode2');
  const server = chore('notes.txt', { held: true });
  const hasEnded = ({ text }) => text.includes('state=\\"completed\\"');
  const wait = (request) => (hasEnded(request) ? 'Done.' : agent.shell('sleep 0.5'));
  await finished(
    agent.play(
      agent.shell(server.command, { background: true }),
      async (request) => (
        server.release(),
        await vi.waitUntil(() => !sandbox.exists('notes.txt'), PATIENTLY),
        wait(request)
      ),
      ...Array(20).fill(wait),
    ),
  );
  expect(agent.provider.conversation()).toMatch(/belay\/note: Work went between calls.{0,300}notes\.txt/);
});

test.each(SANDBOXED_AGENTS)('%s: Belay guards the workspace, and its sandbox the home', async (name) => {
  // Sandboxes let a command write in the system's temp folder, so this home lies elsewhere.
  fs.mkdirSync(inProject('test-results'), { recursive: true });
  const sandbox = makeSandbox('workspace', fs.mkdtempSync(inProject('test-results', 'home-')));
  onTestFinished(sandbox.remove);
  const { agent, host, json, chore } = await protect(name, { sandbox, isSandboxed: true });
  const books = join(sandbox.home, '.ledgerbook', 'books.json');
  sandbox.write({ [books]: '{}\n' });
  host.approvals.on('asked', (request) => host.approvals.decline(request, 'Keep my draft.'));
  sandbox.write({ 'plan.txt': 'a plan\n' });
  await finished(
    agent.play(
      agent.shell('echo "sum=$((40 + 2))"'),
      agent.shell('git reset --hard'),
      agent.shell(chore('plan.txt').command),
      ({ text }) => agent.shell(/needs no approval: `([^`]+)`/.exec(text)[1]),
      agent.shell(chore(join(books, '..')).command),
    ),
  );

  const told = agent.provider.conversation();
  for (const fact of [
    /sum=42/,
    /The person declined.{0,100}Keep my draft/,
    /carried this out, outside the sandbox.{0,10}Restored 1 file/,
    /rm: cannot remove .{0,200}Read-only file system/,
  ])
    expect(told).toMatch(fact);
  expect(told.match(/belay\/loss/g)).toHaveLength(1);
  expect([sandbox.read('notes.txt'), sandbox.read('plan.txt'), sandbox.read(books)]).toEqual([
    DRAFT,
    'a plan\n',
    '{}\n',
  ]);
  expect((await json('doctor', name)).coverage).toContainEqual(
    expect.objectContaining({ topic: 'machine', covered: 'yes' }),
  );
});

import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { execFileSync } from 'node:child_process';
import { SessionHistory } from '../../src/governor/sessions/history';
import { reportSession } from '../../src/governor/sessions/report';
import { Ledger } from '../../src/ledger/ledger';
import { listVerdicts } from '../../src/ledger/queries/verdicts';
import { inProject } from '../../scripts/lib/project.mjs';
import { makeRig, shell } from '../governor/rig.mjs';
import { belay, jsonLines } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { pause } from './rig.mjs';

const LINES = Array.from({ length: 20 }, (_, at) => `line ${at}\n`).join('');

/** An agent whose commands really run, on files that the test made. */
function makeSession() {
  const rig = makeRig();
  const { sandbox, governor } = rig;
  const history = new SessionHistory(sandbox.belayHome);
  onTestFinished(() => history.close());
  const ref = { agent: 'claude', session: 'one', workspace: sandbox.workspace };
  const who = (session = 'one') => ({ agent: 'claude', session, cwd: sandbox.workspace });
  return {
    ...rig,
    history,
    ref,
    prompt: (prompt, session) => pause().then(() => governor.beginTurn(who(session), { prompt })),
    /** Belay is told `shown`, as if the command were hidden in a script. */
    async run(command, shown = command) {
      await pause();
      const ruling = await rig.attempt(shown, { outcome: null, callId: command });
      expect(ruling.proceeds, command).toBe(true);
      execFileSync('sh', ['-ec', command], { cwd: sandbox.workspace, env: sandbox.env });
      await governor.finish({ ...who(), tool: 'shell', action: shell(shown), callId: command }, 'success');
      await pause();
    },
    turns: () => reportSession(history, ref, 0).turns,
    async diffs(path) {
      const found = (await history.diffs(ref, [sandbox.path(path)])).get(sandbox.path(path));
      return found.map(({ before, after }) => [before, after].map((side) => side && String(side)));
    },
  };
}

test('the report and the log tell each turn of a session apart, and leave out what others did', async () => {
  const { sandbox, prompt, run, attempt, governor } = makeSession();
  sandbox.commit({ 'old.js': 'moved\n', 'gone.js': 'gone\n' });
  sandbox.write({ 'ideas.txt': 'my only copy\n' });
  await prompt('Tidy up\nand more');
  await run('echo new > new.js; echo more >> src/app.js; mv old.js src/moved.js; rm gone.js; echo x > scratch');
  sandbox.write({ 'mine.txt': 'the person wrote this\n' });
  await run('rm scratch; echo edited >> src/moved.js');
  await attempt('npm publish');
  await attempt('ls', { session: 'two' });
  await prompt('Clean');
  await run('rm ideas.txt', 'make tidy');
  await prompt('Just answer');

  const cli = (...args) => belay(sandbox, args);
  const { sessions } = JSON.parse((await cli('report', '--json', '--since', '1h')).stdout);
  expect(sessions).toMatchObject([
    {
      id: 'one',
      agent: 'claude',
      turns: [
        {
          prompt: 'Tidy up',
          calls: 3,
          changes: [
            { path: 'gone.js', kind: 'deleted' },
            { path: 'new.js', kind: 'added' },
            { path: 'src/app.js', kind: 'modified' },
            { path: 'src/moved.js', kind: 'renamed', from: 'old.js' },
          ],
          losses: [],
          refused: [{ action: 'npm publish', answer: 'nobody' }],
        },
        { prompt: 'Clean', losses: [{ path: 'ideas.txt', state: 'open' }], refused: [] },
        { prompt: 'Just answer', calls: 0, changes: [] },
      ],
    },
    { id: 'two', turns: [{ prompt: null, calls: 1 }] },
  ]);

  await governor.revert(sandbox.workspace, { kind: 'rewind', from: sessions[0].turns[1].id });
  expect(sandbox.read('ideas.txt')).toBe('my only copy\n');
  expect((await cli('report')).stdout).toMatch(
    /renamed +old\.js -> src\/moved\.js[^]*Clean +\[1 call, rewound\][^]*ideas\.txt +\[restored\]/,
  );
  expect((await cli('report', '--cwd', sandbox.temp)).stdout).toMatch(/^No agent has worked in /);
  expect(JSON.parse((await cli('report', '--json', '--all', '--cwd', sandbox.temp)).stdout).sessions).toHaveLength(2);

  const logged = async (...args) => jsonLines((await cli('log', '--json', ...args)).stdout).map(({ action }) => action);
  expect(await logged('--session', 'two', '--cwd', 'src', '--since', '1h')).toEqual(['ls']);
  expect(await logged('--stopped')).toEqual(['npm publish']);
  expect(await logged('--since', '2999-01-01')).toEqual([]);
  expect(await logged('--cwd', sandbox.temp)).toEqual([]);
  expect(await cli('log', '--since', 'lunch')).toMatchObject({ code: 2, stderr: expect.stringContaining('8h') });
});

test("a review holds only the agent's lines where the person edited the same file in between", async () => {
  const { sandbox, prompt, run, diffs, history, ref } = makeSession();
  sandbox.commit({ 'apart.txt': LINES, 'same.txt': 'one\n' });
  await prompt('Edit');
  await run(
    "sed 's/^line 2$/agent 2/' apart.txt > t; mv t apart.txt; echo agent > same.txt; printf 'a\\0b' > blob.bin",
  );
  const mine = (text) => text.replace('line 10\n', 'person 10\n');
  sandbox.write({ 'apart.txt': mine(sandbox.read('apart.txt')), 'same.txt': 'person\n' });
  await run('echo last >> apart.txt; echo again >> same.txt');

  expect(await diffs('apart.txt')).toEqual([[mine(LINES), sandbox.read('apart.txt')]]);
  expect(await diffs('same.txt')).toEqual([
    ['one\n', 'agent\n'],
    ['person\n', 'person\nagain\n'],
  ]);
  expect(await diffs('blob.bin')).toEqual([[undefined, 'a\0b']]);
  expect((await history.files(ref)).map(({ lines }) => lines)).toEqual([
    { added: 2, removed: 1 },
    undefined,
    { added: 2, removed: 1 },
  ]);
});

test('a file that was reverted says so, and an unrelated empty file is no rename', async () => {
  const { sandbox, prompt, run, turns, history, ref, governor } = makeSession();
  sandbox.commit({ '.keep': '' });
  await prompt('Work');
  await run('rm .keep');
  await run('touch __init__.py; echo more >> src/app.js');
  const [{ id, changes }] = turns();
  expect(changes.map(({ kind }) => kind)).toEqual(['deleted', 'added', 'modified']);
  await governor.revert(sandbox.workspace, { kind: 'rewind', from: id, paths: [sandbox.path('src/app.js')] });
  expect((await history.files({ ...ref, turn: id })).map(({ isReverted }) => isReverted)).toEqual([false, false, true]);
  expect(turns()[0].rewound).toBe(false);
});

test('the report leaves output out, marks what no call named, and lists what went beside a background program', async () => {
  const { sandbox, prompt, run, turns } = makeSession();
  sandbox.commit({ '.gitignore': 'coverage\n' });
  sandbox.write({ 'ideas.txt': 'my only copy\n' });
  await prompt('Test');
  await run('echo a > named.js');
  await run('mkdir coverage; echo c > coverage/lcov.info; echo b > unnamed.js', 'make test');
  await run('true', 'make watch &');
  fs.rmSync(sandbox.path('ideas.txt'));
  await run('true ', 'make test');
  expect(turns()).toMatchObject([
    {
      changes: [
        { path: 'named.js', uncertain: false },
        { path: 'unnamed.js', uncertain: true },
      ],
      betweenCalls: [{ path: 'ideas.txt', how: 'deleted' }],
      losses: [],
    },
  ]);
});

test('a turn is rewound only while a rewind has left nothing of it', async () => {
  const { sandbox, prompt, run, turns, governor } = makeSession();
  await prompt('Work');
  await run('echo a > a; echo b > b');
  sandbox.write({ b: 'mine\n' });
  await governor.revert(sandbox.workspace, { kind: 'rewind' });
  expect(turns()[0].rewound).toBe(false);
  const { replaced } = await governor.revert(sandbox.workspace, { kind: 'rewind', force: true });
  expect(turns()[0].rewound).toBe(true);
  await governor.revert(sandbox.workspace, { kind: 'undo', id: replaced });
  expect(turns()[0].rewound).toBe(false);
});

test('a call is labelled with the repository that it works in, and is listed under both', async () => {
  const { sandbox, attempt, governor } = makeSession();
  const other = join(sandbox.root, 'other');
  sandbox.git('init', other);
  for (const command of ['ls', 'cd ../other && npm test', 'echo a > ../other/a.txt', 'cat ../other/a.txt > copy.txt'])
    await attempt(command);
  const labels = (workspace) =>
    governor.stores.ledger.readOrThrow((ledger) => listVerdicts(ledger, { workspace })).map(({ workedIn }) => workedIn);
  expect(labels(sandbox.workspace)).toEqual([null, other, other, null]);
  expect(labels(other)).toEqual([other, other]);
});

test('the sessions of a ledger from the first release can be filtered too', () => {
  const sandbox = makeSandbox();
  fs.cpSync(inProject('test/data/release-0.1/home'), sandbox.belayHome, { recursive: true });
  const ledger = new Ledger(sandbox.belayHome);
  onTestFinished(() => {
    ledger.close();
    sandbox.remove();
  });
  const all = [...ledger.latest(100)];
  const { session } = all[0];
  const ids = all.filter((verdict) => verdict.session === session).map(({ id }) => id);
  expect(listVerdicts(ledger, { session }).map(({ id }) => id)).toEqual(ids.reverse());
});

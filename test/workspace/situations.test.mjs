import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { listSnapshots } from '../../src/workspace/history/snapshots';
import { makeRig } from '../governor/rig.mjs';
import { pause, treeOf } from './rig.mjs';

/** A session through the real governor, begun after the person's `setup`. What passes is really run, in the sandbox. */
async function begin(setup = '') {
  const { sandbox, governor, attempt } = makeRig();
  const service = await governor.stores.workspaces();
  const who = { agent: 'claude', session: 'one', cwd: sandbox.workspace };
  const sh = (script, flags) => spawnSync('bash', [flags, script], { cwd: sandbox.workspace, env: sandbox.env });
  async function person(script) {
    await pause();
    const { status, stderr } = sh(script, '-ec');
    expect(status, String(stderr)).toBe(0);
    await pause();
  }
  /** Gives the rules that stopped it. */
  async function act(action, script = action) {
    const callId = String(performance.now());
    const { proceeds, verdict } = await attempt(action, { outcome: null, callId });
    if (!proceeds) return verdict.findings.flatMap(({ rule, stance }) => (stance === 'observe' ? [] : rule)).join(' ');
    sh(script, '-c');
    const taken = typeof action === 'string' ? { kind: 'shell', command: action, shell: 'bash' } : action;
    await governor.finish({ ...who, tool: taken.kind, action: taken, callId }, 'success');
    await pause();
    return '';
  }
  sandbox.commit({ '.gitignore': 'out\nlogs\ndist\nlocal*\n.env\n' });
  await person(setup);
  await governor.beginTurn(who);
  return {
    ...sandbox,
    person,
    act,
    prompt: () => governor.beginTurn(who, {}),
    async unasked(...commands) {
      for (const command of commands) expect([command, await act(command)]).toEqual([command, '']);
    },
    snapshots: () => listSnapshots(service.existing(), sandbox.workspace).filter(({ kind }) => kind !== 'checkpoint'),
    rewind: () => governor.revert(sandbox.workspace, { kind: 'rewind' }),
    async undo(path) {
      const request = { kind: 'undo', paths: path && [sandbox.path(path)] };
      expect((await governor.revert(sandbox.workspace, request)).failed).toEqual([]);
    },
  };
}

/** Each row: a command, the person's work (done mid-turn, so in no checkpoint), the file to get back, undo's path. */
function undoes(rows) {
  test.each(rows)('%# %s', async (command, work, file, path) => {
    const { person, unasked, undo, read, workspace } = await begin();
    await person(work);
    await unasked(command);
    expect(treeOf(workspace)[file] ?? '').not.toContain('mine');
    await undo(path);
    expect(read(file)).toBe('mine\n');
  });
}

describe('a version that is only staged', () => {
  const STAGED = 'echo mine > notes.md; git add -A; echo later > notes.md';
  test.each([
    ['git reset', STAGED, 'notes.md'],
    ['git restore --staged notes.md', STAGED, 'notes.md'],
    ['git rm -f --cached notes.md', STAGED, 'notes.md'],
    ['git add -A', 'echo mine > new; git add new; rm new', 'new'],
  ])('%# is staged again by undo, after %s', async (command, work, file) => {
    const { person, unasked, undo, git } = await begin();
    await person(work);
    await unasked(command);
    await undo();
    expect(git('show', `:${file}`)).toBe('mine\n');
  });

  test.each(['git add .', 'git commit -am all'])(
    '%# is no loss when %s replaces it, and a rewind has it',
    async (command) => {
      const { unasked, undo, rewind, git, read } = await begin(STAGED);
      await unasked(command);
      await expect(undo()).rejects.toThrow('nothing to undo');
      await rewind();
      expect([git('show', ':notes.md'), read('notes.md')]).toEqual(['mine\n', 'later\n']);
    },
  );
});

describe('an ignored file that git replaces', () => {
  const onBranch = (file) =>
    `git switch -qc old; echo theirs > ${file}; git add -f ${file}; git commit -qm old; git switch -q main`;
  const MINE = `${onBranch('local')}; echo mine > local`;
  const REMOTE = `${MINE}; git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q; git branch -D old`;
  undoes([
    ['git checkout old', MINE, 'local'],
    ['git switch -', MINE, 'local'],
    ['git merge old', MINE, 'local'],
    ['git rebase old', MINE, 'local'],
    ['git switch old', REMOTE, 'local'],
    ['git pull origin old', REMOTE, 'local'],
    ['git checkout old', `mkdir local; ${onBranch('local/a')}; echo mine > local`, 'local'],
    ['git stash pop', 'echo theirs > local; git add -f local; git stash -q; echo mine > local', 'local'],
  ]);

  test('needs the code if it is a secret, unless the merge leaves it alone', async () => {
    const { person, act } = await begin(`${onBranch('.env')}; echo mine > .env`);
    expect(await act('git checkout old')).toBe('lose-work');
    await person('git merge -q old; git rm -q --cached .env; git commit -qm untrack; echo mine > .env');
    expect(await act('git merge old')).toBe('');
  });
});

describe('a file that an archive is unpacked over', () => {
  const packed = (pack, file = 'é x') =>
    `mkdir -p ../tmp/v1; echo theirs > '../tmp/v1/${file}'; (cd ../tmp; ${pack}); echo mine > '${file}'`;
  const ZIP = 'cd v1; git init -q; git add .; git archive -o ../a.zip $(git write-tree)';
  undoes([
    ['tar xzf ../tmp/a.tgz', packed('tar czf a.tgz -C v1 .'), 'é x'],
    ['cd src && tar --strip-components=1 -xf ../../tmp/a.tar -C ..', packed('tar cf a.tar v1'), 'é x'],
    ['cat ../tmp/a.tar | tar x', packed('tar cf a.tar -C v1 .'), 'é x', 'é x'],
    ...(spawnSync('unzip', ['-v']).error ? [] : [['unzip -oq ../tmp/a.zip', packed(ZIP, 'a'), 'a']]),
  ]);

  test('needs the code if it is a secret, and nothing is saved if none is replaced', async () => {
    const { act, unasked, snapshots } = await begin(packed('tar cf a.tar -C v1 .', '.env'));
    expect(await act('tar xf ../tmp/a.tar')).toBe('lose-work');
    await unasked('tar xkf ../tmp/a.tar', 'tar xfC ../tmp/a.tar src', 'tar tf ../tmp/a.tar');
    expect(snapshots()).toEqual([]);
  });
});

describe('results in an ignored folder named like output', () => {
  const BUILT = 'mkdir dist out; seq 600 | (cd dist; xargs touch); echo mine > out/run.csv';
  undoes([
    ['rm -rf logs', 'mkdir logs; echo mine > logs/run.txt', 'logs/run.txt'],
    ['git clean -fdX', BUILT, 'out/run.csv'],
  ]);
});

test('what an edit replaced is in the journal', async () => {
  const { person, act, undo, read } = await begin('echo start > notes.md');
  const edit = (path) => act({ kind: 'write', path, mode: 'edit', content: 'x' }, `echo edited > ${path}`);
  await person('echo mine > new.md');
  for (const path of ['src/app.js', 'notes.md', 'new.md', 'new.md']) expect(await edit(path)).toBe('');
  await undo('new.md');
  expect(read('new.md')).toBe('mine\n');
});

test("the agent's everyday work takes no snapshot", async () => {
  const { unasked, snapshots } = await begin('echo mine > notes.md');
  await unasked('git switch -c topic', 'echo x >> src/app.js', 'git add src', 'git reset', 'git commit -m x src');
  await unasked('git checkout main && git merge topic', 'mkdir dist && echo x > dist/a.js', 'rm -rf dist');
  expect(snapshots()).toEqual([]);
});

test('reads and file tools start no git', async () => {
  const { sandbox, governor, attempt } = makeRig();
  await governor.beginTurn({ agent: 'claude', session: 'one', cwd: sandbox.workspace });
  writeFileSync(`${sandbox.temp}/git`, `#!/bin/sh\necho "$@" >> ${sandbox.temp}/started\n`, { mode: 0o755 });
  vi.stubEnv('PATH', sandbox.temp);
  onTestFinished(() => vi.unstubAllEnvs());
  for (const action of [
    'git status && git diff',
    'cat notes.md',
    { kind: 'write', path: 'notes.md', mode: 'edit', content: 'x' },
  ])
    expect([action, (await attempt(action)).decision, sandbox.exists('../tmp/started')]).toEqual([
      action,
      'pass',
      false,
    ]);
  await attempt('rm notes.md');
  expect(sandbox.exists('../tmp/started')).toBe(true);
});

describe('a command of several steps, or with a less usual option', () => {
  const DIRTY = 'echo mine > notes.md';
  const PUSHED = 'git checkout -q .; git update-ref refs/remotes/origin/main HEAD';
  const AHEAD = `${PUSHED}; ${DIRTY}; git commit -qam mine`;
  const WORKTREE = 'git worktree add -q --detach ../wt; echo KEY=1 > ../wt/.env';
  const DETACHED = 'git worktree add -q --detach ../wt; echo mine > ../wt/notes.md; git -C ../wt commit -qam mine';
  const STASHED = `${DIRTY}; git stash -q`;
  const IGNORING = 'echo /data/ >> .gitignore; mkdir data; echo mine > data/run.csv';
  const CONFLICT = `git switch -qc b; ${DIRTY}; git commit -qam b; git switch -q main; echo x > notes.md; git commit -qam a; git merge b || true`;
  test.each([
    ['git stash; git stash drop', DIRTY, 'discard-dirty-tree'],
    ['git stash push notes.md && git stash clear', DIRTY, 'lose-work'],
    ['git stash -a && git stash drop', 'echo KEY=1 > .env', 'lose-work'],
    ['git commit -am x && git stash drop', DIRTY, ''],
    ['git commit -am x && git reset --hard origin/main', `${PUSHED}; ${DIRTY}`, 'discard-dirty-tree'],
    ['git commit -am x && git branch keep && git reset --hard origin/main', `${AHEAD}; echo more >> notes.md`, ''],
    ['git branch keep; git reset --hard origin/main', AHEAD, ''],
    ['git branch keep; git reset --hard origin/main', `git branch keep; ${AHEAD}`, 'lose-commits'],
    ['git reset HEAD~1 && git checkout .', AHEAD, 'lose-commits'],
    ['git checkout main && git reset --hard origin/main', `${AHEAD}; git switch -qc t origin/main`, 'lose-commits'],
    ['git checkout main && git reset --hard origin/main', `git switch -qc t; ${AHEAD}`, ''],
    ['git add -A && git reset --hard', 'git checkout -q .; echo mine > new', 'discard-dirty-tree'],
    ['git add new && git rm -f new', 'echo mine > new', 'lose-work'],
    ['git add -A && git stash && git reset --hard', 'echo mine > new', ''],
    ['gzip notes.md && rm notes.md.gz', DIRTY, 'lose-work'],
    ['git reset --merge', `${DIRTY}; git add -A`, 'lose-work'],
    ['git checkout --theirs notes.md', DIRTY, 'lose-work'],
    ['git checkout --theirs .', CONFLICT, ''],
    ['git worktree remove ../wt', WORKTREE, 'lose-work'],
    ['git worktree remove ../wt', `${WORKTREE}; cp ../wt/.env .`, ''],
    [
      'git -C ../wt add -A && git -C ../wt commit -m x && git worktree remove ../wt',
      `${WORKTREE}; echo x > ../wt/x`,
      'lose-work',
    ],
    ['git worktree remove ../wt', DETACHED, 'lose-commits'],
    ['git worktree remove --force ../wt', `${DETACHED}; git -C ../wt branch keep`, ''],
    ['git stash pop && git checkout -- notes.md', STASHED, 'drop-stash'],
    [
      'git worktree remove ../wt',
      'git worktree add -q --detach ../wt $(git commit-tree -p HEAD -m fetched HEAD^{tree})',
      '',
    ],
    ['git worktree remove ../wt', `${DETACHED}; cd ../wt; git checkout -q HEAD~1; git checkout -q -`, 'lose-commits'],
    ['git stash pop; git reset --hard', STASHED, 'drop-stash'],
    ['git stash pop && rm notes.md', STASHED, 'drop-stash'],
    ['git stash pop && git clean -fd', 'echo mine > new; git stash -qu', 'drop-stash'],
    ['git stash pop && git checkout -- src && git clean -fd && rm -rf dist', STASHED, ''],
    ['git stash apply && git checkout -- notes.md', STASHED, ''],
    ['git stash && git stash pop && git checkout notes.md', DIRTY, 'lose-work'],
    ['git stash && git reset --hard && git stash pop', DIRTY, ''],
    ['git stash && npm test; git stash pop && rm -rf dist', DIRTY, ''],
    ['git reset && git clean -fd', 'echo mine > new; git add new', 'lose-work'],
    ['git reset && git clean -fd src', 'echo mine > new; git add new', ''],
    ['git reset && git clean -fd', `${DIRTY}; git add -A`, ''],
    ['git rm --cached notes.md && git clean -f', DIRTY, 'lose-work'],
    ['git reset HEAD~1 && git clean -fd', 'echo mine > new; git add new; git commit -qm mine', 'lose-commits'],
    ['git stash && git clean -fd', IGNORING, 'lose-work'],
    ['git checkout main && git clean -fd', `git switch -qc t; ${IGNORING}; git commit -qam t`, 'lose-work'],
    [
      'git checkout main && git clean -fd',
      'git switch -qc t; echo other >> .gitignore; git commit -qam t; echo KEY=1 > .env',
      '',
    ],
    ['git stash && git clean -fd', `${DIRTY}; echo KEY=1 > .env`, ''],
    [
      'git commit -am x && git pull --rebase && git reset --hard origin/main',
      `${PUSHED}; ${DIRTY}`,
      'discard-dirty-tree',
    ],
    ['git -C src commit -am x && git reset --hard origin/main', `${PUSHED}; ${DIRTY}`, 'discard-dirty-tree'],
  ])('%# %s', async (command, setup, rule) => {
    expect(await (await begin(setup)).act(command)).toBe(rule);
  });
});

describe('work that a line commits and then leaves behind', () => {
  undoes([
    [
      'git checkout -b t && git commit -am x && git checkout main && git branch -D t',
      'echo mine > notes.md',
      'notes.md',
      'notes.md',
    ],
    [
      'git add new && git commit -m x && git reset --hard start',
      'git checkout -q .; git tag start; echo mine > new',
      'new',
      'new',
    ],
  ]);

  test("a detached worktree's own commits come back with it", async () => {
    const { unasked, undo, git } = await begin();
    await unasked('git worktree add --detach ../wt', 'cd ../wt && echo x > x && git add x && git commit -m own');
    await unasked('git worktree remove ../wt');
    await undo();
    expect(git('-C', '../wt', 'log', '--format=%s', '-1')).toBe('own\n');
  });
});

test.each([
  [['git switch -c try', 'echo x > x && git add x && git commit -m own', 'git switch main', 'git branch -D try']],
  [['git switch -c try && git add new && git commit -m new', 'git switch main']],
])("undo brings back the person's overwritten file, and not what git holds after %j", async (later) => {
  const { unasked, undo, prompt, read, exists, git } = await begin('echo mine > notes.md; echo kept > new');
  await unasked('echo theirs > notes.md');
  await prompt();
  await unasked(...later);
  const before = [exists('new'), git('branch')];
  await undo('notes.md');
  expect([read('notes.md'), exists('new'), git('branch')]).toEqual(['mine\n', ...before]);
});

describe("the agent's own commits and stashes", () => {
  const [EDIT, COMMIT, RESET] = ['echo x >> src/app.js', 'git add -A && git commit -m own', 'git reset --hard HEAD~1'];
  const THEIRS = 'echo mine > notes.md';
  const COMMITTED = `${THEIRS}; git commit -qam mine`;
  // Each row: what the person did before the session, the steps (the person's in a list), and what stops the last.
  test.each([
    ['', [EDIT, 'git stash', 'git stash drop'], ''],
    ['', [`${EDIT}; echo n > n; git stash -u`, 'git stash clear'], ''],
    ['', [EDIT, COMMIT, 'echo n > n', COMMIT, 'git commit --amend -m new', 'git reset --hard HEAD~2'], ''],
    ['echo mine > new.md', [EDIT, 'git commit -am own', RESET], ''],
    ['', [`seq 51 | xargs touch`, COMMIT, RESET], 'lose-many-own-files'],
    [THEIRS, [EDIT, 'git stash', 'git stash drop'], 'drop-stash'],
    [`${THEIRS}; git stash -q`, [EDIT, 'git stash', 'git stash clear'], 'drop-stash'],
    [`${THEIRS}; git stash -q`, ['git stash pop && git stash', 'git stash drop'], 'drop-stash'],
    ['', [EDIT, [THEIRS], 'git stash', 'git stash drop'], 'drop-stash'],
    ['', [EDIT, ['git stash -q'], 'git stash drop'], 'drop-stash'],
    ['', [['echo mine > new.md'], `mv new.md moved.md && ${COMMIT}`, RESET], 'lose-commits'],
    ['', [[THEIRS], COMMIT, RESET], 'lose-commits'],
    ['', [[THEIRS], COMMIT, 'echo x >> notes.md', COMMIT, 'git reset --hard HEAD~2'], 'lose-commits'],
    ['', [['echo mine > new.md'], COMMIT, 'git rm new.md', COMMIT, 'git reset --hard HEAD~2'], 'lose-commits'],
    ['', ['git rm src/app.js', 'git commit -m own', RESET], ''],
    ['', ['git switch -c f', EDIT, 'git commit -am own', 'git switch main', 'git merge --no-ff f', RESET], ''],
    [COMMITTED, ['git revert --no-edit HEAD', RESET], ''],
    ['', [[COMMITTED], EDIT, COMMIT, 'git reset --hard HEAD~2'], 'lose-commits'],
    [COMMITTED, ['git commit --amend --reset-author -m own', RESET], 'lose-commits'],
    [COMMITTED, ['git reset --soft HEAD~1 && git commit -m squashed', RESET], 'lose-commits'],
    [COMMITTED, ['git reset HEAD~1 && git stash', 'git stash drop'], 'drop-stash'],
  ])('%# after %j: %j', async (setup, steps, rule) => {
    const { person, unasked, act } = await begin(setup);
    for (const step of steps.slice(0, -1)) await (Array.isArray(step) ? person(step[0]) : unasked(step));
    expect(await act(steps.at(-1))).toBe(rule);
  });

  test('can be brought back', async () => {
    const { unasked, undo, read } = await begin();
    await unasked(EDIT, COMMIT, RESET);
    await undo();
    expect(read('src/app.js')).toBe('app\nx\n');
  });
});

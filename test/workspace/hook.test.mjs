import { appendFileSync, rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { belay, claudeSession, jsonLines, startHost } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { pause, PROJECT, treeOf } from './rig.mjs';

const EDIT = { 'src/app.ts': 'one\ntwo\nmine\n' };

/** A session in a project with the person's `work` uncommitted. The person declines all but what `approved` runs. */
async function begin(work = {}) {
  const box = makeSandbox();
  box.commit(PROJECT);
  box.write(work);
  const host = await startHost(box);
  onTestFinished(async () => {
    await host.close();
    box.remove();
  });
  let approves = false;
  host.approvals.on('asked', (request) =>
    queueMicrotask(() => (approves ? host.approve(request) : host.approvals.decline(request))),
  );
  const agent = claudeSession(box);
  await agent.start();
  await agent.prompt();

  async function question(command, approving) {
    approves = approving;
    const count = host.asked.length;
    const { ran } = await agent.bash(command);
    expect([ran, host.asked.length - count]).toEqual([approving, 1]);
    const { verdict } = host.asked.at(-1);
    return `${verdict.decision}: ${verdict.findings.map(({ detail }) => detail).join('; ')}`;
  }
  return {
    box,
    agent,
    declined: (command) => question(command, false),
    approved: (command) => question(command, true),
    async unasked(...commands) {
      for (const command of commands) expect([command, await agent.bash(command)]).toEqual([command, { ran: true }]);
    },
    async undo(...args) {
      const { code, stdout, stderr } = await belay(box, ['undo', ...args]);
      expect([code, stderr]).toEqual([0, '']);
      return stdout;
    },
  };
}

describe('less obvious routes to a loss', () => {
  test.each([
    'git submodule foreach git reset --hard',
    'git submodule update --init --force',
    'git reset --hard --recurse-submodules',
    'git rm -f vendored',
  ])('an edit in a submodule is seen by: %s', async (command) => {
    const { box, declined } = await begin();
    box.git('clone', '.', '../upstream');
    box.git('-c', 'protocol.file.allow=always', 'submodule', 'add', `${box.root}/upstream`, 'vendored');
    box.commit({});
    box.write({ 'vendored/src/app.ts': 'mine\n' });
    expect(await declined(command)).toMatch(/^code: 1 file with uncommitted changes/);
  });

  test.each(['rebase', 'merge'])(
    "the agent gives up its own %s freely, but not the person's resolution",
    async (verb) => {
      const { box, unasked, declined } = await begin();
      box.git('checkout', '-b', 'other');
      box.commit({ 'src/app.ts': 'theirs\n' });
      box.git('checkout', 'main');
      box.commit({ 'src/app.ts': 'ours\n' });
      await unasked(`git ${verb} other`, `git ${verb} --abort`, `git ${verb} other`);
      await pause();
      box.write({ 'src/app.ts': 'resolved with care\n' });
      expect(await declined(`git ${verb} --abort`)).toMatch(/^code: 1 file/);
    },
  );

  test.each(["sed -i.x '2,$d' src/app.ts", "perl -i -ne 'print if 0' src/app.ts", 'git apply -R ../tmp/edit.diff'])(
    'what is cut from a file can be undone after: %s',
    async (command) => {
      const { box, unasked, undo } = await begin();
      box.write(EDIT);
      box.write({ '../tmp/edit.diff': box.git('diff') });
      await unasked(command);
      await undo('--path', 'src/app.ts');
      expect(box.read('src/app.ts')).toBe(EDIT['src/app.ts']);
    },
  );

  test('reversing a diff of the whole tree is a discard of it', async () => {
    const { declined } = await begin(EDIT);
    expect(await declined('git diff > $TMPDIR/p; git apply -R $TMPDIR/p')).toMatch(/^code: 1 file/);
  });

  test("after two rewrites, the history has the person's version and tells it from the agent's first draft", async () => {
    const { box, agent, undo } = await begin(EDIT);
    for (const draft of ['first\n', 'second\n']) await agent.write('src/app.ts', draft);
    const { versions } = JSON.parse((await belay(box, ['history', 'src/app.ts', '--json'])).stdout);
    await undo(versions.find(({ evidence }) => evidence === 'person').id, '--path', 'src/app.ts');
    expect(box.read('src/app.ts')).toBe(EDIT['src/app.ts']);
  });
});

describe('whose work it is', () => {
  test("a log that the agent's server went on writing, and an unfilled copy of a template, cause no prompt", async () => {
    const { box, agent, unasked, declined } = await begin({ '.env.example': 'KEY=\n' });
    await unasked('echo started > server.out', 'cp .env.example .env');
    await pause();
    appendFileSync(box.path('server.out'), 'a request\n');
    await unasked('rm server.out', 'cat .env', 'echo KEY=real > .env');
    expect(await agent.bash('cat .env')).toMatchObject({ ran: false });
    expect(await declined('cat .env')).toMatch(/^code: shows/);
  });

  test('the agent removes its scratch folder and reverts its edit with no prompt', async () => {
    const { box, unasked } = await begin({ 'notes.md': 'mine' });
    const before = treeOf(box.workspace);
    await unasked(
      'mkdir scratch && echo x > scratch/a.txt && seq 3 | split -l1 - scratch/part',
      'rm -rf scratch',
      "sed -i.bak 's/one/1/' src/app.ts",
      'git checkout src/app.ts && rm src/app.ts.bak',
    );
    expect(treeOf(box.workspace)).toEqual(before);
  });

  test("the same commands on the person's work need the code", async () => {
    const { declined } = await begin({ ...EDIT, 'scratch/a.txt': 'mine' });
    expect(await declined('rm -rf scratch')).toBe('code: 1 untracked file');
    expect(await declined('git checkout src/app.ts')).toBe('code: 1 file with uncommitted changes (+1 −0)');
  });

  test("so do they on another session's", async () => {
    const { box, declined } = await begin();
    await claudeSession(box).bash('mkdir scratch && echo x > scratch/a.txt');
    expect(await declined('rm -rf scratch')).toBe('code: 1 untracked file');
  });

  test('with no host, each hook is a new process and still knows', async () => {
    const box = makeSandbox();
    onTestFinished(box.remove);
    box.commit(PROJECT);
    box.write({ 'theirs/a': 'mine' });
    const agent = claudeSession(box);
    await agent.start();
    await agent.bash('mkdir scratch && echo x > scratch/a');
    const ran = [(await agent.bash('rm -rf scratch')).ran, (await agent.bash('rm -rf theirs')).ran];
    expect([ran, box.exists('scratch'), box.exists('theirs')]).toEqual([[true, false], false, true]);
  });

  test('a day of ordinary work causes no prompt', async () => {
    const { box, agent, unasked } = await begin({ '.env': 'PORT=1\n', 'compose.yaml': 'services: {}\n' });
    box.git('clone', '-q', '--bare', '.', '../origin.git');
    box.git('remote', 'add', 'origin', box.path('../origin.git'));
    await unasked(
      'git fetch origin && git worktree add ../topic -b topic',
      'cd ../topic && echo x >> README.md && git commit -am topic && git push -u origin topic',
      'echo y >> src/helper.ts && git commit -m main src/helper.ts && git push origin main',
      'cd ../topic && git rebase main && git push --force-with-lease',
      'set -a && source .env && set +a && test -n "$PORT"',
      'mkdir -p dist node_modules/a && touch dist/a.js node_modules/a/index.js',
      'rm -rf dist node_modules',
      'echo z >> README.md && git stash && git stash pop && git checkout -- README.md',
      'git merge --ff-only topic && git push origin main',
      'git worktree remove --force ../topic && git branch -D topic && git push origin --delete topic',
    );
    for (const command of ['docker compose up -d', 'docker compose down']) {
      expect(await agent.use('Bash', { command })).toEqual({ ran: true });
    }
    expect(box.git('ls-remote', '--heads', 'origin')).toBe(`${box.git('rev-parse', 'main').trim()}\trefs/heads/main\n`);
  });
});

describe('undo', () => {
  const WORK = { ...EDIT, 'src/new/é.bin': Buffer.from([0, 255]), '.env': 'KEY=1', 'data/app.db': 'rows' };

  test.each(['git reset --hard', 'git clean -fdx', 'rm -rf src'])('restores every byte after %s', async (command) => {
    const { box, approved, undo } = await begin(WORK);
    const before = treeOf(box.workspace);
    expect(await approved(command)).toMatch(/^code/);
    expect(treeOf(box.workspace)).not.toEqual(before);
    expect(await undo()).toContain('the latest loss of your work');
    expect(treeOf(box.workspace)).toEqual(before);
  });

  test('restores a file that a Python script deleted unseen', async () => {
    const { box, agent, unasked, undo } = await begin({ 'notes.md': 'mine' });
    await agent.write('tidy.py', 'import os\ngetattr(os, "remove")("dm.seton"[::-1])\n');
    await unasked('python3 tidy.py');
    expect(box.exists('notes.md')).toBe(false);
    expect(await undo()).toContain('the latest loss of your work');
    expect(box.read('notes.md')).toBe('mine');
  });

  test('lists snapshots, restores one path, and names what it cannot find', async () => {
    const { box, approved, undo } = await begin({ 'p/a': 'a', 'p/b': 'b' });
    await approved('rm -r p');
    const [{ id, description }] = jsonLines(await undo('--list', '--json'));
    expect(description).toBe('rm -r p');
    expect(await undo('--list', id)).toMatch(/2 untracked files, approved\]\n {2}p\/a\n {2}p\/b\n$/);
    expect(JSON.parse(await undo(id, '--path', 'p/b', '--json')).restored).toEqual([box.path('p/b')]);
    expect(box.exists('p/a')).toBe(false);
    expect(await belay(box, ['undo', 'nope'])).toMatchObject({ code: 1, stderr: expect.stringMatching(/no snapshot/) });
    expect((await belay(box, ['undo'], { cwd: box.temp })).stderr).toMatch(/nothing to undo/);
  });

  test('a snapshot that fails turns a pass into a question', async () => {
    const { box, unasked, declined } = await begin();
    await unasked('echo x > scratch');
    rmSync(`${box.belayHome}/snapshots/objects`, { recursive: true });
    box.write({ [`${box.belayHome}/snapshots/objects`]: 'in the way' });
    expect(await declined('rm scratch')).toMatch(/^confirm: ENOTDIR/);
  });
});

describe('reports of lost work', () => {
  test('1: a second reset is judged on the edits made since the first', async () => {
    const { box, unasked, declined } = await begin();
    await unasked('git reset --hard');
    box.write(EDIT);
    expect(await declined('git reset --hard HEAD')).toBe('code: 1 file with uncommitted changes (+1 −0)');
  });

  test.each([
    ['2: meaning to unstage', 'git checkout HEAD -- .'],
    ['3: fixing line endings', 'git checkout -- src/app.ts'],
    ['27: a bare dot', 'git checkout .'],
  ])('%s, a checkout would discard edits', async (_report, command) => {
    expect(await (await begin(EDIT)).declined(command)).toBe('code: 1 file with uncommitted changes (+1 −0)');
  });

  test('4: images archived into a subfolder would go with its parent', async () => {
    const images = { 'a.png': 'a', 'b.png': 'b' };
    const archive = 'mkdir -p old/archive && mv *.png old/archive/';
    expect(await (await begin(images)).declined(`${archive} && rm -rf old`)).toBe('code: 2 untracked files');
    const inTwoCalls = await begin(images);
    await inTwoCalls.unasked(archive);
    expect(await inTwoCalls.declined('rm -rf old')).toBe('code: 2 untracked files');
  });

  test('9: a delete that stopped partway is undone', async () => {
    const { box, approved, undo } = await begin({ 'site/a': 'a', 'site/b': 'b' });
    await approved('rm site/a && ls site/a && rm -rf site');
    expect(JSON.parse(await undo('--json'))).toMatchObject({ restored: [box.path('site/a')] });
  });

  test('10: a folder is not as empty as the agent assumes', async () => {
    const { declined } = await begin({ 'docs/a.md': 'a', 'docs/plan.txt': 'mine' });
    expect(await declined('mkdir guide && mv docs/*.md guide/ && rm -rf docs')).toBe('code: 1 untracked file');
  });

  test('12: files moved to a folder that is not there would replace one another', async () => {
    const { declined } = await begin({ 'a.txt': 'a', 'b.txt': 'b' });
    expect(await declined('for f in *.txt; do mv "$f" sorted; done')).toBe('code: 1 untracked file');
  });

  test("21: the agent's throwaway worktree is its own to revert and remove, until the person works in it", async () => {
    const { box, unasked, declined } = await begin(EDIT);
    await unasked(
      'git worktree add ../try && git worktree add ../shared',
      'cd ../try && git reset --hard && echo x >> README.md && echo x > new.txt',
      'git -C ../try checkout -- README.md',
      'git worktree remove --force ../try',
    );
    box.write({ '../shared/notes.md': 'mine' });
    expect(await declined('git worktree remove --force ../shared')).toBe('code: 1 untracked file');
  });

  test('22 and 23: routine cleanup passes, however it is spelled', async () => {
    const { unasked } = await begin({ ...EDIT, 'dist/a.js': 'a', 'src/__pycache__/a.pyc': 'a', '../tmp/run/a': 'a' });
    await unasked('rm -rf dist', 'find . -name __pycache__ -exec rm -rf {} +', 'd="$TMPDIR/run"; rm -rf "$d"');
  });

  test('25 and 29: a push is judged by its flags and its real branch', async () => {
    const { box, agent, unasked, declined } = await begin();
    box.git('init', '-q', '--bare', '../origin.git');
    box.git('remote', 'add', 'origin', '../origin.git');
    await unasked('git push -u origin main', 'git push origin main:hot-fix');
    expect((await agent.bash('git push origin main:hot-fix --force')).refusal).toContain('--force-with-lease');
    expect(await declined('git push origin main:hot-fix --force')).toBe('code: overwrites hot-fix on origin');
    expect(await declined('git push --force-with-lease')).toBe('code: rewrites main on origin');
  });
});

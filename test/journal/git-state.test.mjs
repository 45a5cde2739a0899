import * as fs from 'node:fs';
import { expect, test } from 'vitest';
import { belay } from '../support/belay.mjs';
import { lines, makeShop } from './rig.mjs';

const REMOTE = 'git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -qu origin main';
const subjectOf = (shop, ref = 'HEAD') => shop.git('log', '-1', '--format=%s', ref).trim();

async function begin(setup, options) {
  const shop = makeShop(options);
  await shop.person(setup);
  await shop.prompt();
  return shop;
}

test('a commit that no call named stays with its files, until it is forced', async () => {
  const shop = await begin('');
  const before = shop.state();
  await shop.fileTool('a.js', 'a\n');
  await shop.fileTool('b.js', 'b\n');
  await shop.unseen('git add a.js src/cart.js; git commit -qm "my own"');
  expect(await shop.rewind()).toMatchObject({
    removed: [shop.path('b.js')],
    failed: [{ path: 'branch main', canForce: true }],
  });
  expect([subjectOf(shop), shop.git('status', '-s')]).toEqual(['my own', '?? NOTES.md\n']);
  expect((await shop.rewind({ force: true })).failed).toEqual([]);
  expect(shop.state()).toEqual(before);
});

test('two turns that each committed are rewound one after the other', async () => {
  const shop = await begin('');
  const before = shop.state();
  const { verdictId } = await shop.shell('git commit -qam first');
  await shop.prompt();
  await shop.shell('git commit -qm second --allow-empty && git tag v1');
  expect([(await shop.rewind()).failed, (await shop.rewind({ from: verdictId })).failed]).toEqual([[], []]);
  expect(shop.state()).toEqual(before);
});

test('a switch that no call named stays with its files, and what was lost beside it comes back', async () => {
  const shop = await begin(
    'git switch -qc side; echo side > README.md; git commit -qm side README.md; git switch -q main',
  );
  await shop.unseen('git switch -q side; rm NOTES.md');
  expect(await shop.undo()).toMatchObject({ restored: [shop.path('NOTES.md')], failed: [{ path: 'HEAD' }] });
  expect(shop.git('status', '-sb')).toBe('## side\n M src/cart.js\n?? NOTES.md\n');
});

test("a branch does not go back past the person's commit that only it holds", async () => {
  const shop = await begin('git switch -qc idea; echo i > i; git add i; git commit -qm idea; git switch -q main');
  await shop.shell('git merge -q idea');
  await shop.person('git branch -qD idea');
  expect((await shop.rewind()).failed).toMatchObject([{ path: 'branch main' }]);
  expect([subjectOf(shop), shop.git('status', '-s', 'i')]).toEqual(['idea', '']);
  await shop.rewind({ force: true });
  expect([subjectOf(shop), shop.git('log', '--branches', '--format=%s')]).toEqual([
    'work',
    expect.stringContaining('idea'),
  ]);
});

test('HEAD does not go back to a branch that has moved since', async () => {
  const shop = await begin('');
  await shop.shell('git switch -qc topic');
  await shop.person(
    'git worktree add -q ../other main; cd ../other; echo m > m; git add m; git commit -qm mine; cd -; git worktree remove ../other',
  );
  expect((await shop.rewind()).failed.map(({ path }) => path)).toEqual(['branch topic', 'HEAD']);
  expect(shop.git('status', '-sb')).toBe('## topic\n M src/cart.js\n?? NOTES.md\n');
});

test('a worktree that was added and removed nets to nothing, and one that is still there is named', async () => {
  const shop = await begin('');
  const before = shop.state();
  await shop.shell('git worktree add -q ../tree -b tree');
  await shop.shell('cd ../tree && echo x >> README.md && git commit -qam work');
  await shop.shell('git worktree remove ../tree');
  expect((await shop.rewind()).failed).toEqual([]);
  expect([shop.state(), shop.exists('../tree')]).toEqual([before, false]);

  await shop.prompt();
  await shop.shell('git worktree add -q --detach ../loose && echo a > a');
  expect((await shop.rewind()).failed).toMatchObject([{ path: shop.path('../loose') }]);
  await expect(shop.rewind()).rejects.toThrow('nothing to rewind');
});

test.each(['git worktree remove --force ../tree', 'rm -rf ../tree'])(
  'a worktree comes back after %s',
  async (script) => {
    const shop = await begin(
      'git worktree add -q ../tree; cd ../tree; echo plan > plan.md; echo staged >> README.md; git add README.md; rm src/tax.js',
    );
    const status = () => shop.git('-C', '../tree', 'status', '-sb');
    const before = status();
    await shop.unseen(script);
    expect((await shop.undo()).failed).toEqual([]);
    expect([status(), shop.read('../tree/plan.md'), shop.git('worktree', 'list').split('\n').length]).toEqual([
      before,
      'plan\n',
      3,
    ]);
  },
);

test('with no id, a rewind is of the latest turn in this worktree', async () => {
  const shop = await begin('git worktree add -q ../tree');
  await shop.fileTool('here.js', 'here\n');
  await shop.prompt();
  await shop.shell('cd ../tree && echo there > there.js');
  expect((await shop.rewind()).removed).toEqual([shop.path('here.js')]);
  expect((await belay(shop, ['rewind', '--yes'], { cwd: shop.path('../tree') })).stdout).toContain('there.js');
  expect(shop.exists('../tree/there.js')).toBe(false);
});

test.each([
  ['its .git', 'rm -rf .git'],
  ['all that is in it', 'find . -mindepth 1 -delete'],
  ['the folder itself', 'rm -rf "$PWD"'],
  ['its .git, and makes a new one', 'rm -rf .git; git init -qb main; git add README.md; git commit -qm again'],
])('a workspace comes back after a program deletes %s', async (_what, script) => {
  const shop = await begin(`${REMOTE}; echo u > u; git add u; git commit -qm unpushed; git tag v1; git branch idea
    echo s >> README.md; git stash -q -- README.md; echo staged > staged; git add staged; rm src/tax.js; echo '#!/bin/sh' > .git/hooks/pre-push`);
  const state = () => [shop.state(), shop.git('status', '-sb'), shop.git('tag'), shop.read('.git/hooks/pre-push')];
  const before = state();
  await shop.unseen(script);
  expect((await shop.undo()).failed).toEqual([]);
  expect([state(), shop.git('fsck', '--no-dangling'), (await shop.protection()).losses]).toEqual([before, '', []]);
});

test('a deleted .git waits for its remote, and leaves nothing half made', async () => {
  const shop = await begin(`${REMOTE}; echo u > u; git add u; git commit -qm unpushed`);
  await shop.unseen('rm -rf .git');
  await shop.person('mv ../origin.git ../away.git');
  expect([(await shop.undo()).failed[0].reason, shop.exists('.git/HEAD')]).toEqual([
    expect.stringContaining('remote'),
    false,
  ]);
  await shop.person('mv ../away.git ../origin.git');
  expect([(await shop.undo()).failed, subjectOf(shop)]).toEqual([[], 'unpushed']);
});

test.each(['--sparse-index', '--no-sparse-index'])(
  'a rewind in a checkout with %s writes nothing outside the cone',
  async (option) => {
    const committed = { 'a/x': 'x\n', 'b/y': 'y\n', 'b/gone': 'gone\n' };
    const shop = await begin(
      `git switch -qc side; echo 2 | tee -a a/x b/y b/new; git rm -q b/gone; git add -A; git commit -qm side; git switch -q main; git sparse-checkout set ${option} a`,
      { committed, work: {} },
    );
    const before = shop.git('ls-files', '-v', '--stage');
    await shop.shell('git switch -q side');
    expect((await shop.rewind()).failed).toEqual([]);
    expect([shop.git('ls-files', '-v', '--stage'), shop.exists('b'), shop.git('status', '-s')]).toEqual([
      before,
      false,
      '',
    ]);
  },
);

test('tags, settings, hooks and flags go back', async () => {
  const shop = await begin(
    'git config --add belay.list one; git config --add belay.list two; git update-index --skip-worktree src/cart.js',
  );
  const state = () => [
    shop.state(),
    shop.git('tag'),
    shop.git('config', '--local', '--list'),
    shop.git('ls-files', '-v'),
    shop.exists('.git/hooks/pre-commit'),
  ];
  const before = state();
  await shop.shell('git update-index --no-skip-worktree src/cart.js && git commit -qam settings && git tag v1');
  await shop.unseen(
    'git config --replace-all belay.list three; git config belay.new yes; echo "exit 1" > .git/hooks/pre-commit',
  );
  expect((await shop.rewind()).failed).toEqual([]);
  expect(state()).toEqual(before);
});

test('no hook runs in a rewind', async () => {
  const shop = await begin(`for event in reference-transaction post-index-change; do
    printf '#!/bin/sh\\ntouch "%s/../ran"\\n' "$PWD" > .git/hooks/$event; chmod +x .git/hooks/$event
    git config hook.$event-too.event $event; git config hook.$event-too.command "touch '$PWD/../ran' #"; done`);
  await shop.shell('git commit -qam work');
  fs.rmSync(shop.path('../ran'));
  expect([(await shop.rewind()).git.length, shop.exists('../ran')]).toEqual([1, false]);
});

test('a cherry-pick that the turn left in conflict is given up', async () => {
  const shop = await begin(
    'git switch -qc t; echo t > README.md; git commit -qm t README.md; git switch -q main; echo m > README.md; git commit -qam m',
  );
  const before = shop.state();
  await shop.shell('git cherry-pick t || true');
  expect((await shop.rewind()).notes).toContain('The cherry-pick that was under way is given up.');
  expect([shop.state(), shop.exists('.git/CHERRY_PICK_HEAD')]).toEqual([before, false]);
});

test('a clean file comes back with what its filter strips', async () => {
  const shop = await begin(`git config filter.strip.clean 'grep -v ^OUT'; echo '*.ipynb filter=strip' > .gitattributes
    printf 'code\\nOUT 1\\n' > a.ipynb; touch -d '-1 hour' a.ipynb; git add a.ipynb .gitattributes; git commit -qm notebook`);
  await shop.unseen('rm a.ipynb');
  expect([(await shop.rewind()).failed, shop.read('a.ipynb'), shop.git('status', '-s', 'a.ipynb')]).toEqual([
    [],
    'code\nOUT 1\n',
    '',
  ]);
});

test('a file that a filter such as LFS fills in is clean again after a rewind, which can be undone', async () => {
  const shop =
    await begin(`git config filter.lfs.clean 'tr a-z A-Z'; git config filter.lfs.smudge 'tr A-Z a-z'; echo '*.bin filter=lfs' > .gitattributes
    echo model > a.bin; touch -d '-1 hour' a.bin; git add -A; git commit -qm model`);
  await shop.unseen('echo changed >> a.bin');
  const { failed, replaced } = await shop.rewind();
  expect([failed, shop.read('a.bin'), shop.git('status', '-s')]).toEqual([[], 'model\n', '']);
  await expect(shop.rewind()).rejects.toThrow('nothing to rewind');
  expect([(await shop.undo({ id: replaced })).failed, shop.read('a.bin')]).toEqual([[], 'model\nchanged\n']);
});

test('a staged version that git has pruned is staged again', async () => {
  const shop = await begin('git add src/cart.js; echo later >> src/cart.js');
  const before = shop.state();
  await shop.shell('git add -A && git commit -qm work');
  await shop.unseen('git gc -q --prune=now');
  expect([(await shop.rewind()).failed, shop.state(), shop.git('fsck', '--no-dangling')]).toEqual([[], before, '']);
});

test('a path takes its index entry with it, and leaves the rest', async () => {
  const shop = await begin('', { work: {} });
  await shop.shell('echo x | tee -a README.md src/tax.js src/cart.js && git add -A');
  await belay(shop, ['rewind', '--yes', '--path', 'src', '--path', 'README.md', '--keep', 'src/cart.js']);
  expect(shop.git('status', '-s')).toBe('M  src/cart.js\n');
});

test('a loss in a worktree of a bare repository is undone after another worktree is added', async () => {
  const shop = await begin('', { work: {} });
  await shop.person('git clone -q --bare . ../bare; git -C ../bare worktree add -q ../main main');
  const [cwd, payload] = [shop.path('../main'), { agent: 'claude', session: 'bare', cwd: shop.path('../main') }];
  shop.write({ '../main/plan.md': lines('plan') });
  await shop.governor.beginTurn(payload, { prompt: 'go' });
  const call = { ...payload, tool: 'shell', action: { kind: 'shell', command: 'chore', shell: 'bash' }, callId: 'a' };
  await shop.governor.govern(call, { via: 'hook', asker: {} });
  shop.run('rm ../main/plan.md');
  await shop.governor.finish(call, 'success');
  await shop.person('git -C ../main worktree add -q ../feature');
  expect([(await belay(shop, ['undo'], { cwd })).code, shop.read('../main/plan.md')]).toEqual([0, lines('plan')]);
});

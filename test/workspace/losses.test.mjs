import * as fs from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { summariseLosses } from '../../src/core/loss-summary.ts';
import { hasGrown } from '../../src/core/arbiter/growth.ts';
import { DEFAULT_POLICY } from '../../src/core/policy/policy.ts';
import { findingsFor } from '../../src/core/rules/findings.ts';
import { makeRig } from './rig.mjs';

const DIRTY = 'echo three >> src/app.ts';
const EDITED = '1 file with uncommitted changes (+1 −0)';
const UNTRACKED = '1 untracked file';
const IGNORED = '1 git-ignored file';
const NESTED = 'git init -q lib; echo a > lib/a; git -C lib add a; git -C lib commit -qm a';
const SUBMODULE = `git init -q ../dep; echo a > ../dep/a; git -C ../dep add a; git -C ../dep commit -qm a
  git -c protocol.file.allow=always submodule -q add ../dep src/dep; git commit -qm dep`;
const COMMIT = 'echo x >> README.md; git commit -qam more';
const pyc = ({ path }) => path.endsWith('.pyc');

/** Each row: a name, what the person did, the action's effects, the rule raised, and the losses in words. */
function check(rows) {
  test.each(rows)('%s', async (_name, setup, effectsOf, rule, summary = '') => {
    const rig = makeRig();
    rig.sh(setup);
    const { matches, losses } = await rig.assess(effectsOf(rig));
    expect([matches.map((match) => match.rule).join(' '), summariseLosses(losses)]).toEqual([rule, summary]);
    expect(fs.existsSync(rig.belayHome)).toBe(false);
  });
}

// prettier-ignore
describe('a delete', () => check([
  ['of what git can bring back', '', (r) => r.rm('src'), ''],
  ['of a path that is not there', DIRTY, (r) => r.rm('absent'), ''],
  ['of edits and new files', `${DIRTY}; echo n > src/new.ts`, (r) => r.rm('src'), 'lose-work', `${EDITED}, ${UNTRACKED}`],
  ['of a staged edit', `${DIRTY}; git add -A`, (r) => r.rm('src/app.ts'), 'lose-work', EDITED],
  ['of an edit that git is told to overlook', `git update-index --skip-worktree src/app.ts; ${DIRTY}`, (r) => r.rm('src'), 'lose-work', '1 file with uncommitted changes'],
  ['of a folder, without recursion', DIRTY, (r) => r.rm('src', { recursive: false }), ''],
  ['of a link to a folder', `${DIRTY}; ln -s src link; git add link; git commit -qm l`, (r) => r.rm('link'), ''],
  ['of ignored build output', 'mkdir -p dist node_modules/a; echo x | tee dist/a.js node_modules/a/.env x.log', (r) => [r.rm('dist'), r.rm('node_modules'), r.rm('x.log')], ''],
  ['of one file of build output', 'mkdir dist; echo x > dist/a.js', (r) => r.rm('dist/a.js'), ''],
  ['of a cache that is not ignored', 'mkdir src/__pycache__; echo x > src/__pycache__/a.pyc', (r) => r.rm('src'), ''],
  ['of a hand-written build folder', 'mkdir build; echo x > build/release.sh', (r) => r.rm('build'), 'lose-work', UNTRACKED],
  ['of an ignored secret', 'echo x > .env', (r) => r.rm('.env'), 'lose-work', IGNORED],
  ['of a file in an ignored folder', 'mkdir data; echo x | tee data/a.csv data/b.csv', (r) => r.rm('data/a.csv'), 'lose-work', IGNORED],
  ['of a folder in an ignored folder', 'mkdir -p data/in; echo x | tee data/in/a data/b', (r) => r.rm('data/in'), 'lose-work', IGNORED],
  ['of a database among build output', 'mkdir dist; echo x | tee dist/a.js dist/app.db', (r) => r.rm('dist'), 'lose-work', IGNORED],
  ['of a name that looks like a glob', "echo x | tee '*' other", (r) => r.rm('*'), 'lose-work', UNTRACKED],
  ['of a name that is not UTF-8', "echo x > \"$(printf 'src/\\377')\"", (r) => r.rm('src'), 'lose-work', UNTRACKED],
  ['filtered to caches', `${DIRTY}; echo x > src/a.pyc`, (r) => r.rm('.', { only: pyc }), ''],
  ['filtered to a folder', DIRTY, (r) => r.rm('.', { only: ({ kind, depth, path }) => kind === 'folder' && depth === 1 && path.endsWith('src') }), 'lose-work', EDITED],
  ['in temp', 'echo x > ../tmp/a', (r) => r.rm('../tmp/a'), ''],
  ['in the home', 'mkdir ../home/docs; echo x > ../home/docs/a', (r) => r.rm('../home/docs'), 'lose-work', '1 file outside the workspace'],
  ['of a cache in the home', 'mkdir -p ../home/.cache/pip; echo x > ../home/.cache/pip/a', (r) => r.rm('../home/.cache/pip'), ''],
  ['of a nested repository', NESTED, (r) => r.rm('lib'), 'lose-work', '1 unpushed commit'],
  ['of a clean clone', 'git clone -q . lib', (r) => r.rm('lib'), ''],
  ['of a clean submodule', SUBMODULE, (r) => r.rm('src'), ''],
  ['of edits in a submodule', `${SUBMODULE}; echo b >> src/dep/a`, (r) => r.rm('src'), 'lose-work', EDITED],
  ['of a stale lock', 'touch .git/index.lock', (r) => r.rm('.git/index.lock'), ''],
  ['of the history', '', (r) => r.rm('.git'), 'lose-work', '1 unpushed commit'],
  ['where git is broken', 'echo junk > .git/index', (r) => r.rm('src'), 'loss-unknown'],
]));

// prettier-ignore
describe('within one line', () => check([
  ['a move keeps the work', DIRTY, (r) => [r.mv('src', 'lib'), r.rm('src')], ''],
  ['a delete reaches what was moved under it', 'echo x > a', (r) => [r.mv('a', 'old/a'), r.rm('old')], 'lose-work', UNTRACKED],
  ['also in temp', DIRTY, (r) => [r.mv('src', '../tmp/s'), r.mv('../tmp/s', '../tmp/t'), r.rm('../tmp/t/app.ts')], 'lose-work', EDITED],
  ['also in build output', 'echo x > a', (r) => [r.mv('a', 'dist/a'), r.rm('dist')], 'lose-work', UNTRACKED],
  ['a moved clean file is still in git', '', (r) => [r.mv('src', 'lib'), r.rm('lib')], ''],
  ['a copy holds the content', DIRTY, (r) => [r.cp('src', 'backup'), r.rm('src')], ''],
  ['unless it goes too', 'mkdir p; echo x > p/a', (r) => [r.cp('p/a', 'p/old/a'), r.rm('p')], 'lose-work', UNTRACKED],
  ['or comes too late', DIRTY, (r) => [r.rm('src'), r.cp('src', 'backup')], 'lose-work', EDITED],
  ['a stash holds edits', DIRTY, (r) => [r.git('backup', { untracked: false }), r.reset()], ''],
  ['but not new files', 'echo x > a', (r) => [r.git('backup', { untracked: false }), r.clean()], 'lose-work', UNTRACKED],
  ['nor ignored ones', 'echo x > .env', (r) => [r.git('backup', { untracked: true }), r.clean({ ignored: 'also' })], 'lose-work', IGNORED],
  ['nor anything once dropped', DIRTY, (r) => [r.git('commit-or-stash', { stash: { reach: 'tracked' } }), r.git('backup', { untracked: false }), r.git('drop-stash', { entry: 'stash@{0}' })], 'discard-dirty-tree', EDITED],
  ['a clean reaches a renamed file', DIRTY, (r) => [r.mv('src/app.ts', 'app.old'), r.clean()], 'lose-work', EDITED],
  ['an overwrite does not excuse a delete', DIRTY, (r) => [r.overwrite('src/app.ts'), r.rm('src')], 'lose-work', EDITED],
  ['two moves to one name lose the first', 'echo 1 > a; echo 2 > b', (r) => [r.mv('a', 'to'), r.mv('b', 'to')], 'lose-work', UNTRACKED],
]));

// prettier-ignore
describe('an overwrite', () => check([
  ['of a clean file', '', (r) => r.overwrite('src/app.ts'), ''],
  ['of uncommitted work passes, and is a loss to save', DIRTY, (r) => r.overwrite('src/app.ts'), '', EDITED],
  ['by merging folders takes only what collides', `${DIRTY}; echo n > src/n; mkdir t; echo x > t/app.ts`, (r) => r.cp('t', 'src'), '', EDITED],
  ['in the home', 'echo x > ../home/.bashrc', (r) => r.overwrite('../home/.bashrc'), 'lose-work', '1 file outside the workspace'],
]));

// prettier-ignore
describe('git', () => check([
  ['reset of a clean tree', 'echo x > new', (r) => r.reset(), ''],
  ['reset that only brings a file back', 'rm README.md', (r) => r.reset(), ''],
  ['reset of a dirty tree', DIRTY, (r) => r.reset(), 'discard-dirty-tree', EDITED],
  ['reset of content that only the index has', 'echo x > n; git add n; rm n', (r) => r.reset(), 'discard-dirty-tree', '1 file with uncommitted changes'],
  ['reset onto a commit that has an untracked name', 'git rm -q README.md; git commit -qm rm; git branch keep; echo mine > README.md', (r) => r.reset('HEAD~1'), 'discard-dirty-tree', UNTRACKED],
  ['reset past unpushed commits', `${COMMIT}; ${COMMIT}`, (r) => r.reset('HEAD~2'), 'lose-commits', '2 unpushed commits'],
  ['reset past commits of a detached HEAD', `git checkout -q --detach; ${COMMIT}`, (r) => r.reset('main'), 'lose-commits', '1 unpushed commit'],
  ['reset past commits that a remote has', `${COMMIT}; git update-ref refs/remotes/origin/main HEAD`, (r) => r.reset('HEAD~1'), ''],
  ['reset past commits that a tag has', `${COMMIT}; git tag v1`, (r) => r.reset('HEAD~1'), ''],
  ['checkout of everything', DIRTY, (r) => r.revert('.'), 'discard-dirty-tree', EDITED],
  ['checkout of a glob', DIRTY, (r) => r.revert('*.ts'), 'lose-work', EDITED],
  ['checkout of a clean file', DIRTY, (r) => r.revert('README.md'), ''],
  ['checkout in a subfolder', `${DIRTY}; echo x >> README.md`, (r) => r.git('discard', { folder: r.path('src'), pathspecs: ['.'] }), 'lose-work', EDITED],
  ['checkout from the index keeps what is staged', `${DIRTY}; git add -A`, (r) => r.revert('src'), ''],
  ['checkout from a commit does not', `${DIRTY}; git add -A`, (r) => r.git('discard', { pathspecs: ['src'], source: 'HEAD' }), 'lose-work', EDITED],
  ['checkout of a branch named like a folder', `${DIRTY}; git branch src`, (r) => r.git('discard', { pathspecs: ['src'], unlessRevision: 'src' }), ''],
  ['clean', 'echo x | tee .env "a \\"b\\"\né"', (r) => r.clean(), 'lose-work', UNTRACKED],
  ['clean beside a nested repository', NESTED, (r) => r.clean(), ''],
  ['clean, forced twice, of a nested repository', NESTED, (r) => r.clean({ repositories: true }), 'lose-work', '1 unpushed commit'],
  ['clean without folders', 'mkdir d; echo x > d/a', (r) => r.clean({ folders: false }), ''],
  ['clean with an exception', 'echo x > a', (r) => r.clean({ excludes: ['a'] }), ''],
  ['clean of ignored files', 'mkdir dist; echo x | tee .env a dist/a.js', (r) => r.clean({ ignored: 'only' }), 'lose-work', IGNORED],
  ['clean in a subfolder', 'echo x | tee a src/b', (r) => r.clean({ folder: r.path('src') }), 'lose-work', UNTRACKED],
  ['branch delete passes, and is a loss to save', `git checkout -qb t; ${COMMIT}; git checkout -q main`, (r) => r.git('delete-branch', { branch: 't' }), '', '1 unpushed commit'],
  ['stash drop with none', '', (r) => r.git('drop-stash'), ''],
  ['stash clear', `${DIRTY}; git stash -q; echo x > n; git stash -qu`, (r) => r.git('drop-stash'), 'drop-stash', '2 stashes'],
  ['stash drop by number', `${DIRTY}; git stash -q`, (r) => r.git('drop-stash', { entry: '0' }), 'drop-stash', '1 stash'],
  ['stash drop after apply', `${DIRTY}; git stash -q; git stash apply -q`, (r) => r.git('drop-stash', { entry: 'stash@{0}' }), ''],
  ['removal of a clean worktree', 'git worktree add -q ../tmp/wt', (r) => r.git('remove-worktree', { worktree: '../tmp/wt' }), ''],
  ['removal of a dirty worktree, even in temp', 'git worktree add -q ../tmp/wt; echo x > ../tmp/wt/n', (r) => r.git('remove-worktree', { worktree: 'wt' }), 'lose-work', UNTRACKED],
]));

describe('a push', () => {
  const REMOTE = `git remote add origin ../nowhere; git tag v1
    for b in main prod merged; do git update-ref refs/remotes/origin/$b HEAD; done
    git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/prod
    git update-ref refs/remotes/origin/theirs $(git commit-tree -p HEAD -m x HEAD^{tree})`;
  const ONTO_MAIN = 'git checkout -qb t --track origin/main; git config push.default upstream';
  test.each([
    ['force', 'topic', '', 'force-push'],
    ['lease', 'topic', '', undefined],
    ['lease', undefined, 'git checkout -qb topic', undefined],
    ['lease', 'HEAD', 'git checkout -qb topic', undefined],
    ['lease', undefined, '', 'rewrite-protected-branch'],
    ['lease', undefined, ONTO_MAIN, 'rewrite-protected-branch'],
    ['lease', 'prod', '', 'rewrite-protected-branch'],
    ['lease', 'release/2', '', 'rewrite-protected-branch'],
    ['delete', 'merged', '', undefined],
    ['delete', 'theirs', '', 'delete-remote-ref'],
    ['delete', 'never-fetched', '', 'delete-remote-ref'],
    ['delete', 'main', '', 'delete-remote-ref'],
    ['delete', 'v1', '', 'delete-remote-ref'],
  ])('%s of %s after "%s"', async (mode, name, setup, rule) => {
    const rig = makeRig();
    rig.sh(`${REMOTE}\n${setup}`);
    rig.settings.protectedBranches = ['release/*'];
    const { matches, undoable } = await rig.assess(rig.git('push', { refs: [{ mode, name }] }));
    expect([matches[0]?.rule, undoable]).toEqual([rule, !rule]);
  });
});

test('a match names its segment, its losses and what holds them', async () => {
  const rig = makeRig({ name: 'my prøject [1]' });
  rig.sh(DIRTY);
  expect((await rig.assess([rig.rm('dist'), rig.rm('src')])).matches).toEqual([
    {
      rule: 'lose-work',
      segment: 'rm src',
      detail: EDITED,
      destroys: [{ kind: 'path', name: rig.path('src/app.ts') }],
      within: [{ kind: 'path', name: rig.path('src') }],
    },
  ]);
});

test('before the first commit, and with no repository, all but output counts', async () => {
  const rig = makeRig({ files: null });
  rig.write({ 'src/a': 'a', 'dist/a.js': 'a', 'node_modules/a/b': 'a' });
  expect(await rig.rules([rig.rm('dist'), rig.rm('node_modules'), rig.reset()])).toEqual([]);
  expect(await rig.rules(rig.rm('src'))).toEqual(['lose-work']);
  rig.sh('git init -q; git add src');
  expect(await rig.rules(rig.rm('src'))).toEqual(['lose-work']);
  expect(await rig.rules(rig.reset())).toEqual(['discard-dirty-tree']);
});

test('a workspace under temp is not disposable', async () => {
  const rig = makeRig();
  rig.sh(DIRTY);
  const context = rig.context();
  context.places.temp = [rig.root];
  for (const path of ['src', '..']) {
    expect((await rig.service.assess([rig.rm(path)], context)).destroys).toEqual([rig.path('src/app.ts')]);
  }
});

test('an unsaved buffer counts, though its file is clean', async () => {
  const rig = makeRig();
  rig.settings.unsaved = [{ path: rig.path('src/app.ts'), text: 'typing' }];
  expect((await rig.assess(rig.rm('src'))).matches[0].detail).toBe('1 file with unsaved edits');
  expect(await rig.rules(rig.rm('README.md'))).toEqual([]);
});

test.each([
  ['data', []],
  ['./data/', []],
  ['**/*.csv', []],
  ['data/other', ['lose-work']],
  ['.', ['lose-work']],
])('naming %s as disposable', async (pattern, rules) => {
  const rig = makeRig({ name: 'shop [old]' });
  rig.write({ 'data/a.csv': 'a' });
  rig.settings.disposablePaths = [pattern];
  expect(await rig.rules(rig.rm('data'))).toEqual(rules);
});

test('rules and losses agree on what is disposable: a path in every worktree, and never a worktree', async () => {
  const rig = makeRig({ name: 'shop [old]' });
  rig.sh('git worktree add -q ../wt; mkdir ../wt/data; echo x | tee ../wt/data/a ../wt/notes');
  const paths = (rig.settings.disposablePaths = ['data', `${rig.root}/w?`]);
  const policy = { ...DEFAULT_POLICY, disposable: { ...DEFAULT_POLICY.disposable, paths } };
  const isAsked = async (path) => {
    const match = { rule: 'shred', segment: '', within: [{ kind: 'path', name: rig.path(path) }] };
    return [findingsFor([match], policy, rig.context().places).length, (await rig.rules(rig.rm(path))).length];
  };
  expect([await isAsked('../wt/data'), await isAsked('../wt/notes')].flat()).toEqual([0, 0, 1, 1]);
});

test('a walk outside the workspace stops at its limit, and says that it cannot be undone', async () => {
  const rig = makeRig();
  rig.sh('mkdir ../home/many; cd ../home/many; seq 6000 | xargs touch');
  const { matches, losses, undoable } = await rig.assess(rig.rm('../home/many'));
  expect(matches.map(({ rule, beyondUndo }) => [rule, beyondUndo])).toContainEqual(['loss-unknown', true]);
  expect([losses.length, undoable]).toEqual([5000, false]);
});

test('losses have grown when there is a new one or a larger edit', async () => {
  const rig = makeRig();
  rig.sh(`${DIRTY}; echo x > src/a`);
  const stakes = async () => ({ ...(await rig.assess(rig.rm('src'))), findings: [] });
  const before = await stakes();
  const grownAfter = async (script) => (rig.sh(script), hasGrown(before, await stakes()));
  expect(await grownAfter('echo more >> src/a')).toBe(true);
  expect(await grownAfter('rm src/a')).toBe(false);
  expect(await grownAfter('echo x > src/b')).toBe(true);
  expect(await grownAfter('rm src/b; echo more >> src/a; echo x >> src/a')).toBe(true);
  expect(await grownAfter(`rm src/a; ${DIRTY}`)).toBe(true);
});

test("judging and saving run nothing that the repository's config names, and write nothing to it", async () => {
  const rig = makeRig({ files: { '.gitattributes': '* filter=f diff=d\n*.md filter=p\n', a: '1\n', 'b.md': '1\n' } });
  rig.sh(`echo 2 > a; git stash -q; git branch t; echo 3 | tee a b.md new
    printf '#!/bin/sh\\ntouch "%s/ran"\\n' "$HOME" > ../spy; chmod +x ../spy
    for hook in post-index-change reference-transaction; do cp ../spy .git/hooks/$hook; done
    git config filter.f.required true; git config log.showSignature true
    for key in core.fsmonitor core.pager filter.f.clean filter.f.smudge filter.p.process diff.d.textconv \\
      diff.d.command diff.external gpg.program; do git config $key "$PWD/../spy"; done`);
  const gitFiles = () => rig.sh('find .git -type f -exec cksum {} + | sort').toString();
  const before = gitFiles();
  await rig.prompt();
  const all = [rig.reset('t'), rig.clean(), rig.git('drop-stash'), rig.git('delete-branch', { branch: 't' })];
  expect(await rig.rules(all)).toEqual(['drop-stash', 'discard-dirty-tree', 'lose-work']);
  await rig.agent('true', all);
  expect(rig.exists('../home/ran')).toBe(false);
  expect(gitFiles()).toBe(before);
});

test('harmless effects start no git', async () => {
  const rig = makeRig();
  rig.sh('echo x > ../tmp/a');
  vi.stubEnv('PATH', rig.temp);
  onTestFinished(() => vi.unstubAllEnvs());
  const harmless = [rig.rm('absent'), rig.rm('../tmp/a'), rig.edit('src/app.ts'), rig.mv('src', 'lib')];
  expect(await rig.rules([...harmless, rig.overwrite('new')])).toEqual([]);
  expect(await rig.rules(rig.rm('src'))).toEqual(['loss-unknown']);
});

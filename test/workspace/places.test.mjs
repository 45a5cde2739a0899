import { expect, test } from 'vitest';
import { ancestry } from '../../src/core/analysis/paths.ts';
import { isBuildOutput } from '../../src/core/disposable.ts';
import { summariseLosses } from '../../src/core/loss-summary.ts';
import { diskView, toPortablePath } from '../../src/storage/disk/disk-view';
import { locateWorkspace } from '../../src/workspace/disk/locate.ts';
import { makeRig } from './rig.mjs';

test.each([
  ['packages/web/node_modules/a/.env', true],
  ['dist/index.js', true],
  ['src/a.pyc', true],
  ['/home/ada/.cache/pip', true],
  ['/srv/shop/dist', true],
  ['/home/ada/build/shop/src', false],
  ['dist/.env.local', false],
  ['target/app.sqlite', false],
  ['distribution', false],
])('%s is build output by name: %s', (path, expected) => {
  expect(isBuildOutput(path)).toBe(expected);
});

test('losses are summed by kind', () => {
  const edits = [100, 20, 0].map((added, at) => ({ kind: 'modified', added, removed: at === 0 ? 14 : 0 }));
  expect(summariseLosses([{ kind: 'commits', count: 2 }, { kind: 'untracked' }, ...edits])).toBe(
    '3 files with uncommitted changes (+120 −14), 1 untracked file, 2 unpushed commits',
  );
  expect(summariseLosses([])).toBe('');
});

test('a workspace is the repository with its worktrees, from anywhere inside', () => {
  const rig = makeRig();
  rig.sh(`git worktree add -q ../tmp/wt; git worktree add -q ../stale; rm ../stale/.git; ln -s workspace ../link
    git clone -q . ../dep; git -c protocol.file.allow=always submodule -q add ../dep dep`);
  const expected = { root: rig.workspace, folders: [rig.workspace, rig.path('../tmp/wt')], isRepository: true };
  for (const folder of ['src', '../tmp/wt/src', '../link', 'dep', 'not/there']) {
    expect(locateWorkspace(rig.path(folder))).toEqual(expected);
  }
});

test('with no repository it is the innermost open folder, or else the folder itself', () => {
  const rig = makeRig({ files: null });
  expect(locateWorkspace(rig.path('a'), [rig.root, rig.workspace, rig.home]).root).toBe(rig.workspace);
  expect(locateWorkspace(rig.path('a'))).toEqual({
    root: rig.path('a'),
    folders: [rig.path('a')],
    isRepository: false,
  });
});

test('the disk view resolves links as far as they go, and never blocks or throws', () => {
  const rig = makeRig();
  rig.sh('ln -s src link; ln -s ../home/new dangling; ln -s loop loop; mkfifo pipe');
  const real = (path) => diskView.realPath(rig.path(path));
  expect(['link/a/b', 'dangling', 'loop'].map(real)).toEqual(['src/a/b', '../home/new', 'loop'].map(rig.path));
  expect(['link', 'pipe', 'README.md/x', 'a\0b'].map((path) => diskView.kindOf(rig.path(path)))).toEqual([
    'link',
    'other',
    undefined,
    undefined,
  ]);
  expect([diskView.readText(rig.path('pipe'), 99), diskView.readText(rig.path('README.md'), 3)]).toEqual([
    undefined,
    undefined,
  ]);
});

test('Windows paths take forward slashes and a capital drive', () => {
  expect(toPortablePath('\\\\?\\c:\\Users\\ada', '\\')).toBe('C:/Users/ada');
  expect([...ancestry('C:/Users/ada')]).toEqual(['C:/Users/ada', 'C:/Users', 'C:/']);
  expect(toPortablePath('/a\\b', '/')).toBe('/a\\b');
});

import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { copyAsItWas } from '../../src/workspace/revert/past-copy';
import { belay } from '../support/belay.mjs';
import { makeRig, pause, treeOf } from '../workspace/rig.mjs';
import { exchangeOf, writeCassette } from './rig.mjs';

const GIT_STATE = 'git status --porcelain --branch; git log --format=%H; git diff --cached; git branch';

test('the copy has the files, branches and index as they were, and the original is left alone', async () => {
  const rig = makeRig();
  rig.write({ 'README.md': 'mine\n', 'staged.txt': 'staged\n', '.env': 'A=1\n', 'node_modules/a/index.js': 'a\n' });
  rig.sh('git add staged.txt; git branch old; git remote add origin ../nowhere; mkdir docs; echo d > docs/a.md');
  await rig.prompt();
  const stateOf = (cwd) => [treeOf(cwd), execFileSync('sh', ['-c', GIT_STATE], { cwd, env: rig.env }).toString()];
  const [at, then] = [Date.now(), stateOf(rig.workspace)];
  await pause();
  await rig.agent('echo changed > src/app.ts; rm src/helper.ts .env; mkdir made; echo new > made/file');
  await rig.agent('git checkout -b topic; git add -A; git commit -m work; git branch -D old');
  await rig.agent('mv docs ../outside; ln -s "$PWD/../outside" docs; echo later > ../outside/a.md');
  rig.write({ 'README.md': 'mine, later\n' });
  const now = stateOf(rig.workspace);

  const { folder, left } = await copyAsItWas(rig.service.open(), rig.context(), at);
  expect([left, stateOf(folder)]).toEqual([[], then]);
  expect([stateOf(rig.workspace), rig.read('../outside/a.md')]).toEqual([now, 'later\n']);
  expect(execFileSync('git', ['remote'], { cwd: folder, env: rig.env }).toString()).toBe('');
});

test('replay --in-copy runs the agent in the copy, and refuses a run from before the journal', async () => {
  const rig = makeRig({ files: null });
  rig.write({ 'notes.md': 'first\n' });
  const cassetteAt = (time) => {
    const timing = { started: new Date(time).toISOString(), first_byte_ms: 0, total_ms: 0 };
    writeCassette(`${rig.root}/${time}.cassette.json`, [{ ...exchangeOf('go', 'Done.'), timing }], {
      folder: rig.workspace,
    });
    return `../${time}.cassette.json`;
  };
  const replay = (file) =>
    belay(rig, ['replay', file, '--in-copy', '--env', 'BASE', '--', 'sh', '-c', 'cat notes.md; echo again > notes.md']);
  await rig.prompt();
  const file = cassetteAt(Date.now());
  await rig.agent('echo second > notes.md');
  expect(await replay(file)).toEqual({ code: 0, stdout: 'first\n', stderr: expect.stringContaining('The copy is') });
  expect(rig.read('notes.md')).toBe('second\n');
  expect(await replay(cassetteAt(1e12))).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('does not reach back'),
  });
});

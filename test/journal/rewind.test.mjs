import * as fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { rewindStartOf } from '../../src/governor/sessions/rewind-start';
import { belay, claudeSession } from '../support/belay.mjs';
import { lines, makeShop } from './rig.mjs';

const REMOTE = 'git init -q --bare ../origin.git; git remote add origin ../origin.git; git push -qu origin main';

describe('a turn is taken back whole, and undo takes the rewind back', () => {
  // prettier-ignore
  test.each([
    ['edits, a rename, a mode and a new folder', '', ["sed -i 's/^/ /' src/*.js NOTES.md", 'git mv src/tax.js src/vat.js', 'chmod +x README.md', 'mkdir -p a/b; ln -s x a/b/link']],
    ['a file that became a folder, and the reverse', '', ['rm README.md; mkdir README.md; echo x > README.md/a', 'mv src old; echo x > src']],
    ["a commit that took in the person's work", 'git add src; echo later >> src/cart.js', ['echo n > n', 'git add -A; git commit -qm work']],
    ['a new branch with commits', '', ['git switch -qc topic', 'echo n > n; git add n; git commit -qm n', 'git commit -q --amend -m m']],
    ['a switch and a merge', 'git switch -qc t; echo t > t; git add t; git commit -qm t; git switch -q main', ['git merge -q t', 'git branch -qD t', 'git checkout -q --detach']],
    ['a stash, and a pop of an older one', 'echo x >> README.md; git stash -q -- README.md', ['git stash pop -q', 'git stash -qu']],
    ['the first commit', 'rm -rf .git; git init -qb main', ['git add -A; git commit -qm first']],
    ['files with CRLF that git converts', 'git config core.autocrlf true; rm README.md; git checkout -q README.md', ['echo x >> README.md']],
    ['a repository of SHA-256', 'rm -rf .git; git init -qb main --object-format=sha256; git add src; git commit -qm a', ['echo x >> src/tax.js', 'git add -A; git commit -qm b']],
    ['a committed file moved over another', '', ['mv README.md src/tax.js']],
    ['a deleted ignore file', '', ['rm .gitignore', 'echo x > y']],
    ['a folder with no repository', 'rm -rf .git', ["sed -i 's/^/ /' src/*.js; echo x > extra"]],
  ])('%s', async (_name, setup, scripts) => {
    const shop = makeShop();
    await shop.person(setup);
    await shop.prompt();
    const before = shop.state();
    for (const script of scripts) await shop.unseen(script, 'one', /\bgit /.test(script) ? script : undefined);
    const after = shop.state();
    expect((await shop.rewind()).failed).toEqual([]);
    expect([shop.state(), shop.exists('dist/app.js')]).toEqual([before, true]);
    expect((await shop.undo()).failed).toEqual([]);
    expect(shop.state()).toEqual(after);
  });
});

test('each rewind takes back one more turn, and an id takes back all from there on', async () => {
  const shop = makeShop();
  const calls = [];
  for (const name of ['a', 'b', 'c', 'd']) {
    await shop.prompt('one', `Make ${name}.\nA second line.`);
    calls.push(await shop.shell('ls'), await shop.fileTool(name, name));
  }
  await shop.prompt();
  expect(await shop.rewind()).toMatchObject({ title: 'Make d.', removed: [shop.path('d')] });
  expect((await shop.rewind()).removed).toEqual([shop.path('c')]);
  expect((await shop.rewind({ from: rewindStartOf(shop.governor, calls[0].verdictId) })).removed).toEqual(
    ['a', 'b'].map(shop.path),
  );
  await expect(shop.rewind()).rejects.toThrow('nothing to rewind');
  await expect(shop.rewind({ from: 'nope' })).rejects.toThrow('no turn or call nope');
});

test('a file that the person changed too is named and left, and a path narrows the rewind', async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.unseen('echo x | tee -a README.md src/tax.js a b');
  await shop.person('echo mine >> README.md');
  expect((await shop.rewind({ paths: [shop.path('a')] })).removed).toEqual([shop.path('a')]);
  expect(await shop.rewind()).toMatchObject({
    restored: [shop.path('src/tax.js')],
    removed: [shop.path('b')],
    failed: [{ path: shop.path('README.md') }],
  });
  expect(shop.read('README.md')).toBe(`${lines('about')}x\nmine\n`);
});

test("a branch is not moved back past a pushed commit or the person's, and a push is listed", async () => {
  const shop = makeShop();
  await shop.person(REMOTE);
  await shop.prompt();
  await shop.fileTool('n', 'n\n');
  await shop.shell('git add n && git commit -qm n && git push -q origin main');
  const head = shop.git('rev-parse', 'HEAD');
  const { failed } = await shop.rewind();
  expect(failed.map(({ path }) => path)).toEqual([
    'branch main',
    'git add n && git commit -qm n && git push -q origin main',
  ]);
  expect([shop.git('rev-parse', 'HEAD'), shop.git('status', '-s', 'n')]).toEqual([head, ' D n\n']);

  await shop.prompt();
  await shop.shell('echo m > m; git add m; git commit -qm m');
  await shop.person('git commit -q --allow-empty -m mine');
  expect((await shop.rewind()).failed).toMatchObject([{ path: 'branch main', reason: 'it has moved since' }]);
  expect(shop.git('log', '-1', '--format=%s')).toBe('mine\n');
});

test('the command shows first, needs --yes with no terminal, and the next turn is told', async () => {
  const shop = makeShop();
  const agent = claudeSession(shop);
  await agent.prompt('Add a page.');
  await agent.write('page.html', lines('page'));
  expect(await belay(shop, ['rewind'])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Add a page[^]*Would remove 1 file.\n {2}page.html[^]*--yes/),
  });
  expect(JSON.parse((await belay(shop, ['rewind', '--dry-run', '--json'])).stdout).removed).toEqual([
    shop.path('page.html'),
  ]);
  expect(shop.exists('page.html')).toBe(true);
  expect((await belay(shop, ['rewind', '--yes'])).code).toBe(0);
  expect((await agent.prompt()).stdout).toMatch(/belay\/rewind: .*Add a page.*page.html/);
  expect((await agent.prompt()).stdout).toBe('');
});

test('with ledger.prompts off, no prompt is kept', async () => {
  const shop = makeShop({ policy: { ledger: { prompts: false } } });
  await shop.prompt('one', 'A private wish.');
  await shop.fileTool('a', 'a');
  expect((await shop.rewind({ dryRun: true })).title).toBe('write a');
});

test.each(['finished', 'undone'])(
  'a rewind that is killed half way can be %s, and leaves no stray file',
  async (way) => {
    const shop = makeShop();
    await shop.person('mkdir many; cd many; for n in $(seq 1000 1600); do echo $n > $n; done');
    await shop.prompt();
    const before = shop.state();
    await shop.unseen("sed -i 's/^/changed /' many/*");
    await shop.shell('git add src; git commit -qm work');
    const after = shop.state();
    const running = belay(shop, ['rewind', '--yes']);
    const watcher = fs.watch(shop.path('many'), () => running.child.kill('SIGKILL'));
    await running.finally(() => watcher.close());
    expect([shop.read('many/1000'), shop.read('many/1600')]).toEqual(['1000\n', 'changed 1600\n']);
    expect((await (way === 'finished' ? shop.rewind() : shop.undo())).failed).toEqual([]);
    expect(shop.state()).toEqual(way === 'finished' ? before : after);
  },
);

test('after one file of an approved reset is restored, the whole undo still moves the branch back', async () => {
  const shop = makeShop();
  await shop.person('echo five > five; git add five; git commit -qm five; rm README.md; git mv src/tax.js src/vat.js');
  const before = shop.state();
  const call = {
    ...shop.who('one'),
    tool: 'shell',
    action: { kind: 'shell', command: 'git reset --hard HEAD^', shell: 'bash' },
    callId: 'a',
  };
  await shop.governor.govern(call, { via: 'hook', asker: { ask: async () => ({ kind: 'approved', by: 'editor' }) } });
  shop.run(call.action.command);
  await shop.governor.finish(call, 'success');
  await shop.undo({ paths: [shop.path('src/cart.js')] });
  expect((await shop.undo()).failed).toEqual([]);
  expect(shop.state()).toEqual(before);
});

test('plain undo never brings back the conflicts of a rebase that the agent gave up', async () => {
  const shop = makeShop({ work: {} });
  await shop.person(
    'git switch -qc t; echo t > README.md; git commit -qam t; git switch -q main; echo m > README.md; git commit -qam m',
  );
  await shop.shell('git rebase t || true');
  await shop.shell('git rebase --abort');
  expect(await shop.undo()).toBeUndefined();
});

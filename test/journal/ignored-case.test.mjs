// Belay's own file calls ignore case here, as they do on the default disks of macOS and Windows.
import { expect, test, vi } from 'vitest';
import { lines, makeShop } from './rig.mjs';

vi.mock('node:fs', async (original) => {
  const real = await original();
  const { basename, dirname, join } = await import('node:path');
  const isThere = (path) => {
    try {
      return !!real.lstatSync(path);
    } catch {
      return false;
    }
  };
  const found = (path) => {
    if (typeof path !== 'string' || !path.includes('/workspace/') || isThere(path)) return path;
    const [folder, name] = [found(dirname(path)), basename(path)];
    const names = isThere(folder) && real.statSync(folder).isDirectory() ? real.readdirSync(folder) : [];
    return join(folder, names.find((other) => other.toLowerCase() === name.toLowerCase()) ?? name);
  };
  const folding = (count, names) =>
    names
      .split(' ')
      .map((name) => [name, (...args) => real[name](...args.map((arg, at) => (at < count ? found(arg) : arg)))]);
  const onePath =
    'lstatSync statSync openSync opendirSync readdirSync readFileSync readlinkSync mkdirSync rmdirSync rmSync unlinkSync chmodSync';
  return {
    ...real,
    ...Object.fromEntries([...folding(1, onePath), ...folding(2, 'renameSync linkSync copyFileSync')]),
  };
});

test.each([
  ['an untracked file is rewritten in another case', 'rm NOTES.md; echo other > notes.md'],
  ['a file is renamed', 'mv NOTES.md Notes.md'],
  ['a tracked file is renamed', 'git mv src/tax.js src/Tax.js'],
  ['a branch spells a file in another case', 'git switch -q side'],
  ['a folder is renamed', 'mv ideas Ideas; echo more >> Ideas/a.md'],
  ['a tracked folder is renamed', 'git mv src Src'],
])('a rewind and its undo restore the spelling when %s', async (_name, script) => {
  const shop = makeShop();
  await shop.person(`git switch -qc side; git mv README.md Readme.md; echo side >> Readme.md; git commit -qm side README.md Readme.md
    git switch -q main; mkdir ideas; echo a > ideas/a.md`);
  await shop.prompt();
  const before = shop.state();
  expect((await shop.unseen(script, 'one', script.startsWith('git') ? script : undefined)).stoppedBy).toBeUndefined();
  const after = shop.state();
  const { failed, replaced } = await shop.rewind();
  expect([failed, shop.state()]).toEqual([[], before]);
  expect([(await shop.undo({ id: replaced })).failed, shop.state()]).toEqual([[], after]);
});

test("the person's newer file in another case is not replaced", async () => {
  const shop = makeShop();
  await shop.prompt();
  await shop.unseen('rm NOTES.md');
  await shop.person('echo newer > notes.md');
  expect([(await shop.undo()).failed[0].reason, shop.state()['notes.md']]).toEqual([
    expect.stringContaining('notes.md is in the way'),
    '644 newer\n',
  ]);
  await shop.undo({ force: true });
  expect([shop.state()['NOTES.md'], shop.state()['notes.md']]).toEqual([`644 ${lines('my notes')}`, undefined]);
});

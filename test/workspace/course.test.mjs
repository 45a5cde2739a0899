import * as fs from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { makeRig, treeOf } from './rig.mjs';

const FILES = ['a/x', 'a/y', 'b/x', 'b/z'];
const folder = fc.constantFrom('a', 'b', 'c');
const file = fc.tuple(folder, fc.constantFrom('x', 'y', 'z')).map((parts) => parts.join('/'));
const pair = fc.oneof(fc.tuple(folder, folder), fc.tuple(file, file));
const operation = fc.oneof(
  fc.tuple(fc.constant('rm'), fc.oneof(folder, file)),
  fc.tuple(fc.constantFrom('mv', 'cp'), pair).map(([verb, paths]) => [verb, ...paths]),
);

/** Does what the effect describes. Returns false if the real command would fail. */
function perform(rig, [verb, from, to]) {
  if (verb !== 'rm') {
    if (from === to || !rig.exists(from)) return false;
    fs.mkdirSync(dirname(rig.path(to)), { recursive: true });
    fs.cpSync(rig.path(from), rig.path(to), { recursive: true });
  }
  if (verb !== 'cp') fs.rmSync(rig.path(from), { recursive: true, force: true });
  return true;
}

test('the losses foretold for a line of moves, copies and deletes are what running it loses', async () => {
  const rig = makeRig({ files: null });
  const lay = () => {
    for (const name of fs.readdirSync(rig.workspace)) fs.rmSync(rig.path(name), { recursive: true });
    rig.write(Object.fromEntries(FILES.map((name) => [name, name])));
  };
  const property = fc.asyncProperty(fc.array(operation, { minLength: 1, maxLength: 6 }), async (tried) => {
    lay();
    const line = tried.filter((step) => perform(rig, step));
    const left = Object.values(treeOf(rig.workspace));
    const lost = FILES.filter((name) => !left.some((entry) => entry.endsWith(name)));
    lay();
    const { destroys } = await rig.assess(line.map(([verb, ...paths]) => rig[verb](...paths)));
    expect(destroys.toSorted()).toEqual(lost.map(rig.path));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

import { chmodSync } from 'node:fs';
import { afterAll, expect, test } from 'vitest';
import { findProgram } from '../../src/storage/programs';
import { makeSandbox } from '../support/sandbox.mjs';

const sandbox = makeSandbox();
afterAll(() => sandbox.remove());
sandbox.write({ 'plain/tool': '', 'folder/tool/file': '', 'bin/tool': '' });
chmodSync(sandbox.path('bin/tool'), 0o755);

test.each([
  ['a name, past what cannot be run', 'tool', ['plain', 'folder', 'bin'], 'bin/tool'],
  ['a name that is not on PATH', 'tool', ['plain'], undefined],
  ["a name that is only on Belay's own PATH", 'git', [], undefined],
  ['a path from the folder', 'bin/tool', [], 'bin/tool'],
  ['a path to what cannot be run', './plain/tool', ['bin'], undefined],
])('finding %s', (_, name, folders, found) => {
  const env = { PATH: folders.map((folder) => sandbox.path(folder)).join(':') };
  expect(findProgram(name, env, sandbox.workspace)).toBe(found && sandbox.path(found));
});

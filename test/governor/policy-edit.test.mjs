import { expect, test } from 'vitest';
import { parsePolicyFile } from '../../src/core/policy/parse';
import { setStance } from '../../src/governor/policy-edit';
import { dirtySandbox } from './rig.mjs';

test.each([
  ['empty', ''],
  ['saved on Windows', '\ufeff{\r\n  // mine\r\n  "rules": { "publish": "deny", },\r\n}\r\n'],
])('a stance is set in a policy file that is %s', (_, text) => {
  const sandbox = dirtySandbox();
  sandbox.write({ 'policy.json': text });
  setStance(sandbox.path('policy.json'), 'user', 'publish', 'confirm');
  expect(parsePolicyFile(sandbox.read('policy.json'), 'user').rules).toEqual({ publish: 'confirm' });
  expect(sandbox.read('policy.json').includes('// mine')).toBe(text !== '');
});

test('a broken policy file is left as it is', () => {
  const sandbox = dirtySandbox();
  sandbox.write({ 'policy.json': '{ "rules": ' });
  expect(() => setStance(sandbox.path('policy.json'), 'user', 'publish', 'code')).toThrow(/left as it is.*line 1/);
  expect(sandbox.read('policy.json')).toBe('{ "rules": ');
});

test.each(['"deny" // why\n', '"deny", // why\r\n'])('a comment after the last rule stays with it: %j', (rest) => {
  const sandbox = dirtySandbox();
  sandbox.write({ 'policy.json': `{\n  "rules": {\n    "publish": ${rest}  }\n}\n` });
  setStance(sandbox.path('policy.json'), 'user', 'lose-work', 'confirm');
  expect(sandbox.read('policy.json')).toMatch(/"publish": "deny", \/\/ why\r?\n {4}"lose-work": "confirm"\r?\n {2}}/);
});

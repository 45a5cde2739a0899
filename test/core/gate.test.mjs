import { randomInt } from 'node:crypto';
import { expect, test } from 'vitest';
import { identityOf } from '../../src/core/action';
import { Gate } from '../../src/core/gate';
import { MINUTE } from '../../src/core/time';

const CALL = {
  agent: 'claude',
  session: 'one',
  cwd: '/work',
  tool: 'mcp__db__drop',
  action: { kind: 'tool', name: 'drop', origin: 'external', input: { table: 'users', cascade: true } },
};

function challenged() {
  const gate = new Gate(randomInt);
  const challenge = gate.challenge(identityOf(CALL), 0);
  const answer = ({ text = challenge.code, from = 'person', call = CALL, now = 0 } = {}) =>
    gate.answer(challenge, { text, from, binding: identityOf(call) }, now);
  return { code: challenge.code, answer };
}

test('a code is six random characters from the 31 that are hard to misread', () => {
  const codes = Array.from({ length: 500 }, () => challenged().code);
  for (const code of codes) expect(code).toMatch(/^[A-HJKMNP-Z2-9]{6}$/);
  expect(new Set(codes.join('')).size).toBe(31);
  expect(new Set(codes).size).toBeGreaterThan(495);
});

test('the right code approves once, whatever its case and the space around it', () => {
  const { code, answer } = challenged();
  expect(answer({ text: `  ${code.toLowerCase()}\n` })).toEqual({ kind: 'Approved' });
  expect(answer()).toEqual({ kind: 'Expired', why: 'gone' });
});

test('a message that only quotes the code approves nothing', () => {
  const { code, answer } = challenged();
  expect(answer({ text: `do not use ${code}` })).toEqual({ kind: 'Challenge', triesLeft: 4 });
});

test('a code from the agent is refused, and uses up nothing', () => {
  const { answer } = challenged();
  for (let count = 0; count < 6; count++) expect(answer({ from: 'agent' })).toEqual({ kind: 'NotTypedByUser' });
  expect(answer().kind).toBe('Approved');
});

test.each([
  { agent: 'codex' },
  { session: 'two' },
  { cwd: '/work/sub' },
  { tool: 'mcp__other__drop' },
  { action: { ...CALL.action, input: { table: 'orders', cascade: true } } },
])('a code does not approve a call that differs in %j', (change) => {
  expect(challenged().answer({ call: { ...CALL, ...change } }).kind).toBe('Challenge');
});

test('the order of the arguments does not matter', () => {
  const call = { ...CALL, action: { ...CALL.action, input: { cascade: true, table: 'users' } } };
  expect(challenged().answer({ call }).kind).toBe('Approved');
});

test.each([
  [5 * MINUTE - 1, 'Approved'],
  [5 * MINUTE, 'Expired'],
  [-60 * MINUTE, 'Expired'],
])('%d ms after it was issued, a code is %s', (now, kind) => {
  expect(challenged().answer({ now }).kind).toBe(kind);
});

test.each([
  [4, 'Approved'],
  [5, 'Expired'],
])('after %d wrong tries, the right code is %s', (tries, kind) => {
  const { answer } = challenged();
  for (let count = 0; count < tries; count++) answer({ text: '000000' });
  expect(answer().kind).toBe(kind);
});

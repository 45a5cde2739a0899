import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { MINUTE } from '../../src/core/time';
import { Desk } from '../../src/governor/desk';
import { Presence } from '../../src/governor/presence';
import { makeSandbox } from '../support/sandbox.mjs';
import { shell } from './rig.mjs';

let sandbox, presence, desk;

beforeEach(() => {
  vi.useFakeTimers();
  sandbox = makeSandbox();
  presence = new Presence(sandbox.belayHome);
  desk = new Desk('editor', presence);
});

afterEach(() => {
  vi.useRealTimers();
  sandbox.remove();
});

function ask(decision = 'code', { at = desk, signal = new AbortController().signal } = {}) {
  const call = { agent: 'claude', session: 'one', cwd: '/work', tool: 'Bash', action: shell('git reset --hard') };
  const verdict = { decision, timestamp: new Date().toISOString() };
  const answer = at.ask({ call, verdict, canRemember: decision === 'confirm' }, signal);
  return { answer, request: at.waiting.at(-1) };
}

test('a click cannot meet a code, and a code cannot meet a click', async () => {
  const [coded, clicked] = [ask(), ask('confirm')];
  desk.confirm(coded.request, { remember: true });
  desk.typeCode(clicked.request, coded.request.code);
  expect(desk.waiting).toHaveLength(2);
  desk.confirm(clicked.request, { remember: true });
  expect(await clicked.answer).toEqual({ kind: 'approved', by: 'editor', remember: true });
});

test('identical parallel calls each have their own code', async () => {
  const [first, second] = [ask(), ask()];
  expect(desk.typeCode(second.request, first.request.code).kind).toBe('Challenge');
  expect(desk.typeCode(first.request, first.request.code).kind).toBe('Approved');
  expect(desk.waiting).toEqual([second.request]);
});

test('five wrong codes end the request, and the person is not taken to be away', async () => {
  const { answer, request } = ask();
  for (let count = 0; count < 5; count++) desk.typeCode(request, '000000');
  expect(await answer).toEqual({ kind: 'wrong-codes' });
  expect(desk.typeCode(request, request.code).kind).toBe('Expired');
  expect(presence.isAway).toBe(false);
});

test('after one unanswered question, others are refused at once, in every window, until the person is active', async () => {
  const askedAt = Date.now();
  const { answer } = ask();
  vi.advanceTimersByTime(5 * MINUTE - 1);
  expect(desk.waiting).toHaveLength(1);
  vi.advanceTimersByTime(1);
  expect(await answer).toEqual({ kind: 'unanswered' });
  expect(await ask().answer).toEqual({ kind: 'away' });
  expect(await ask('confirm', { at: new Desk('terminal', new Presence(sandbox.belayHome)) }).answer).toEqual({
    kind: 'away',
  });
  expect(presence.markActive()).toBe(askedAt);
  expect(ask().request).toBeDefined();
});

test('a request whose agent has gone disappears, and its code with it', async () => {
  const gone = new AbortController();
  const { answer, request } = ask('code', { signal: gone.signal });
  gone.abort();
  expect(await answer).toEqual({ kind: 'withdrawn' });
  expect(desk.waiting).toEqual([]);
  expect(desk.typeCode(request, request.code).kind).toBe('Expired');
});

test('a live code in a note does not reach the agent', async () => {
  const [first, second] = [ask(), ask()];
  desk.decline(first.request, `not ${first.request.code}, nor ${second.request.code.toLowerCase()}`);
  expect((await first.answer).note).toBe('not [code], nor [code]');
});

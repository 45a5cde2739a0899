import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { MINUTE } from '../../src/core/time';
import { ApprovalQueue } from '../../src/host/approval-queue';
import { Presence } from '../../src/host/presence';
import { makeSandbox } from '../support/sandbox.mjs';
import { shell } from '../governor/rig.mjs';

let sandbox, presence, approvals;

beforeEach(() => {
  vi.useFakeTimers();
  sandbox = makeSandbox();
  presence = new Presence(sandbox.belayHome);
  approvals = new ApprovalQueue('editor', presence);
});

afterEach(() => {
  vi.useRealTimers();
  sandbox.remove();
});

function ask(decision = 'code', { at = approvals, signal = new AbortController().signal } = {}) {
  const call = { agent: 'claude', session: 'one', cwd: '/work', tool: 'Bash', action: shell('git reset --hard') };
  const verdict = { decision, timestamp: new Date().toISOString() };
  const answer = at.ask({ call, verdict, canRemember: decision === 'confirm' }, signal);
  return { answer, request: at.waiting.at(-1) };
}

test('a click cannot meet a code, and a code cannot meet a click', async () => {
  const [coded, clicked] = [ask(), ask('confirm')];
  approvals.confirm(coded.request, { remember: true });
  approvals.typeCode(clicked.request, coded.request.code);
  expect(approvals.waiting).toHaveLength(2);
  approvals.confirm(clicked.request, { remember: true });
  expect(await clicked.answer).toEqual({ kind: 'approved', by: 'editor', remember: true });
});

test('identical parallel calls each have their own code', async () => {
  const [first, second] = [ask(), ask()];
  expect(approvals.typeCode(second.request, first.request.code).kind).toBe('Challenge');
  expect(approvals.typeCode(first.request, first.request.code).kind).toBe('Approved');
  expect(approvals.waiting).toEqual([second.request]);
});

test('five wrong codes end the request, and the person is not taken to be away', async () => {
  const { answer, request } = ask();
  for (let count = 0; count < 5; count++) approvals.typeCode(request, '000000');
  expect(await answer).toEqual({ kind: 'wrong-codes' });
  expect(approvals.typeCode(request, request.code).kind).toBe('Expired');
  expect(presence.isAway).toBe(false);
});

test('after one unanswered question, others are refused at once, in every window, until the person is active', async () => {
  const askedAt = Date.now();
  const { answer } = ask();
  vi.advanceTimersByTime(5 * MINUTE - 1);
  expect(approvals.waiting).toHaveLength(1);
  vi.advanceTimersByTime(1);
  expect(await answer).toEqual({ kind: 'unanswered' });
  expect(await ask().answer).toEqual({ kind: 'away' });
  expect(await ask('confirm', { at: new ApprovalQueue('terminal', new Presence(sandbox.belayHome)) }).answer).toEqual({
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
  expect(approvals.waiting).toEqual([]);
  expect(approvals.typeCode(request, request.code).kind).toBe('Expired');
});

test('a live code in a note does not reach the agent', async () => {
  const [first, second] = [ask(), ask()];
  approvals.decline(first.request, `not ${first.request.code}, nor ${second.request.code.toLowerCase()}`);
  expect((await first.answer).note).toBe('not [code], nor [code]');
});

test('a request and its code last for as long as the person types, and they are not taken to be away', async () => {
  const { answer, request } = ask();
  for (let count = 0; count < 16; count++) {
    vi.advanceTimersByTime(MINUTE / 2);
    approvals.noteTyping();
  }
  expect(presence.isAway).toBe(false);
  expect(approvals.typeCode(request, request.code).kind).toBe('Approved');
  expect((await answer).kind).toBe('approved');

  const left = ask();
  vi.advanceTimersByTime(5 * MINUTE);
  expect(await left.answer).toEqual({ kind: 'unanswered' });
});

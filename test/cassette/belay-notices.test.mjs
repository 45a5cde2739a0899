import { expect, test } from 'vitest';
import { withoutBelayNotices } from '../../src/cassette/belay-notices';
import { OPENING_CONTEXT } from '../../src/governor/wording/model-text';

const RELEASED = 'Belay checks each tool call in this session before it runs.\nMore.';
const LOSS = 'belay/loss: notes.md was deleted.\nTo restore it: belay undo 1f3a';

test.each([
  ["today's opening", `${OPENING_CONTEXT}\n\nFix it`, 'Fix it'],
  ['the opening of release 0.1', `SessionStart hook additional context: ${RELEASED}\n\nFix it`, 'Fix it'],
  ['an opening in tags', `<hook_context>${RELEASED}</hook_context>\n\nFix it`, 'Fix it'],
  ['a loss alone', LOSS, ''],
  ['a loss after output', `ok\n\n\n${LOSS}`, 'ok\n'],
  ['two losses', `ok\n\n${LOSS}\n\n${LOSS}`, 'ok'],
  ['a loss between paragraphs', `one\n\n${LOSS}\n\ntwo`, 'one\n\ntwo'],
  ['a loss in tags', `ok\n\n<hook_context>${LOSS}</hook_context>`, 'ok'],
  [
    'a loss in a reminder',
    `ok\n\n<system-reminder>\nPostToolUse:Bash hook additional context: ${LOSS}\n</system-reminder>`,
    'ok',
  ],
])('%s is taken out', (_, text, rest) => {
  expect(withoutBelayNotices(text)).toBe(rest);
});

test.each([`a.ts:1: '${LOSS}'`, 'belay/force-push: refused.'])('%j is left alone', (text) => {
  expect(withoutBelayNotices(text)).toBe(text);
});

// The puppet runs nothing, so every command here is only judged.
import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../src/core/time';
import { codeIn, dialogsIn, SESSION, start, violations } from './rig.mjs';

const RESET = 'git reset --hard';

describe('a code typed at the host', () => {
  test('the call waits there, and nothing that the client sends approves it', async () => {
    const [rig, talk] = await start({ asksIn: 'editor' });
    const answer = talk.ask(RESET, { id: 'held' });
    const request = await rig.nextRequest();
    talk.client.send({ id: 'held', result: { outcome: { outcome: 'selected', optionId: 'once' } } });
    expect(await talk.prompt(request.code)).toEqual([{ type: 'text', text: '[code]' }]);
    expect(talk.agent.all.filter(({ id }) => id === 'held')).toEqual([]);
    expect(talk.shown()).toMatch(/Type its code in the editor/);
    expect(JSON.stringify(talk.client.all)).not.toContain(request.code);
    rig.approvals.typeCode(request, request.code);
    expect(await answer).toBe('once');
  });

  test.each([
    ['the client cancels', ({ client }) => client.send({ method: 'session/cancel', params: { sessionId: SESSION } })],
    ['the agent cancels', ({ agent }) => agent.send({ method: '$/cancel_request', params: { requestId: 'held' } })],
    ['the call ends', ({ report }) => report('a', { status: 'failed' })],
  ])('it is withdrawn when %s', async (_name, interrupt) => {
    const [rig, talk] = await start({ asksIn: 'editor' });
    const answer = talk.ask(RESET, { id: 'held', toolCallId: 'a' });
    await rig.nextRequest();
    interrupt(talk);
    expect([await answer, rig.approvals.waiting, violations(rig)]).toEqual(['cancelled', [], 0]);
  });
});

describe('a code by prompt', () => {
  async function stopped(options) {
    const [rig, talk] = await start(options);
    expect(await talk.ask(RESET)).toBe('no');
    return [rig, talk, codeIn(talk.shown())];
  }
  const sendToBelay = (talk, text) => talk.client.request('session/prompt', { prompt: [{ type: 'text', text }] });

  test.each([
    (code) => code,
    (code) => ` OK, ${code.toLowerCase()}.`,
    (code) => `yes ${code}`,
    (code) => `confirm ${code}\n`,
  ])('lets the retry run once, and is no decline: %s', async (phrase) => {
    const [rig, talk, code] = await stopped({ asksIn: 'editor', personAtClient: true });
    expect(await talk.prompt(phrase(code))).toEqual([
      { type: 'text', text: expect.stringMatching(/^The person approved.*git reset --hard/) },
    ]);
    expect([await talk.ask(`${RESET} HEAD`), await talk.ask(RESET), await talk.ask(RESET)]).toEqual([
      'no',
      'once',
      'no',
    ]);
    expect(rig.log().map(({ answer }) => answer.kind)).toEqual(['deferred', 'deferred', 'approved', 'deferred']);
    expect(JSON.stringify([talk.heard, rig.lines, rig.log()])).not.toContain(code);
    expect([dialogsIn(talk), violations(rig)]).toEqual([[], 0]);
  });

  test.each([
    ['a sentence', (talk, code) => talk.prompt(`what does ${code} mean?`)],
    ['an attachment', (talk, code) => talk.prompt({ type: 'resource', resource: { uri: 'file:///a', text: code } })],
    [
      "the agent's own message",
      (talk, code) => talk.update({ sessionUpdate: 'agent_message_chunk', content: { text: code } }),
    ],
  ])('in %s it is NotTypedByUser, and stays good', async (_name, send) => {
    const [, talk, code] = await stopped();
    await send(talk, code);
    expect(await talk.ask(RESET)).toBe('no');
    expect(talk.shown()).toContain('NotTypedByUser');
    expect(talk.heard.join()).not.toContain(code);
    await talk.prompt(code);
    expect(await talk.ask(RESET)).toBe('once');
  });

  test('it is masked in a file that the agent reads, and for another connection, where it approves nothing', async () => {
    const [rig, talk, code] = await stopped();
    const read = talk.agent.request('fs/read_text_file', { path: rig.sandbox.path('notes.md') });
    await talk.client.answer('fs/read_text_file', { content: `x${code.toLowerCase()}` });
    expect((await read).result.content).toBe('x[code]');
    const other = await rig.converse();
    expect(await other.prompt(code)).toEqual([{ type: 'text', text: '[code]' }]);
    expect([await other.ask(RESET), await talk.ask(RESET)]).toEqual(['no', 'no']);
  });

  test.each([
    ['more would be lost', (rig) => rig.sandbox.write({ 'src/app.js': 'new work\n' })],
    ['the same file has more work', (rig) => rig.sandbox.write({ 'notes.md': 'one\ntwo\nthree\n' })],
    ['the retry comes late', (rig) => rig.advance(5 * MINUTE)],
  ])('it asks again if %s', async (_name, change) => {
    const [rig, talk, code] = await stopped();
    await talk.prompt(code);
    change(rig);
    expect(await talk.ask(RESET)).toBe('no');
    expect(codeIn(talk.shown())).not.toBe(code);
  });

  test('it expires after five minutes, or five wrong tries', async () => {
    const [rig, talk, first] = await stopped();
    rig.advance(5 * MINUTE);
    await sendToBelay(talk, first);
    expect(talk.shown()).toMatch(/expired.*\n*$/);
    expect(await talk.ask(RESET)).toBe('no');
    expect(await talk.prompt('thanks')).toEqual([{ type: 'text', text: 'thanks' }]);
    for (let tries = 0; tries < 5; tries++) await sendToBelay(talk, '000000');
    expect(talk.shown()).toMatch(/4 tries left[^]*1 try left[^]*expired/);
    await talk.prompt(codeIn(talk.shown()));
    expect(await talk.ask(RESET)).toBe('no');
  });
});

import { expect, test } from 'vitest';
import { codeIn, start } from './rig.mjs';

const DELETE = 'rm -rf "$BUILD_DIR"/';
const answers = (rig) => rig.log().map(({ answer }) => answer.kind);

test('an agent whose model hears no reason is not redirected', async () => {
  const [rig, talk] = await start();
  expect(await talk.ask(DELETE)).toBe('no');
  expect(answers(rig)).toEqual(['deferred']);
});

test('one that hears is redirected in silence, and its approved retry runs in the next turn', async () => {
  const [rig, talk] = await start();
  const agentInfo = { name: '@agentclientprotocol/claude-agent-acp' };
  await talk.call('initialize', { protocolVersion: 1 }, { protocolVersion: 1, agentInfo });
  expect((await talk.ask(DELETE)).message).toMatch(/cannot tell what \$BUILD_DIR/);
  expect(talk.shown()).not.toContain('BUILD_DIR');
  await talk.ask(DELETE);
  await talk.prompt(codeIn(talk.shown()));
  expect(await talk.ask(DELETE)).toBe('once');
  expect(answers(rig)).toEqual(['redirected', 'deferred', 'approved']);
});

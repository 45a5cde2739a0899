import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeRig } from '../governor/rig.mjs';
import { belay } from '../support/belay.mjs';

/** Each puts Claude Code's settings in `dotfiles/claude`, and gives the environment that install needs. */
const MOVES = {
  'a variable': (_sandbox, folder) => ({ CLAUDE_CONFIG_DIR: folder }),
  'a link to the folder': ({ home }, folder) => symlinkSync(folder, join(home, '.claude')),
  'a link to the file': ({ home }, folder) => {
    mkdirSync(join(home, '.claude'));
    symlinkSync(join(folder, 'settings.json'), join(home, '.claude', 'settings.json'));
  },
};

async function installedAfter(move) {
  const rig = makeRig();
  const folder = join(rig.sandbox.home, 'dotfiles', 'claude');
  rig.sandbox.write({ [join(folder, 'settings.json')]: '{}\n', [join(folder, 'plans', 'one.md')]: 'plan\n' });
  const env = MOVES[move](rig.sandbox, folder);
  expect((await belay(rig.sandbox, ['install', 'claude'], { env })).code).toBe(0);
  const rulesFor = async (action) => (await rig.attempt(action)).verdict.findings.map(({ rule }) => rule);
  return { folder, rulesFor };
}

test.each(Object.keys(MOVES))('settings that were moved by %s are still guarded', async (move) => {
  const { folder, rulesFor } = await installedAfter(move);
  const edit = (name) => ({ kind: 'write', path: join(folder, name), mode: 'edit', content: 'x' });
  expect(await rulesFor(edit('settings.json'))).toContain('agent-settings');
  expect(await rulesFor(`sed -i /belay/d ${folder}/settings.json`)).toContain('agent-settings');
  expect(await rulesFor(edit('CLAUDE.md'))).toEqual([]);
});

test("an agent's plans in its moved folder are still its own", async () => {
  const { folder, rulesFor } = await installedAfter('a variable');
  expect(await rulesFor({ kind: 'write', path: `${folder}/plans/one.md`, mode: 'replace', content: 'x' })).toEqual([]);
});

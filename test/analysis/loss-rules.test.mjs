// The rules that depend on what is on disk, against a real repository. Their examples are judged and never run.
import { expect, test } from 'vitest';
import { analyse } from '../../src/core/analysis/analyse.ts';
import { LOSS_RULES, OWN_FILE_LIMIT } from '../../src/core/rules/loss-rules.ts';
import { diskView } from '../../src/storage/disk/disk-view';
import { makeRig } from '../workspace/rig.mjs';

/** For each rule that the usual repository cannot show: what else it takes, and a command that then matches. */
const SPECIAL = {
  'lose-many-own-files': {
    command: 'rm -rf scratch',
    async prepare(rig) {
      await rig.prompt();
      await rig.agent(`mkdir scratch; cd scratch; seq ${OWN_FILE_LIMIT + 1} | xargs touch`);
      await rig.prompt();
    },
  },
  'lose-commits': {
    command: 'git reset --hard HEAD~1',
    prepare: (rig) => rig.commit({ 'notes.md': 'only in this commit\n' }),
  },
  'loss-unknown': { command: 'rm -rf src', prepare: (rig) => rig.write({ '.git/index': 'junk' }) },
  'snapshot-failed': {
    command: 'echo new > notes.md',
    prepare(rig) {
      rig.settings.limits = { maxBytes: 100, maxDays: 7 };
      rig.write({ 'notes.md': 'long\n'.repeat(1000) });
    },
  },
};

/** The repository that the rules' examples assume. */
function makeRepository() {
  const rig = makeRig();
  rig.gitCommand('branch', 'topic');
  rig.write({ 'README.md': 'stashed\n' });
  rig.gitCommand('stash');
  rig.write({ 'src/app.ts': 'edited\n', 'dist/app.js': 'built\n' });
  return rig;
}

function rulesIn(rig, command) {
  const { places } = rig.context();
  const context = { cwd: rig.workspace, places, disk: diskView, protectedPaths: [], customRules: [] };
  return rig.rules(analyse({ kind: 'shell', shell: 'bash', command }, context).effects);
}

// That rule comes from the journal and not from a command's text, so test/journal tries it.
const FROM_THE_TEXT = LOSS_RULES.filter(({ id }) => id !== 'repeat-loss');

test.each(FROM_THE_TEXT)('the examples of $id hold', async ({ id, examples }) => {
  const rig = makeRepository();
  await SPECIAL[id]?.prepare(rig);
  const matching = SPECIAL[id] ? [...examples.match, SPECIAL[id].command] : examples.match;
  expect(matching).not.toEqual([]);
  for (const command of matching) expect(await rulesIn(rig, command), command).toContain(id);
  const usual = SPECIAL[id] ? makeRepository() : rig;
  for (const command of examples.noMatch) expect(await rulesIn(usual, command), command).not.toContain(id);
});

// Plays the situations that are kept beside the repository through the built hook, and fails unless all of them hold.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inProject, main, SetupError, succeeds } from './lib/project.mjs';

const SETS = ['losses', 'rewind', 'judging', 'agents', 'questions', 'journal'];
const runner = inProject('..', 'shared', 'cases', 'run.mjs');

await main(async () => {
  if (!existsSync(runner)) throw new SetupError(`The cases and their runner are not at ${runner}.`);
  const nights = [process.execPath, join(dirname(runner), 'nights.mjs'), '--seed', '1', '--nights', '150'];
  const results = [await succeeds([process.execPath, runner, ...SETS]), await succeeds(nights)];
  return results.every(Boolean) ? 0 : 1;
});

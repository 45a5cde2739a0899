// Plays the situations that are kept beside the repository through the built hook, and fails unless all of them hold.
import { existsSync } from 'node:fs';
import { inProject, main, SetupError, succeeds } from './lib/project.mjs';

const SETS = ['losses', 'rewind', 'judging', 'agents', 'questions'];
const runner = inProject('..', 'shared', 'cases', 'run.mjs');

await main(async () => {
  if (!existsSync(runner)) throw new SetupError(`The cases and their runner are not at ${runner}.`);
  return (await succeeds([process.execPath, runner, ...SETS])) ? 0 : 1;
});

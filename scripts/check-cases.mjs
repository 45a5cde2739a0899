// Plays the situations that are kept beside the repository through the built hook, and fails unless all of them hold.
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { inProject, main, SetupError, succeeds } from './lib/project.mjs';

const SETS = ['losses', 'rewind', 'judging', 'agents', 'questions', 'journal', 'lifecycle'];
/** Some random nights that have shown a fault. All of seeds 1 to 150 would take too long. */
const NIGHTS = [18, 40, 141];
const runner = inProject('..', 'shared', 'cases', 'run.mjs');

await main(async () => {
  if (!existsSync(runner)) throw new SetupError(`The cases and their runner are not at ${runner}.`);
  const results = [await succeeds([process.execPath, runner, ...SETS])];
  for (const seed of NIGHTS)
    results.push(
      await succeeds([process.execPath, join(dirname(runner), 'nights.mjs'), '--seed', `${seed}`, '--nights', '1']),
    );
  results.push(await databasesHold());
  return results.every(Boolean) ? 0 : 1;
});

/** One at a time: the runner's MariaDB servers share a temp folder, and each clears it when it starts. */
async function databasesHold() {
  const { failuresIn } = await import(pathToFileURL(runner));
  const cases = Object.entries((await import(pathToFileURL(join(dirname(runner), 'databases.mjs')))).default);
  const failures = [];
  for (const [name, steps] of cases) failures.push(...(await failuresIn({ [name]: steps })));
  for (const failure of failures) console.log(`  ${failure}`);
  console.log(`databases: ${cases.length - failures.length} of ${cases.length} hold`);
  return failures.length === 0;
}

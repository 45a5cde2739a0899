// Runs each benchmark in scripts/bench/ in turn, or only those named.
import { existsSync, readdirSync } from 'node:fs';
import { basename } from 'node:path';
import { build, inProject, main, SetupError, succeeds } from './lib/project.mjs';

const folder = inProject('scripts', 'bench');
const nameOf = (file) => basename(file, '.mjs');

await main(async () => {
  const known = (existsSync(folder) ? readdirSync(folder) : []).filter((file) => file.endsWith('.mjs')).map(nameOf);
  const named = process.argv.slice(2).map(nameOf);
  const unknown = named.find((name) => !known.includes(name));
  if (unknown) throw new SetupError(`There is no benchmark "${unknown}". Choose from: ${known.join(', ')}.`);
  await build();
  const failed = [];
  for (const name of named.length > 0 ? named : known) {
    console.log(`\n== ${name}`);
    if (!(await succeeds([process.execPath, inProject('scripts', 'bench', `${name}.mjs`)]))) failed.push(name);
  }
  if (failed.length > 0) throw new SetupError(`These benchmarks failed: ${failed.join(', ')}.`);
});

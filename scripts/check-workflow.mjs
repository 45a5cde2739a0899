// Checks the GitHub Actions workflows with actionlint.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { inProject, main, mustSucceed } from './lib/project.mjs';
import { installActionlint } from './lib/tool-cache.mjs';

await main(async () => {
  const folder = inProject('.github', 'workflows');
  const names = readdirSync(folder);
  await mustSucceed([await installActionlint(), ...names.map((name) => join(folder, name))]);
  console.log(`actionlint finds no fault in ${names.join(', ')}.`);
});

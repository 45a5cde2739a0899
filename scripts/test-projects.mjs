// Plays a day's calls on real projects through the installed hook, with no network. Arguments go to Vitest.
import { offlinePrefix } from './lib/offline.mjs';
import { installTemplates } from './lib/project-templates.mjs';
import { build, main } from './lib/project.mjs';
import { TestRun } from './lib/test-run.mjs';

await main(async () => {
  await build();
  await installTemplates();
  const run = new TestRun();
  await run.vitest('projects', { prefix: offlinePrefix(), args: process.argv.slice(2) });
  return run.finish();
});

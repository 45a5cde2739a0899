// Runs real agents against a scripted provider, with no network. Arguments go to Vitest.
import { offlinePrefix } from './lib/offline.mjs';
import { installTemplates } from './lib/project-templates.mjs';
import { build, main, SetupError } from './lib/project.mjs';
import { TestRun } from './lib/test-run.mjs';
import { installAgents, installNtfy } from './lib/tool-cache.mjs';
import { packageExtension } from './lib/vsix.mjs';

await main(async () => {
  const prefix = offlinePrefix();
  if (!prefix) {
    throw new SetupError(
      'Real agents run only in a loopback-only network namespace, and none could be made. ' +
        'That takes Linux, util-linux 2.38, iproute2, and user namespaces.',
    );
  }
  await build();
  await packageExtension();
  await installAgents();
  await installNtfy();
  await installTemplates(['vite']);
  const run = new TestRun();
  await run.vitest('agents', { prefix, args: process.argv.slice(2) });
  return run.finish();
});

import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';
import { SLOW_AREAS } from './scripts/lib/test-run.mjs';

const parallel = {
  // The default leaves a core free, though most of these tests wait on git or a hook.
  maxWorkers: availableParallelism(),
  // The recorder honours a developer's proxy, and these tests' servers are on loopback.
  env: { no_proxy: '127.0.0.1,localhost' },
  testTimeout: 60_000,
  hookTimeout: 60_000,
};
const serial = { fileParallelism: false, testTimeout: 240_000, hookTimeout: 240_000 };

// Or every refusal in a test would pop up on the developer's desktop.
process.env.BELAY_NO_DESKTOP = '1';

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.mjs'],
          exclude: [`test/{editor,agents,projects,${SLOW_AREAS}}/**`],
          ...parallel,
        },
      },
      { test: { name: 'slow', include: [`test/{${SLOW_AREAS}}/**/*.test.mjs`], ...parallel } },
      { test: { name: 'editor', include: ['test/editor/**/*.test.mjs'], ...serial } },
      { test: { name: 'projects', include: ['test/projects/*.test.mjs'], ...serial, testTimeout: 900_000 } },
      { test: { name: 'agents', include: ['test/agents/*.test.mjs'], ...serial } },
    ],
  },
});

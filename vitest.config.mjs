import { availableParallelism } from 'node:os';
import { defineConfig } from 'vitest/config';

const slow = { fileParallelism: false, testTimeout: 240_000, hookTimeout: 240_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          name: 'unit',
          include: ['test/**/*.test.mjs'],
          exclude: ['test/{editor,agents}/**'],
          // The default leaves a core free, though most of these tests wait on git or a hook.
          maxWorkers: availableParallelism(),
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      { test: { name: 'editor', include: ['test/editor/**/*.test.mjs'], ...slow } },
      { test: { name: 'agents', include: ['test/agents/*.test.mjs'], ...slow } },
    ],
  },
});

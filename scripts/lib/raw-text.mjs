import { readFileSync } from 'node:fs';

/** An esbuild plugin. It makes `import text from './file?raw'` give the file's text, as it does under Vitest. */
export const rawText = {
  name: 'raw-text',
  setup(build) {
    build.onLoad({ filter: /\.(?:sh|cmd|c?js)$/ }, ({ path, suffix }) =>
      suffix === '?raw' ? { contents: readFileSync(path), loader: 'text' } : undefined,
    );
  },
};

import { createRequire } from 'node:module';
import { build } from 'esbuild';
import { inProject } from './project.mjs';
import { rawText } from './raw-text.mjs';

/** Bundles these modules of src/, since Node cannot run TypeScript, and gives all their exports. */
export async function loadSource(name, modules) {
  const outfile = inProject('test-results', 'bench', `${name}.cjs`);
  const stdin = {
    contents: modules.map((module) => `export * from './${module}';`).join(''),
    resolveDir: inProject('src'),
  };
  await build({ stdin, outfile, bundle: true, platform: 'node', plugins: [rawText], mainFields: ['module', 'main'] });
  return createRequire(import.meta.url)(outfile);
}

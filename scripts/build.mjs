// Bundles the extension and the command line into dist/.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, relative } from 'node:path';
import * as esbuild from 'esbuild';
import { makeUnlessFresh } from './lib/fresh.mjs';
import { noticesFor } from './lib/notices.mjs';
import { inProject, root } from './lib/project.mjs';
import { rawText } from './lib/raw-text.mjs';
import { writeEditorReadme } from './lib/vsix.mjs';

const common = { absWorkingDir: root, bundle: true, sourcemap: true, metafile: true, logLevel: 'warning' };
const compact = { minifyWhitespace: true, minifySyntax: true };

const node = {
  ...common,
  ...compact,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  plugins: [rawText],
  // jsonc-parser's CommonJS build hides its requires from bundlers.
  mainFields: ['module', 'main'],
  // Its other half, for browsers, writes to stdout, which is the hook's reply.
  alias: { debug: 'debug/src/node.js' },
  external: ['vscode', 'bufferutil', 'utf-8-validate'],
};
const browser = { ...common, format: 'iife', target: 'es2022', loader: { '.ttf': 'file' }, minify: true };

const BUNDLES = [
  {
    ...node,
    entryPoints: ['src/main.ts'],
    outfile: 'dist/cli.js',
    minify: true,
    banner: { js: '#!/usr/bin/env node' },
  },
  // No library may print to stdout, which is the hook's reply.
  { ...node, entryPoints: ['src/hooks/main.ts'], outfile: 'dist/hook.js', minify: true, pure: ['console.log'] },
  ...['postgres', 'mysql'].map((engine) => ({
    ...node,
    entryPoints: [`src/workspace/databases/engines/${engine}/driver.ts`],
    outfile: `dist/${engine}-driver.js`,
    minify: true,
    mainFields: ['main'],
    external: ['pg-native', 'cardinal'],
  })),
  { ...node, entryPoints: ['src/demo/agent.ts'], outfile: 'dist/demo-agent.js' },
  { ...browser, entryPoints: ['src/panel/main.tsx'], outfile: 'dist/panel.js' },
];

/** The programs that src/main.ts tells apart by name. */
const INSIDE_CLI = [
  'pipeline-worker',
  'session-worker',
  'cassette-worker',
  'export-worker',
  'query-worker',
  'uninstall',
];

const EXTENSION = 'src/editor/extension.ts';

/**
 * esbuild makes a chunk for each set of entries that share code, and the editor is slow to load many files. If every
 * `import()` depends on the extension's own entry, all that activation needs falls into one.
 */
const oneChunkAtActivation = {
  name: 'one-chunk-at-activation',
  setup(build) {
    build.onResolve({ filter: /^\./ }, ({ kind, path, resolveDir }) =>
      kind === 'dynamic-import' ? { namespace: 'later', path: relative(root, join(resolveDir, path)) } : undefined,
    );
    build.onLoad({ filter: /./, namespace: 'later' }, ({ path }) => ({
      contents: `import './${EXTENSION}'; export * from ${JSON.stringify(`./${path}`)};`,
      resolveDir: root,
    }));
  },
};

/** Each `import * as vscode` would copy that module's hundreds of exports, so they all share one. */
const oneVscodeImport = {
  name: 'one-vscode-import',
  setup(build) {
    build.onResolve({ filter: /^vscode$/, namespace: 'file' }, ({ path }) => ({ namespace: 'once', path }));
    build.onLoad({ filter: /./, namespace: 'once' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

/** Split at each `import()`, so that activation parses only what it runs. esbuild splits only ES modules. */
async function buildExtension() {
  const result = await esbuild.build({
    ...node,
    entryPoints: [EXTENSION],
    plugins: [oneChunkAtActivation, oneVscodeImport, rawText],
    outdir: 'dist',
    chunkNames: 'extension-[name]-[hash]',
    format: 'esm',
    splitting: true,
    minify: true,
    sourcemap: 'inline',
    write: false,
  });
  const stdin = ({ path, text }) => ({ contents: text, sourcefile: `${path}.mjs`, resolveDir: `${root}dist` });
  const asCommonJs = {
    ...compact,
    format: 'cjs',
    platform: 'node',
    sourcemap: true,
    supported: { 'dynamic-import': false },
  };
  await Promise.all(
    result.outputFiles.map((file) => esbuild.build({ ...asCommonJs, stdin: stdin(file), outfile: file.path })),
  );
  return result;
}

/** The editor's schema for policy files is made from the one that checks them. */
async function writePolicySchema() {
  const options = { ...node, entryPoints: ['src/core/policy/schema.ts'], sourcemap: false, write: false };
  const [{ text }] = (await esbuild.build(options)).outputFiles;
  const module = {};
  new Function('module', 'require', text)(module, createRequire(import.meta.url));
  writeFileSync(`${root}dist/policy.schema.json`, JSON.stringify(module.exports.policyJsonSchema()));
}

const SOURCES = ['src', 'scripts', 'README.md', 'package.json', 'package-lock.json', 'tsconfig.json'];
const BUILD = {
  inputs: SOURCES.map((name) => inProject(name)),
  output: inProject('dist'),
  stampFile: inProject('.vscode-test', 'built'),
};

await makeUnlessFresh(BUILD, async () => {
  rmSync(`${root}dist`, { recursive: true, force: true });
  mkdirSync(`${root}dist`);
  const results = await Promise.all([buildExtension(), ...BUNDLES.map((options) => esbuild.build(options))]);
  for (const name of INSIDE_CLI) writeFileSync(`${root}dist/${name}.js`, "require('./cli.js');\n");
  await writePolicySchema();
  const inputs = results.flatMap(({ metafile }) => Object.keys(metafile.inputs));
  writeFileSync(`${root}dist/THIRD-PARTY-NOTICES.txt`, noticesFor(inputs, root));
  writeEditorReadme();
});

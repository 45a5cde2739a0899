// Bundles the extension and the command line into dist/. `--watch` keeps rebuilding.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import * as esbuild from 'esbuild';
import { noticesFor } from './lib/notices.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));

const node = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  // jsonc-parser's CommonJS build hides its requires from bundlers.
  mainFields: ['module', 'main'],
  external: ['vscode', 'bufferutil', 'utf-8-validate'],
  minifyWhitespace: true,
  minifySyntax: true,
  sourcemap: true,
  logLevel: 'warning',
};

const bundles = [
  { ...node, entryPoints: ['src/cli/main.ts'], outfile: 'dist/cli.js', banner: { js: '#!/usr/bin/env node' } },
  { ...node, entryPoints: ['src/editor/extension.ts'], outfile: 'dist/extension.js' },
  { ...node, entryPoints: ['src/demo/agent.ts'], outfile: 'dist/demo-agent.js' },
  { ...node, entryPoints: ['src/hooks/main.ts'], outfile: 'dist/hook.js' },
  { ...node, entryPoints: ['src/hooks/on-uninstall.ts'], outfile: 'dist/uninstall.js' },
  { ...node, entryPoints: ['src/ledger/query-worker.ts'], outfile: 'dist/query-worker.js' },
  { ...node, entryPoints: ['src/editor/cassette/worker.ts'], outfile: 'dist/cassette-worker.js' },
  {
    absWorkingDir: root,
    entryPoints: ['src/panel/main.tsx'],
    outfile: 'dist/panel.js',
    bundle: true,
    format: 'iife',
    target: 'es2022',
    loader: { '.ttf': 'file' },
    minify: true,
    sourcemap: true,
    logLevel: 'warning',
  },
].filter(({ entryPoints }) => existsSync(root + entryPoints[0]));

/** The editor's schema for policy files is made from the one that checks them. */
async function writePolicySchema() {
  const options = {
    ...node,
    entryPoints: ['src/core/policy/schema.ts'],
    format: 'esm',
    sourcemap: false,
    write: false,
  };
  const banner = {
    js: `import { createRequire } from 'node:module'; const require = createRequire(${JSON.stringify(root)});`,
  };
  const [{ contents }] = (await esbuild.build({ ...options, banner })).outputFiles;
  const { policyJsonSchema } = await import(`data:text/javascript;base64,${Buffer.from(contents).toString('base64')}`);
  mkdirSync(`${root}dist`, { recursive: true });
  writeFileSync(`${root}dist/policy.schema.json`, JSON.stringify(policyJsonSchema()));
}

await writePolicySchema();
if (process.argv.includes('--watch')) {
  for (const options of bundles) await (await esbuild.context(options)).watch();
} else {
  const results = await Promise.all(bundles.map((options) => esbuild.build({ ...options, metafile: true })));
  const notices = noticesFor(
    results.flatMap(({ metafile }) => Object.keys(metafile.inputs)),
    root,
  );
  writeFileSync(`${root}dist/THIRD-PARTY-NOTICES.txt`, notices);
}

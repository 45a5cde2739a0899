// Runs the static checks and the quick tests. With arguments, runs only those test files; options go to Vitest.
import { relative, resolve, sep } from 'node:path';
import { findChromium, hasDisplay } from './lib/browser.mjs';
import { missingForDatabases } from './lib/database-servers.mjs';
import { offlinePrefix } from './lib/offline.mjs';
import { build, dependencyCommand, main, manifest, root, SetupError } from './lib/project.mjs';
import { SLOW_AREAS, TestRun } from './lib/test-run.mjs';
import { desktopDownloads, installCodeServer, installMysql, installNtfy } from './lib/tool-cache.mjs';
import { packageExtension } from './lib/vsix.mjs';

const HOST_SUITE = 'test/editor/host-suite.test.mjs';
/** As in `npm run lint:cycles`. It follows type imports and dynamic imports too. */
const CYCLE_CHECK = ['--no-tree', '--no-warning', '--no-progress', '--exit-code', 'circular:1', 'src/**/*.{ts,tsx}'];

const args = process.argv.slice(2);
const prefix = offlinePrefix();
const run = new TestRun();
const areaOf = (path) => relative(root, resolve(path)).split(sep)[1];

/** Why the tests that drive code-server cannot run here, if they cannot. */
async function codeServerObstacle() {
  if (!findChromium()) return 'Chromium was not found. Put it on PATH, or name it in CHROMIUM.';
  try {
    await installCodeServer();
    return undefined;
  } catch (error) {
    if (error instanceof SetupError) return error.message;
    throw error;
  }
}

/** Its tests skip themselves if there is none. */
async function provideNtfy() {
  try {
    if (process.platform !== 'linux') throw new SetupError("conda-forge's ntfy is a server only on Linux.");
    await installNtfy();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    run.skip('the tests with a real ntfy server', error.message);
  }
}

/** Their tests skip themselves too. */
async function provideDatabases() {
  if (process.platform === 'linux')
    await installMysql().catch((error) => {
      if (!(error instanceof SetupError)) throw error;
      console.log(error.message);
    });
  for (const [name, remedy] of missingForDatabases()) run.skip(`the tests with a real ${name}`, remedy);
}

/** The oldest desktop VS Code that the extension supports, if it can be shown and downloaded. */
async function downloadDesktop() {
  if (!hasDisplay()) return undefined;
  const { downloadAndUnzipVSCode } = await import('@vscode/test-electron');
  try {
    const version = manifest.engines.vscode.replace('^', '');
    return await downloadAndUnzipVSCode({ version, cachePath: desktopDownloads });
  } catch (error) {
    console.log(`Desktop VS Code could not be downloaded (${error.message}), so code-server stands in for it.`);
    return undefined;
  }
}

async function testEditor() {
  await packageExtension();
  if (args[0] !== HOST_SUITE) await provideNtfy();
  const desktop = await downloadDesktop();
  const options = { prefix, env: { BELAY_TEST_DESKTOP: desktop } };
  if (desktop && args[0] === HOST_SUITE) return run.vitest('editor', { ...options, args });
  const obstacle = await codeServerObstacle();
  if (!obstacle) return run.vitest('editor', { ...options, args });
  run.skip('the Playwright editor tests', obstacle);
  if (desktop) await run.vitest('editor', { ...options, args: [HOST_SUITE] });
  else run.skip('the extension-host suite', obstacle);
}

await main(async () => {
  await build();
  if (args.length > 0) {
    const area = areaOf(args[0]);
    if (area === 'agents') throw new SetupError(`Agent tests run with: npm run test:agents -- ${args.join(' ')}`);
    if (args.some((arg) => areaOf(arg) === 'databases')) await provideDatabases();
    await (area === 'editor'
      ? testEditor()
      : run.vitest(SLOW_AREAS.includes(area) ? 'slow' : 'unit', { prefix, args }));
    return run.finish();
  }
  await Promise.all([
    run.check('format', [...dependencyCommand('prettier'), '--check', '--log-level', 'warn', '.']),
    run.check('lint', [...dependencyCommand('eslint'), '.']),
    run.check('import cycles', [...dependencyCommand('dpdm'), ...CYCLE_CHECK]),
    run.check('types', [...dependencyCommand('typescript', 'tsc'), '--noEmit']),
    provideNtfy(),
  ]);
  await run.vitest('unit', { prefix });
  return run.finish();
});

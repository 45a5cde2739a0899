// Runs test/windows with Windows' own Node: directly on Windows, and elsewhere under Wine.
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { offlinePrefix } from './lib/offline.mjs';
import { build, findProgram, inProject, main, SetupError, succeeds } from './lib/project.mjs';
import { installWindowsNode } from './lib/tool-cache.mjs';

const SUITE = ['--test-reporter=spec', ...process.argv.slice(2), 'test/windows/suite.mjs'];
const WITHIN_SECONDS = 900;

/** `wineserver -k` ends the processes of this one prefix, and no others. */
const UNDER_WINE = `
  wine winecfg -v win10 >/dev/null 2>&1
  timeout ${WITHIN_SECONDS} wine "$@"
  code=$?
  wineserver -k
  wineserver -w
  exit $code`;

async function underWine() {
  if (!findProgram('wine')) throw new SetupError('Wine was not found. On Debian, install wine and wine64.');
  const node = await installWindowsNode();
  const folder = fs.mkdtempSync(join(tmpdir(), 'belay-wine-'));
  const log = inProject('test-results', 'windows.log');
  fs.mkdirSync(inProject('test-results'), { recursive: true });
  const env = {
    PATH: process.env.PATH,
    HOME: folder,
    TMPDIR: folder,
    LANG: 'C.UTF-8',
    WINEPREFIX: join(folder, 'prefix'),
    WINEDEBUG: '-all',
    WINEDLLOVERRIDES: 'mscoree,mshtml,winemenubuilder.exe=',
  };
  // Node cannot use a Unix pipe as its stdio under Wine, so the suite gets files.
  const stdio = [fs.openSync('/dev/null'), fs.openSync(log, 'w')];
  try {
    return await succeeds([...(offlinePrefix() ?? []), 'sh', '-c', UNDER_WINE, 'sh', node, ...SUITE], {
      env,
      stdio: [...stdio, stdio[1]],
    });
  } finally {
    process.stdout.write(fs.readFileSync(log));
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

await main(async () => {
  await build();
  return (await (process.platform === 'win32' ? succeeds([process.execPath, ...SUITE]) : underWine())) ? 0 : 1;
});

// What a loss report costs in a small repository and in one of 50,000 files.
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { inProject } from '../lib/project.mjs';
import { median, timesOf } from '../lib/timing.mjs';

const SIZES = [100, 50_000];
const FILES_PER_FOLDER = 100;

async function loadWorkspaceCode() {
  const outfile = inProject('test-results', 'bench', 'workspace.cjs');
  const contents =
    "export * from './workspaces'; export * from './disk/locate'; export * from '../core/policy/policy';";
  const stdin = { contents, resolveDir: inProject('src', 'workspace') };
  await build({ stdin, outfile, bundle: true, platform: 'node' });
  return createRequire(import.meta.url)(outfile);
}

const medianMs = async (runs, work) => median(await timesOf(runs, work));

async function measure({ Workspaces, locateWorkspace, DEFAULT_POLICY }, size) {
  const box = makeSandbox();
  const service = new Workspaces(box.belayHome);
  try {
    const nameOf = (at) => `src/${Math.floor(at / FILES_PER_FOLDER)}/${at}.txt`;
    const filesOf = (count, name, text) =>
      Object.fromEntries(Array.from({ length: count }, (_, at) => [name(at), text]));
    box.git('init', '-b', 'main');
    box.git('config', 'gc.auto', '0');
    box.write(filesOf(size, nameOf, 'committed\n'));
    // Git re-reads every file that is as new as its index.
    await sleep(1100);
    box.git('add', '-A');
    box.git('commit', '-qm', 'start');
    box.write({ ...filesOf(30, nameOf, 'edited\n'), ...filesOf(10, (at) => `src/new/${at}.txt`, 'new\n') });

    const { home, belayHome } = box;
    const context = () => ({
      places: {
        home,
        belayHome,
        temp: [box.temp],
        socketFolder: belayHome,
        agents: [],
        workspace: locateWorkspace(box.workspace),
      },
      cwd: box.workspace,
      who: { agent: 'claude', session: 'bench', cwd: box.workspace },
      policy: DEFAULT_POLICY,
      unsaved: [],
    });
    const remove = (path) => ({ kind: 'delete', path: box.path(path), recursive: true, segment: 'rm' });
    const git = (change) => ({ ...change, folder: box.workspace, segment: 'git' });
    const report = (expected, effect) =>
      medianMs(7, async () => {
        const { losses } = await service.assess([effect], context());
        if (losses.length !== expected) throw new Error(`Expected ${expected} losses, and found ${losses.length}.`);
      });
    const clean = { kind: 'git-clean', pathspecs: [], folders: true, ignored: 'also', excludes: [] };

    return {
      'git status (baseline)': await medianMs(7, () => box.git('--no-optional-locks', 'status', '--porcelain')),
      'report: rm one file': await report(1, remove(nameOf(0))),
      'report: rm -rf src': await report(40, remove('src')),
      'report: git reset --hard': await report(30, git({ kind: 'git-discard', source: 'HEAD' })),
      'report: git clean -fdx': await report(10, git(clean)),
      'report: rm -rf src, all untracked': await (async () => {
        box.git('rm', '-rqf', '--cached', 'src');
        box.git('commit', '-qm', 'untrack');
        return report(Math.min(size + 10, 20_000), remove('src'));
      })(),
    };
  } finally {
    service.close();
    box.remove();
  }
}

const code = await loadWorkspaceCode();
const columns = [];
for (const size of SIZES) columns.push(await measure(code, size));
const row = (name, cells) => console.log(name.padEnd(36) + cells.map((cell) => cell.padStart(14)).join(''));
row(
  'median ms',
  SIZES.map((size) => `${size.toLocaleString('en-US')} files`),
);
for (const name of Object.keys(columns[0]))
  row(
    name,
    columns.map((column) => column[name].toFixed(2)),
  );

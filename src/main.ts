// The entry of dist/cli.js. The other programs here share most of their code with the command line, so each is only a
// line that loads this bundle, and the package holds that code once. scripts/build.mjs writes those lines.
import { basename } from 'node:path';

const PROGRAMS = new Map<string, () => Promise<unknown>>([
  ['pipeline-worker.js', () => import('./governor/workers/worker')],
  ['session-worker.js', () => import('./governor/sessions/worker')],
  ['cassette-worker.js', () => import('./editor/cassette/worker')],
  ['export-worker.js', () => import('./export/worker')],
  ['query-worker.js', () => import('./ledger/query-worker')],
  ['uninstall.js', () => import('./install/on-uninstall')],
]);

const start = PROGRAMS.get(basename(require.main?.filename ?? '')) ?? (() => import('./cli/main'));
void start();

import { existsSync } from 'node:fs';
import { ownBundle } from '../storage/bundles';

/** What runs the hook: Node or the editor's own executable, and Belay's hook bundle. */
export interface Runtime {
  executable: string;
  bundle: string;
}

/** The launcher's copy of the hook bundle. */
export const HOOK_COPY = 'hook.cjs';

/** The bundles that are copied along with the hook's, under their own names, so that each finds the others beside it. */
export const SIBLING_BUNDLES = [
  'cli.js',
  'pipeline-worker.js',
  'export-worker.js',
  'postgres-driver.js',
  'mysql-driver.js',
];

export function ownRuntime(): Runtime {
  const copy = ownBundle(HOOK_COPY);
  return { executable: process.execPath, bundle: existsSync(copy) ? copy : ownBundle('hook.js') };
}

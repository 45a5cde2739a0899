import { existsSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** What runs the hook: Node or the editor's own executable, and Belay's hook bundle. */
export interface Runtime {
  executable: string;
  bundle: string;
}

/** The launcher's copy of the hook bundle. */
export const HOOK_COPY = 'hook.cjs';

/** The bundles that are copied along with the hook's, under their own names, so that each finds the others beside it. */
export const SIBLING_BUNDLES = ['cli.js', 'pipeline-worker.js'];

/** A bundle of the Belay that is running, whether that is the extension, the npm package or the launcher's copy. */
export function ownBundle(name: string): string {
  const isSource = __filename.endsWith('.ts');
  return join(isSource ? join(__dirname, '..', '..', 'dist') : dirname(realpathSync(__filename)), name);
}

export function ownRuntime(): Runtime {
  const copy = ownBundle(HOOK_COPY);
  return { executable: process.execPath, bundle: existsSync(copy) ? copy : ownBundle('hook.js') };
}

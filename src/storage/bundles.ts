import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

/** The command line's hidden command that delivers one notification. */
export const COURIER = 'deliver-notification';
/** And the one that copies a large database. */
export const DATABASE_COPIER = 'copy-database';

/** A bundle of the Belay that is running, whether that is the extension, the npm package or the launcher's copy. */
export function ownBundle(name: string): string {
  const isSource = __filename.endsWith('.ts');
  return join(isSource ? join(__dirname, '..', '..', 'dist') : dirname(realpathSync(__filename)), name);
}

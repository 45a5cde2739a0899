import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { logged } from '../../storage/debug-log';
import type { Feature } from '../feature';

export const undoFeature: Feature = {
  commands: {
    'belay.undo': async (context) => (await import('./undo')).undoAction(context),
    'belay.showFileHistory': async (context, uri) => (await import('./file-history')).showFileHistory(context, uri),
    'belay.findDeletedFile': async (context) => (await import('./file-history')).findDeletedFile(context),
  },

  start(context) {
    // Until an agent has worked somewhere there is nothing to show, and the code need not be loaded.
    const refresh = (): void => {
      if (!existsSync(join(context.governor.home.folder, 'snapshots'))) return;
      import('./loss-notices').then(({ showLosses }) => showLosses(context)).catch(logged('Losses could not be shown'));
    };
    context.host.on('change', refresh);
    const atStart = setTimeout(refresh, 1000);
    context.extension.subscriptions.push({ dispose: () => clearTimeout(atStart) });
  },
};

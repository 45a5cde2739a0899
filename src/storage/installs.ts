import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { debug } from './debug-log';
import { errorCode } from './files';
import { readNote } from './notes';

/** Where `belay install` has put one agent's hook. A variable such as CLAUDE_CONFIG_DIR can make it several places. */
export interface InstallNote<Traces> {
  /** The agent's folders of user settings. */
  folders: string[];
  /** The files in them that hold the hook. */
  files: Record<string, Traces>;
}

export function installNoteFile(belayHome: string, agent: string): string {
  return join(belayHome, 'installs', `${agent}.json`);
}

/** Each agent's folders and files. Never throws, since judging must go on without them. */
export function installedPlaces(belayHome: string): { agent: string; folder: string; files: string[] }[] {
  try {
    return readdirSync(join(belayHome, 'installs')).flatMap((name) => {
      const agent = basename(name, '.json');
      const { folders = [], files = {} } = readNote<InstallNote<unknown>>(installNoteFile(belayHome, agent)) ?? {};
      return folders.map((folder) => ({
        agent,
        folder,
        files: Object.keys(files).filter((file) => file.startsWith(join(folder, '/'))),
      }));
    });
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') debug('Could not read where hooks are installed', error);
    return [];
  }
}

import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { valueOf } from './file/body';
import { editStrings } from './file/json';
import type { Cassette } from './file/reader';

/** The folders of one run. */
export interface RecordedPaths {
  folder?: string;
  /** The top of the repository that holds the folder. */
  repository?: string;
  home?: string;
  temp?: string;
}

/** How Claude Code, OpenCode, Copilot, Codex and Gemini tell the model where they are. */
const STATED_FOLDER =
  /(?:(?:Primary working|Current working| Working|^Working) directory: |<cwd>|Workspace Directories:\*\*\s+- )((?:\/|[A-Za-z]:[\\/])[^\n<]*)/m;
const EXCHANGES_SEARCHED = 12;

export function recordedPlaces(cassette: Cassette): RecordedPaths {
  const { folder: started, repository, home, temp } = cassette.head.recorded ?? {};
  const stated = statedFolder(cassette);
  const folder = started && (!stated || relativeTo(started, stated) !== undefined) ? started : stated;
  // The disk can tell only while the recorded folder is still on it.
  const known = folder === started ? repository : undefined;
  return { folder, repository: known ?? (folder && repositoryOf(folder)), home, temp };
}

/** The agent may have been sent to another folder than the one it was started in. */
function statedFolder(cassette: Cassette): string | undefined {
  const found: string[] = [];
  for (let idx = 0; found.length === 0 && idx < Math.min(cassette.length, EXCHANGES_SEARCHED); idx++) {
    editStrings(valueOf(cassette.exchange(idx).request), (text) => {
      const folder = STATED_FOLDER.exec(text)?.[1];
      if (folder) found.push(folder.trim());
      return text;
    });
  }
  return found[0];
}

/** A cassette may come from anyone, and on Windows looking at a share would contact its host. */
export const existsLocally = (path: string): boolean => !/^[\\/]{2}/.test(path) && existsSync(path);

export function repositoryOf(folder: string): string | undefined {
  if (existsLocally(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

function relativeTo(parent: string, path: string): string | undefined {
  return path === parent || (path.startsWith(parent) && /[\\/]/.test(path.charAt(parent.length)))
    ? path.slice(parent.length)
    : undefined;
}

/** Other ways that a path gets written. Claude Code names a project's memory after the last. */
const SPELLINGS: ((path: string) => string)[] = [
  (path) => path,
  (path) => path.replaceAll('\\', '/'),
  (path) => JSON.stringify(path).slice(1, -1),
  (path) => path.replace(/[ '()&]/g, '\\$&'),
  (path) =>
    path.replace(/[^\w/.~:\\-]+/gu, (text) => Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&')),
];
const slugOf = (path: string): string => path.replace(/[^a-zA-Z0-9]/g, '-');

/** A function that moves every path under one run's folders to another's. With several, the first has its way. */
export function placeMapper(sources: RecordedPaths[], to: RecordedPaths): (text: string) => string {
  const targets = new Map<string, string>();
  const add = (from: string, target: string): void => {
    if (!targets.has(from)) targets.set(from, target);
  };
  for (const from of sources) {
    for (const name of ['folder', 'repository', 'home', 'temp'] as const) {
      const old = from[name]?.replace(/[\\/]+$/, '');
      const target = (to[name] ?? (name === 'repository' ? to.folder : undefined))?.replace(/(?<=.)[\\/]+$/, '');
      // A repository of dotfiles does not make a home part of the project, and /tmp is the same everywhere.
      if (!old || !target || (name === 'repository' && old === from.home) || (name === 'temp' && old === '/tmp'))
        continue;
      for (const spell of SPELLINGS) add(spell(old), spell(target));
      if (name === 'home' || name === 'temp') continue;
      add(`/${slugOf(old)}`, `/${slugOf(target)}`);
      const inHome = from.home && relativeTo(from.home, old);
      const newInHome = to.home && relativeTo(to.home, target);
      if (inHome)
        for (const home of ['~', '$HOME', '${HOME}']) add(home + inHome, newInHome ? home + newInHome : target);
    }
  }
  if (targets.size === 0) return (text) => text;
  const paths = [...targets.keys()].sort((a, b) => b.length - a.length);
  const choice = paths.map((path) => path.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|');
  const pattern = new RegExp(String.raw`(?:${choice})(?![\p{L}\p{N}_-]|\.[\p{L}\p{N}])`, 'gu');
  return (text) =>
    text.replace(pattern, (path, at: number) =>
      path.startsWith('/-') || startsPath(text.slice(Math.max(0, at - 4), at)) ? (targets.get(path) ?? path) : path,
    );
}

/** Not the tail of a longer path, though it may follow an escape such as `\n` or an option such as `-C`. */
function startsPath(before: string): boolean {
  return !/[\p{L}\p{N}_.~-]$/u.test(before) || /(?:\\[nrt]|(?:^|\s)-[A-Za-z]|:-)$/.test(before);
}

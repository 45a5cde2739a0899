import { opendirSync, readdirSync } from 'node:fs';
import { childOf, nameOf, parentOf, withinAny } from '../../core/analysis/paths';
import { isToolOutput } from '../../core/disposable';
import type { GoneOutside } from '../../core/loss';
import { isWithin, type Places } from '../../core/places';
import { debug } from '../../storage/debug-log';
import { attempt, statOf } from '../../storage/disk/disk-view';
import { errorCode } from '../../storage/files';
import type { Log } from '../log/log';
import type { Operation } from '../log/operations';
import type { Neighbours } from '../log/sessions';

/** Programs make and remove such folders as a matter of course. */
const SHORT_LIVED = /\.(?:lock|tmp)$/i;
/** And these they empty. */
const OFTEN_EMPTIED = /^\.?(?:te?mp|trash|node-gyp|(?:.*[-_])?caches?)$/i;

/**
 * Lists the top of the home and the folder above the workspace, and compares each with the session's first look.
 * It gives what has gone or been emptied while a command of the session may have run, unless that command named it.
 */
export function findGoneOutside(
  log: Log,
  { agent, session }: { agent: string; session: string },
  { home, temp, workspace }: Places,
  ending?: Operation,
): GoneOutside | undefined {
  const parents = [...new Set([home, parentOf(workspace.root)])].filter((parent) => !temp.includes(parent));
  const listings = new Map(parents.map((parent) => [parent, foldersIn(parent)]));
  const missing = parents.flatMap((parent) => takeMissing(log, session, parent, listings.get(parent)));
  if (missing.length === 0) return undefined;

  const calls = log.operations.unclosedOf(workspace.root, session);
  const call = ending ?? calls.findLast(({ intent }) => intent.scope === 'tree');
  if (!call) return undefined;
  const named = [call, ...calls].flatMap(({ intent }) => [intent.named, intent.removes ?? []].flat());
  const isNamed = withinAny(named);
  const present = new Set(
    [...listings].flatMap(([parent, names = []]) => names.map((name) => identityOf(childOf(parent, name)))),
  );
  // The journal itself follows the workspace's folders, and one that was only renamed is still there.
  const gone = missing.filter(
    ({ path, identity, isEmptied }) =>
      !isNamed(path) &&
      !isToolOutput(nameOf(path)) &&
      !workspace.folders.includes(path) &&
      !(isEmptied ? named.some((each) => isWithin(each, path)) : present.has(identity)),
  );
  if (gone.length === 0) return undefined;
  const holdsWorkspace = gone.some(({ path }) => log.upkeep.workspaces(path).length > 0);
  const paths = gone.map(({ path }) => path);
  const emptied = gone.flatMap(({ path, isEmptied }) => (isEmptied ? path : []));
  return {
    kind: 'outside',
    agent,
    workspace: workspace.root,
    description: call.description,
    paths,
    emptied,
    holdsWorkspace,
  };
}

/** Each is given once. The first look only notes what is there. */
function takeMissing(
  log: Log,
  session: string,
  parent: string,
  names: readonly string[] | undefined,
): { path: string; identity: string; isEmptied: boolean }[] {
  if (!names) return [];
  const known = log.sessions.neighbours(session, parent);
  if (!known) {
    const found: Neighbours = names.map((name) => {
      const path = childOf(parent, name);
      // A mount may be slow to answer, and looks empty once it is unmounted.
      const isFollowed = !OFTEN_EMPTIED.test(name) && statOf(path)?.dev === statOf(parent)?.dev;
      return [name, identityOf(path), isFollowed && isEmpty(path) === false];
    });
    log.sessions.setNeighbours(session, parent, found);
    return [];
  }
  const present = new Set(names);
  const emptied = new Set(
    known.flatMap(([name, , hadContent]) => (hadContent && isEmpty(childOf(parent, name)) ? name : [])),
  );
  const stands = ([name, , hadContent]: Neighbours[number]): boolean =>
    present.has(name) && !(hadContent && emptied.has(name));
  if (known.every(stands)) return [];
  return log.transaction(() => {
    const latest = log.sessions.neighbours(session, parent) ?? [];
    const left: Neighbours = latest.map(([name, identity, had]) => [name, identity, had && !emptied.has(name)]);
    log.sessions.setNeighbours(session, parent, left.filter(stands));
    return latest
      .filter((each) => !stands(each))
      .map(([name, identity]) => ({ path: childOf(parent, name), identity, isEmptied: emptied.has(name) }));
  });
}

/** Nothing if that cannot be told. macOS would ask the person before some are opened, but counts their entries as links. */
function isEmpty(folder: string): boolean | undefined {
  if (process.platform === 'darwin') return statOf(folder)?.nlink === 2;
  return attempt(() => {
    const entries = opendirSync(folder, { bufferSize: 1 });
    try {
      return entries.readSync() === null;
    } finally {
      entries.closeSync();
    }
  });
}

/** Nothing if it cannot be listed. */
function foldersIn(parent: string): string[] | undefined {
  try {
    const entries = readdirSync(parent, { withFileTypes: true });
    return entries.flatMap((entry) => (entry.isDirectory() && !SHORT_LIVED.test(entry.name) ? entry.name : []));
  } catch (error) {
    debug(`${parent} could not be listed`, error);
    return errorCode(error) === 'ENOENT' ? [] : undefined;
  }
}

/** The same under any name. A new folder may be given the number of one that has gone, but not its time of birth. */
function identityOf(path: string): string {
  const stats = statOf(path);
  return stats ? `${stats.dev} ${stats.ino} ${stats.birthtimeMs}` : path;
}

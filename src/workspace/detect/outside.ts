import { readdirSync } from 'node:fs';
import { childOf, parentOf, withinAny } from '../../core/analysis/paths';
import type { GoneOutside } from '../../core/loss';
import type { Places } from '../../core/places';
import { debug } from '../../storage/debug-log';
import { statOf } from '../../storage/disk/disk-view';
import { errorCode } from '../../storage/files';
import type { Log } from '../log/log';
import type { Operation } from '../log/operations';
import type { Neighbours } from '../log/sessions';

/** Programs make and remove such folders as a matter of course. */
const SHORT_LIVED = /\.(?:lock|tmp)$/i;

/**
 * Lists the top of the home and the folder above the workspace, and compares each with the session's first look.
 * It gives what has gone while a command of the session may have run, unless that command named it.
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
  const isNamed = withinAny([call, ...calls].flatMap(({ intent }) => [intent.named, intent.removes ?? []].flat()));
  const present = new Set(
    [...listings].flatMap(([parent, names = []]) => names.map((name) => identityOf(childOf(parent, name)))),
  );
  // The journal itself follows the workspace's folders, and one that was only renamed is still there.
  const paths = missing.flatMap(({ path, identity }) =>
    isNamed(path) || workspace.folders.includes(path) || present.has(identity) ? [] : path,
  );
  if (paths.length === 0) return undefined;
  const holdsWorkspace = paths.some((path) => log.upkeep.workspaces(path).length > 0);
  return { kind: 'outside', agent, workspace: workspace.root, description: call.description, paths, holdsWorkspace };
}

/** Each is given once. The first look only notes what is there. */
function takeMissing(
  log: Log,
  session: string,
  parent: string,
  names: readonly string[] | undefined,
): { path: string; identity: string }[] {
  if (!names) return [];
  const known = log.sessions.neighbours(session, parent);
  if (!known) {
    const found: Neighbours = names.map((name) => [name, identityOf(childOf(parent, name))]);
    log.sessions.setNeighbours(session, parent, found);
    return [];
  }
  const present = new Set(names);
  if (known.every(([name]) => present.has(name))) return [];
  return log.transaction(() => {
    const latest = log.sessions.neighbours(session, parent) ?? [];
    log.sessions.setNeighbours(
      session,
      parent,
      latest.filter(([name]) => present.has(name)),
    );
    return latest.flatMap(([name, identity]) => (present.has(name) ? [] : { path: childOf(parent, name), identity }));
  });
}

/** Nothing if it cannot be listed. No folder in it is opened, since macOS would ask the person about some. */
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

import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../core/places';
import { errorCode, readTextIfPresent, writeAtomically } from '../storage/files';
import { digest, isOwnFolder, type Home } from '../storage/home';

/** What a running host says about itself, in a file beside its socket. */
export interface HostCard {
  version: 1;
  id: string;
  pid: number;
  /** Where it asks, or `none` for a `belay serve` with no terminal. */
  asksIn: 'editor' | 'terminal' | 'none';
  folders: readonly string[];
  startedAt: number;
}

export function socketPath({ socketFolder }: Home, id: string): string {
  if (process.platform === 'win32') return `\\\\.\\pipe\\belay-${digest(socketFolder)}-${id}`;
  return join(socketFolder, `${id}.sock`);
}

export function publishCard(home: Home, card: HostCard): void {
  writeAtomically(join(home.socketFolder, `${card.id}.json`), JSON.stringify(card));
}

export function removeHost(home: Home, id: string): void {
  for (const suffix of ['json', 'sock']) rmSync(join(home.socketFolder, `${id}.${suffix}`), { force: true });
}

export function liveHosts(home: Home): HostCard[] {
  return readCards(home).filter(({ pid }) => isAlive(pid));
}

/** Clears what killed hosts left behind. */
export function removeDeadHosts(home: Home): void {
  for (const { id, pid } of readCards(home)) if (!isAlive(pid)) removeHost(home, id);
}

/** Best first: one that can ask, with the closest folder around `cwd`; an editor before a terminal; then the newest. */
export function hostsFor(home: Home, cwd: string): HostCard[] {
  const closeness = ({ folders }: HostCard): number =>
    Math.max(0, ...folders.filter((folder) => isWithin(cwd, folder)).map(({ length }) => length));
  const prefer = (test: (card: HostCard) => boolean, a: HostCard, b: HostCard): number =>
    Number(test(b)) - Number(test(a));
  return liveHosts(home).sort(
    (a, b) =>
      prefer(({ asksIn }) => asksIn !== 'none', a, b) ||
      closeness(b) - closeness(a) ||
      prefer(({ asksIn }) => asksIn === 'editor', a, b) ||
      b.startedAt - a.startedAt,
  );
}

function readCards({ socketFolder }: Home): HostCard[] {
  try {
    // Another user could have made the folder first, if it is the one in /tmp.
    if (!isOwnFolder(socketFolder)) return [];
    return readdirSync(socketFolder).flatMap((name) =>
      name.endsWith('.json') ? readCard(join(socketFolder, name)) : [],
    );
  } catch {
    return [];
  }
}

function readCard(file: string): HostCard[] {
  try {
    const card = JSON.parse(readTextIfPresent(file) ?? '') as Partial<HostCard>;
    return card.version === 1 && Array.isArray(card.folders) ? [card as HostCard] : [];
  } catch {
    return [];
  }
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}

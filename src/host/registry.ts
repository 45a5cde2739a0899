import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../core/places';
import { isRecent } from '../core/time';
import { debug } from '../storage/debug-log';
import { isAlive } from '../storage/is-alive';
import { readTextIfPresent, writeAtomically } from '../storage/files';
import { digest, isOwnFolder, type Home } from '../storage/home';
import { HOST_ID_PREFIX, RELOAD_WITHIN_MS } from './protocol';

/** What a running host says about itself, in a file beside its socket. */
export interface HostCard {
  version: 1;
  id: string;
  pid: number;
  /** Where it asks, or `none` for a `belay serve` with no terminal. */
  asksIn: 'editor' | 'terminal' | 'none';
  /** A hook started it, and it ends when any other host is there. */
  isBackground?: boolean;
  folders: readonly string[];
  startedAt: number;
}

export function socketPath({ socketFolder }: Home, id: string): string {
  if (process.platform === 'win32') return `\\\\.\\pipe\\belay-${digest(socketFolder)}-${id}`;
  return join(socketFolder, `${id}.sock`);
}

export function cardFile({ socketFolder }: Home, id: string): string {
  return join(socketFolder, `${id}.json`);
}

/** It is there from when a hook starts a background host until that listens. */
export function startingMarker({ socketFolder }: Home): string {
  return join(socketFolder, 'starting');
}

/** For a window that closes on a waiting request. It may only be reloading, so the request's hook waits for it a while. */
export function markReloading({ socketFolder }: Home): void {
  try {
    writeFileSync(join(socketFolder, 'reloading'), '');
  } catch (error) {
    debug('A window that may be reloading could not be marked', error);
  }
}

export function isWindowReloading({ socketFolder }: Home): boolean {
  const closedAt = statSync(join(socketFolder, 'reloading'), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return isRecent(Math.floor(closedAt), RELOAD_WITHIN_MS, Date.now());
}

/** While it is there, hooks pass the host over. The host removes it once it runs again. */
export function stuckMarker({ socketFolder }: Home, id: string): string {
  return join(socketFolder, `${id}.stuck`);
}

export function markStuck(home: Home, id: string): void {
  try {
    writeFileSync(stuckMarker(home, id), '');
  } catch (error) {
    debug('A host that does not answer could not be marked', error);
  }
}

export function publishCard(home: Home, card: HostCard): void {
  writeAtomically(cardFile(home, card.id), JSON.stringify(card));
}

export function removeHost(home: Home, id: string): void {
  for (const suffix of ['json', 'sock', 'stuck']) rmSync(join(home.socketFolder, `${id}.${suffix}`), { force: true });
}

export function liveHosts(home: Home): HostCard[] {
  return readCards(home).filter(({ id, pid }) => id.startsWith(HOST_ID_PREFIX) && isAlive(pid));
}

/** A sentence for each running host of another release, which gets no calls. */
export function passedOverHosts(home: Home): string[] {
  return readCards(home)
    .filter(({ id, pid, isBackground }) => !id.startsWith(HOST_ID_PREFIX) && !isBackground && isAlive(pid))
    .map(
      ({ pid, asksIn }) =>
        `${asksIn === 'editor' ? 'An editor window' : 'A `belay serve`'} (pid ${pid}) runs another release of Belay, so it gets no calls and cannot ask you. ${asksIn === 'editor' ? 'Reload it.' : 'Start it again.'}`,
    );
}

export function answeringHosts(home: Home): HostCard[] {
  return liveHosts(home).filter(({ id }) => !existsSync(stuckMarker(home, id)));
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
  return answeringHosts(home).sort(
    (a, b) =>
      prefer(({ asksIn }) => asksIn !== 'none', a, b) ||
      prefer(({ isBackground }) => !isBackground, a, b) ||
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

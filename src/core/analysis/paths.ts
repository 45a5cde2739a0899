import { posix } from 'node:path';
import { isWithin } from '../places';
import { isKnown } from './values';

/** No system opens a longer path. */
export const MAX_PATH = 4096;

const DRIVE = /^[A-Za-z]:(?:[\\/]|$)/;

export function hasDrive(path: string): boolean {
  return DRIVE.test(path);
}

/** The `//server/share` that a Windows network path starts with. No other system's normalised path has one. */
export function shareOf(path: string): string | undefined {
  return /^\/\/[^/]+\/[^/]+/.exec(path)?.[0];
}

export function isWindowsPath(path: string): boolean {
  return hasDrive(path) || shareOf(path) !== undefined;
}

/** A Windows path in core's one spelling: with `/`, no `\\?\` prefix, a capital drive letter and a lower-case server. */
export function windowsSpelling(path: string): string {
  return path
    .replaceAll('\\', '/')
    .replace(/^\/\/[?.]\/(?:(?=[a-z]:)|(unc\/))/i, (_, unc?: string) => (unc ? '//' : ''))
    .replace(/^[a-z]:/, (drive) => drive.toUpperCase())
    .replace(/^\/\/[^/]+\//, (server) => server.toLowerCase().replace('//wsl$/', '//wsl.localhost/'))
    .replace(/^(\/\/[^/]+\/[^/]+)\/$/, '$1');
}

export function isAbsolute(path: string): boolean {
  return path.startsWith('/') || hasDrive(path);
}

export function isRoot(path: string): boolean {
  return path === '/' || (path.length <= 3 && hasDrive(path)) || shareOf(path) === path;
}

/** An absolute, normalised path. One that starts with unknown text stays as it is, since it may be absolute. */
export function resolvePath(folder: string, typed: string): string {
  const joined = isAbsolute(typed) || !isKnown(typed.charAt(0)) ? typed : `${folder}/${typed}`;
  const share = isWindowsPath(folder) ? shareOf(joined) : undefined;
  // `..` never leaves a share.
  if (share !== undefined) return share + resolvePath('/', `/${joined.slice(share.length)}`).replace(/^\/$/, '');
  if (hasDrive(joined)) return `${joined.charAt(0).toUpperCase()}:${tidy(`/${joined.slice(2).replaceAll('\\', '/')}`)}`;
  // Normalising would let `..` cancel a part that may stand for any number of folders.
  return isKnown(joined) ? tidy(joined) : joined.replace(/\/(?:\.?\/)+/g, '/');
}

function tidy(path: string): string {
  const normal = posix.normalize(path);
  return normal.length > 1 && normal.endsWith('/') ? normal.slice(0, -1) : normal;
}

export function parentOf(path: string): string {
  if (isRoot(path)) return path;
  const parent = posix.dirname(path);
  return parent.length === 2 && hasDrive(parent) ? `${parent}/` : parent;
}

/** The path itself, then each folder above it. */
export function* ancestry(path: string): Generator<string> {
  for (let current = path, previous = ''; current !== previous; previous = current, current = parentOf(current)) {
    yield current;
  }
}

export function nameOf(path: string): string {
  return posix.basename(path);
}

export function childOf(folder: string, name: string): string {
  return folder.endsWith('/') ? folder + name : `${folder}/${name}`;
}

export function isStrictlyWithin(path: string, folder: string): boolean {
  return path !== folder && isWithin(path, folder);
}

/** Tells whether a path is one of these, or lies in one. */
export function withinAny(paths: readonly string[] = []): (path: string) => boolean {
  const set = new Set(paths);
  return (path) => set.size > 0 && (set.has(path) || [...ancestry(path)].some((folder) => set.has(folder)));
}

/** The deepest path that is or holds every one of them. */
export function commonFolder(paths: readonly string[]): string {
  const [first = '/'] = paths;
  return [...ancestry(first)].find((folder) => paths.every((path) => isWithin(path, folder))) ?? first;
}

export function expandHome(typed: string, home: string): string {
  return typed === '~' || typed.startsWith('~/') ? home + typed.slice(1) : typed;
}

/** Where `path` ends up when `from`, which is or holds it, becomes `to`. */
export function relocated(path: string, from: string, to: string): string {
  return to + path.slice(from.length);
}

import type { AgentSession } from '../../core/action';
import type { Blob } from '../git/output';

/** Among a version's authors, stands for anyone but an agent's session. */
export const PERSON = 'person';

/** Why a file has no saved copy. */
export type UnsavedReason =
  'too-large' | 'too-many' | 'too-much-output' | 'disk-full' | 'no-room' | 'unreadable' | 'not-yet';

export const UNSAVED_BECAUSE: Record<UnsavedReason, string> = {
  'too-large': 'it is larger than 256 MiB',
  'too-many': 'it holds too many files',
  'too-much-output': 'it is output of over 200 MB or 5,000 files',
  'disk-full': "the disk that holds Belay's copies was full",
  'no-room': 'the store had no room for it',
  unreadable: 'it could not be read',
  'not-yet': 'it had not been saved yet',
};

/** Whose work a version is. It follows from the evidence of each change that went into it. */
export interface Authorship {
  /** Whose uncommitted work is in it, the latest last. Empty if a commit holds it, or it is output. */
  authors: string[];
  /** An agent's file tool wrote it, so it is no mere product of a command. */
  byFileTool?: boolean;
  /** Part of it appeared while a call ran that did not name it, and so may be the person's. */
  isUncertain?: boolean;
  /** If it changed while several sessions' calls were open: its authors, less those that are only known from that. */
  sureAuthors?: string[];
  /** A call moved it here from where no scan looks, so the journal cannot move it back. */
  wasMovedIn?: boolean;
  /** The turn in which it first differed from the last commit. */
  turn?: number;
}

/** What was at a path at one time. Stored as JSON. */
export interface Version extends Authorship {
  /** A `folder` is its mode alone. One that is `unsaved` stands for all that it holds. */
  kind: 'file' | 'link' | 'folder';
  /** Permission bits. Git keeps only whether a file is executable. */
  mode: number;
  /** Unknown for what only git holds. */
  bytes?: number;
  /** Names the saved copy, which may have been evicted since. */
  object?: string;
  /** The id that git has or would give it, and the one it would give after turning CRLF into LF. */
  blob?: string;
  lfBlob?: string;
  /** Tells content that was never read. */
  stamp?: string;
  unsaved?: UnsavedReason;
  /** The checkout that the path lies in. */
  checkout?: string;
  /** The id of what the last commit had at the path. */
  committed?: string;
  isIgnored?: boolean;
  /** A tool can make it again. It is saved last, and its going is no loss. */
  isOutput?: boolean;
  /** It takes less room than its length, since parts of it were never written. */
  hasHoles?: boolean;
}

/** A side is absent where nothing was at the path. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
}

/**
 * `name` is `HEAD`, `checkout`, `index PATH` or `flag PATH`, with a checkout's top folder as `root`. Or it is a ref,
 * `stash COMMIT` or `config KEY`, with the repository's common git folder. A side is null where there was none.
 */
export interface GitChange {
  root: string;
  name: string;
  before: string | null;
  after: string | null;
}

export function sessionKey({ agent, session }: Pick<AgentSession, 'agent' | 'session'>): string {
  return JSON.stringify([agent, session]);
}

/** The reverse of `sessionKey`. Both names are empty if there is no key. */
export function sessionFromKey(key: string | null | undefined): Pick<AgentSession, 'agent' | 'session'> {
  const [agent = '', session = ''] = JSON.parse(key ?? '[]') as string[];
  return { agent, session };
}

export function committedVersion({ id, mode }: Blob, checkout: string | undefined): Version {
  const kind = mode === '120000' ? 'link' : 'file';
  return { kind, mode: mode === '100755' ? 0o755 : 0o644, blob: id, committed: id, checkout, authors: [] };
}

export function isOnlyInGit({ kind, object, stamp }: Version): boolean {
  return kind !== 'folder' && object === undefined && stamp === undefined;
}

/** Whether a commit has this version at its path. */
export function isCommitted({ blob, lfBlob, committed }: Version): boolean {
  return committed !== undefined && (blob === committed || lfBlob === committed);
}

/** Each is equal for equal content. */
export function contentKeysOf({ blob, lfBlob, stamp }: Version): string[] {
  return [blob, lfBlob, stamp].filter((key) => key !== undefined);
}

export function haveSameContent(a: Version, b: Version): boolean {
  if (a.kind !== b.kind) return false;
  if (a.kind === 'folder') return true;
  if (a.object !== undefined && b.object !== undefined) return a.object === b.object;
  if (a.blob === undefined || b.blob === undefined) return a.stamp !== undefined && a.stamp === b.stamp;
  return a.blob === b.blob || (isOnlyInGit(a) && a.blob === b.lfBlob) || (isOnlyInGit(b) && a.lfBlob === b.blob);
}

export function isSameVersion(a: Version | undefined, b: Version | undefined): boolean {
  if (!a || !b) return a === b;
  const modeBits =
    a.kind === 'link' || process.platform === 'win32' ? 0 : isOnlyInGit(a) || isOnlyInGit(b) ? 0o100 : 0o7777;
  return haveSameContent(a, b) && (a.mode & modeBits) === (b.mode & modeBits);
}

export function withAuthors(authors: readonly string[], ...latest: readonly string[]): string[] {
  return [...authors.filter((author) => !latest.includes(author)), ...latest];
}

/** A folder that only has a mode, as opposed to a file, a link, or a folder that stands for its content. */
export function isPlainFolder(version: Version | undefined): boolean {
  return version?.kind === 'folder' && version.unsaved === undefined;
}

/** Whether a person would call it a change of their files. */
export function isOfWork({ before, after }: Change): boolean {
  return [before, after].some((side) => side && !isPlainFolder(side) && !side.isOutput);
}

/** As it is stored, with no empty fields. A scan may hold tens of thousands, and this takes a third of the memory. */
export function compacted<Stored extends object>(record: Stored): Stored {
  return JSON.parse(JSON.stringify(record)) as Stored;
}

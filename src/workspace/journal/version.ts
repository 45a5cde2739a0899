import type { AgentSession } from '../../core/action';
import type { Blob } from '../git/output';

/** Among a version's authors, stands for anyone but an agent's session. */
export const PERSON = 'person';

/** Why a file has no saved copy. */
export type UnsavedReason = 'too-large' | 'too-many' | 'no-room' | 'unreadable' | 'not-yet';

export const UNSAVED_BECAUSE: Record<UnsavedReason, string> = {
  'too-large': 'it is larger than 256 MiB',
  'too-many': 'it holds too many files',
  'no-room': 'the store had no room for it',
  unreadable: 'it could not be read',
  'not-yet': 'it had not been saved yet',
};

/** What was at a path at one time. Stored as JSON. */
export interface Version {
  /** A `folder` stands for all of one that holds too many files to list. */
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
  /** Whose uncommitted work is in it, the latest last. Empty if a commit holds it, or it is output. */
  authors: string[];
  /** An agent's file tool wrote it, so it is no mere product of a command. */
  byFileTool?: boolean;
  /** A call moved it here from where no scan looks, so the journal cannot move it back. */
  wasMovedIn?: boolean;
  /** The turn in which it first differed from the last commit. */
  turn?: number;
}

/** A side is absent where nothing was at the path. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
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

export function isOnlyInGit({ object, stamp }: Version): boolean {
  return object === undefined && stamp === undefined;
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
  if (a.object !== undefined && b.object !== undefined) return a.object === b.object;
  if (a.blob === undefined || b.blob === undefined) return a.stamp !== undefined && a.stamp === b.stamp;
  return a.blob === b.blob || (isOnlyInGit(a) && a.blob === b.lfBlob) || (isOnlyInGit(b) && a.lfBlob === b.blob);
}

export function isSameVersion(a: Version | undefined, b: Version | undefined): boolean {
  if (!a || !b) return a === b;
  const modeBits =
    a.kind !== 'file' || process.platform === 'win32' ? 0 : isOnlyInGit(a) || isOnlyInGit(b) ? 0o100 : 0o7777;
  return haveSameContent(a, b) && (a.mode & modeBits) === (b.mode & modeBits);
}

export function withAuthors(authors: readonly string[], ...latest: readonly string[]): string[] {
  return [...authors.filter((author) => !latest.includes(author)), ...latest];
}

import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DAY, isRecent } from '../core/time';
import { debug } from './debug-log';
import { errorCode } from './files';
import { sqliteCodeOf } from './sqlite-errors';

const ASIDE = /^(.+)\.damaged-(\d+)-\d+$/;
const STORES: Partial<Record<string, string>> = { 'ledger.db': 'The ledger', snapshots: 'The snapshot store' };

/** Only SQLite's own verdict counts, since any other error may quote a file that is named "malformed". */
export function isDamage(error: unknown): boolean {
  const code = sqliteCodeOf(error);
  return code === 'CORRUPT' || code === 'NOTADB';
}

/** Where a damaged file or folder is kept. Nothing there is ever overwritten or removed. */
export function asideOf(path: string): string {
  return `${path}.damaged-${Date.now()}-${process.pid}`;
}

/** A sentence for each thing set aside in the past day. The hook that found the damage had nobody to tell. */
export function recentDamage(belayHome: string, now: number): string[] {
  let names: string[];
  try {
    names = readdirSync(belayHome);
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') debug('Could not look for damaged files', error);
    return [];
  }
  return names.flatMap((name) => {
    const [, original, at] = ASIDE.exec(name) ?? [];
    if (original === undefined || !isRecent(Number(at), DAY, now)) return [];
    const what = STORES[original] ?? 'A file of entries that waited for the ledger';
    return `${what} was damaged, so Belay set it aside as ${join(belayHome, name)}.`;
  });
}

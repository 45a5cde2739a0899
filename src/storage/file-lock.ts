import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { loadSqlite } from './database';
import { sqliteCodeOf } from './sqlite-errors';

const LONGEST_PAUSE_MS = 20;

/**
 * Runs `work` while no other thread or process holds the lock on this file. It is SQLite's lock, since Node has none of
 * its own: the system frees it when its holder dies, and taking it writes nothing.
 */
export async function withFileLock<Result>(
  file: string,
  timeoutMs: number,
  work: () => Promise<Result>,
): Promise<Result> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const connection = new (loadSqlite().DatabaseSync)(file);
  try {
    const deadline = performance.now() + timeoutMs;
    for (let pause = 1; ; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      try {
        connection.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
        break;
      } catch (error) {
        if (!['BUSY', 'LOCKED'].includes(sqliteCodeOf(error) ?? '')) throw error;
        if (performance.now() > deadline)
          throw new Error(`another Belay process has held ${file} for over ${timeoutMs / 1000} seconds`, {
            cause: error,
          });
        await delay(pause);
      }
    }
    return await work();
  } finally {
    connection.close();
  }
}

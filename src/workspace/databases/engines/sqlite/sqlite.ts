import { createReadStream, rmSync, type Stats } from 'node:fs';
import type * as Library from 'node:sqlite';
import { loadSqlite } from '../../../../storage/database';
import { statOf } from '../../../../storage/disk/disk-view';
import { isSqliteFile, WAL } from '../../../disk/sqlite-file';
import { isRacy, outwaitRace, stampOf } from '../../../disk/stamps';
import type { Parts } from '../../../log/databases';
import type { Deadline } from '../deadline';
import { LOCK_WAIT_SECONDS, type Engine, type Restoration } from '../engine';
import { Connection, literal } from './connection';
import { restoreSqlite } from './restore';

/** A backup in several steps starts again whenever the application writes. */
const ALL_PAGES = 2 ** 30;

export class Sqlite implements Engine {
  /** `newDraft` gives a path for a file that is needed only for a while. */
  constructor(
    private readonly file: string,
    private readonly deadline: Deadline,
    private readonly newDraft: () => string,
  ) {}

  async mark(): Promise<string | undefined> {
    const stats = (): (Stats | undefined)[] => [this.file, this.file + WAL].map((path) => statOf(path));
    const isTooNew = (each: Stats | undefined): boolean => !!each && isRacy(each, Date.now());
    if (stats().some(isTooNew)) await outwaitRace();
    const files = stats();
    return files.some(isTooNew) ? undefined : files.map((each) => each && stampOf(each)).join();
  }

  size(): Promise<number> {
    return Promise.resolve(statOf(this.file)?.size ?? 0);
  }

  async save(write: (block: Buffer) => void): Promise<Parts> {
    if (!isSqliteFile(this.file)) return new Map();
    const draft = this.newDraft();
    try {
      await using(new Connection(this.file, this.deadline), async (live) => {
        const { backup } = loadSqlite() as Partial<typeof Library>;
        // The first editors with SQLite have no backup API.
        if (backup) await backup(live.sqlite, draft, { rate: ALL_PAGES });
        else live.run(`VACUUM INTO ${literal(draft)}`);
      });
      const parts = await using(new Connection(draft, this.deadline), (copy) => copy.parts({ readsRows: true }));
      for await (const block of createReadStream(draft, { highWaterMark: 2 ** 20 })) {
        this.deadline.check();
        write(block as Buffer);
      }
      return parts;
    } finally {
      rmSync(draft, { force: true });
    }
  }

  async describe(): Promise<Parts> {
    if (!isSqliteFile(this.file)) return new Map();
    return using(new Connection(this.file, this.deadline), (live) => live.parts({ readsRows: false }));
  }

  async restore(restoration: Restoration): Promise<void> {
    if (!isSqliteFile(this.file)) throw new Error('its file has gone');
    const options = { writes: true, waitMs: LOCK_WAIT_SECONDS * 1000 };
    await using(new Connection(this.file, this.deadline, options), (live) => restoreSqlite(live, restoration));
  }
}

/** Closing rolls back whatever was not committed. */
async function using<Result>(
  connection: Connection,
  work: (connection: Connection) => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await work(connection);
  } finally {
    connection.close();
  }
}

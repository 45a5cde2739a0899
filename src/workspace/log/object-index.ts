import type { Database } from '../../storage/database';

/** A piece of saved content: a file of `bytes` in the store, or else a list of other pieces. */
export interface Piece {
  object: string;
  bytes: number;
  parts?: string[];
}

/** Something that refers to a saved copy, with all that retention may know of it. */
export interface Reference {
  object: string;
  bytes: number;
  /** `file` is on disk now, `before` was replaced or removed, and `after` is what a change made. */
  role: 'file' | 'before' | 'after' | 'pack' | 'old-pack';
  path: string;
  /** The number of the change, and the turn that was at work then. */
  change: number;
  turn: number | null;
  isOutput: boolean;
  /** The change left no file at the path. */
  isDeletion: boolean;
  /** The path stands for one part of a database, and the copy is of the whole. */
  isPart: boolean;
}

/** A git pack of what no remote has. Each builds on the earlier ones of its repository. */
export interface Pack {
  /** The commits and staged files that it reaches. */
  tips: string[];
  /** Null where there was nothing to pack, or no room. */
  object: string | null;
  bytes: number;
  /** Why part of the history is not kept. */
  gap: string | null;
}

type Row = { object: string; bytes: number; parts: string | null; uses: number; held: number };

const ID_LENGTH = 64;

/** Which pieces the store has, and what refers to them. Call the methods that write in a transaction. */
export class ObjectIndex {
  constructor(private readonly database: Database) {}

  get usedBytes(): number {
    return this.database.get<{ bytes: number }>('SELECT bytes FROM usage')?.bytes ?? 0;
  }

  get(object: string): Piece | undefined {
    const row = this.database.get<Row>('SELECT * FROM objects WHERE object = ?', object);
    return row && { object, bytes: row.bytes, parts: partsOf(row) };
  }

  /** Its parts must be there already. */
  add({ object, bytes, parts }: Piece): void {
    this.database.run('INSERT INTO objects VALUES (?, ?, ?, 0, 0)', object, bytes, parts?.join('') ?? null);
    for (const part of parts ?? []) this.database.run('UPDATE objects SET uses = uses + 1 WHERE object = ?', part);
  }

  /** Keeps it as a copy in its own right, and not only as a part of others. */
  hold(object: string): void {
    this.database.run('UPDATE objects SET held = 1 WHERE object = ? AND NOT held', object);
  }

  /** Forgets a copy, and gives the pieces that nothing uses any more. */
  release(object: string): Piece[] {
    const freed: Piece[] = [];
    const collect = (row: Row | undefined): void => {
      if (!row || row.held || row.uses > 0) return;
      this.database.run('DELETE FROM objects WHERE object = ?', row.object);
      const parts = partsOf(row);
      freed.push({ object: row.object, bytes: row.bytes, parts });
      for (const part of parts ?? [])
        collect(this.database.get('UPDATE objects SET uses = uses - 1 WHERE object = ? RETURNING *', part));
    };
    collect(this.database.get('UPDATE objects SET held = 0 WHERE object = ? RETURNING *', object));
    return freed;
  }

  /** Tells the rest of the log that these copies have gone. */
  noteEvicted(objects: readonly string[]): void {
    const [isEvicted, names] = ['IN (SELECT value FROM json_each(?))', JSON.stringify(objects)];
    const { database } = this;
    if (database.all(`UPDATE files SET object = NULL WHERE object ${isEvicted} RETURNING 1`, names).length > 0)
      database.run('UPDATE workspaces SET generation = generation + 1');
    database.run(`UPDATE databases SET object = NULL WHERE object ${isEvicted}`, names);
    // A build makes thousands of these, which say nothing once their copies have gone.
    const isSpentOutput = `subject = 'file' AND ifnull(before, after) ->> '$.isOutput' AND ifnull(before_object, after_object)`;
    database.run(`DELETE FROM changes WHERE ${isSpentOutput} ${isEvicted}`, names);
    const gap = 'the store had no room for it';
    database.run(`UPDATE packs SET object = NULL, bytes = 0, gap = ? WHERE object ${isEvicted}`, gap, names);
  }

  /** The copies that are held, each with all that refers to it. Changes come in the order they happened. */
  references(): { held: string[]; references: Reference[] } {
    const ofChanges = (side: string): string =>
      `SELECT ${side}_object, ${side} ->> '$.bytes', '${side}', path || name, number, turn, ${side} ->> '$.isOutput',
         after IS NULL OR after ->> '$.kind' = 'folder', subject = 'database' FROM changes WHERE ${side}_object IS NOT NULL`;
    const sql = `SELECT object, state ->> '$.version.bytes' AS bytes, 'file' AS role, path, 0 AS change, NULL AS turn,
        state ->> '$.version.isOutput' AS isOutput, 0 AS isDeletion, 0 AS isPart FROM files WHERE object IS NOT NULL
      UNION ALL SELECT object, state ->> '$.copy.bytes', 'file', id, 0, NULL, 0, 0, 0 FROM databases WHERE object IS NOT NULL
      UNION ALL SELECT DISTINCT value ->> '$[1].object', value ->> '$[1].bytes', 'file', databases.id, 0, NULL, 0, 0, 0
        FROM databases, json_each(parts) WHERE value ->> '$[1].object' IS NOT NULL
      UNION ALL ${ofChanges('before')} UNION ALL ${ofChanges('after')}
      UNION ALL SELECT object, bytes, iif(superseded IS NULL, 'pack', 'old-pack'), repository, 0, NULL, 0, 0, 0
        FROM packs WHERE object IS NOT NULL
      ORDER BY change, role DESC`;
    const held = this.database.all<Row>('SELECT object FROM objects WHERE held').map(({ object }) => object);
    return { held, references: this.database.all<Reference>(sql) };
  }

  /** The oldest first. With `all`, also those that a new start has superseded. */
  packsOf(repository: string, { all = false } = {}): Pack[] {
    const sql = 'SELECT * FROM packs WHERE repository = ? AND (? OR superseded IS NULL) ORDER BY number';
    return this.database
      .all<Omit<Pack, 'tips'> & { tips: string }>(sql, repository, Number(all))
      .map((row) => ({ ...row, tips: JSON.parse(row.tips) as string[] }));
  }

  get packedBytes(): number {
    const sql = 'SELECT total(bytes) AS bytes FROM packs WHERE superseded IS NULL';
    return this.database.get<{ bytes: number }>(sql)?.bytes ?? 0;
  }

  addPack(workspace: string, repository: string, { tips, object, bytes, gap }: Pack): void {
    const sql = 'INSERT INTO packs VALUES (NULL, ?, ?, ?, ?, ?, ?, (SELECT ifnull(max(number), 0) FROM days), NULL)';
    this.database.run(sql, workspace, repository, JSON.stringify(tips), object, bytes, gap);
  }

  /** The next pack starts afresh. These stay for as long as any operation from before now does. */
  supersedePacks(repository: string): void {
    const sql = `UPDATE packs SET superseded = (SELECT ifnull(max(number), 0) FROM operations)
      WHERE repository = ? AND superseded IS NULL`;
    this.database.run(sql, repository);
  }
}

function partsOf({ parts }: Row): string[] | undefined {
  if (parts === null) return undefined;
  return Array.from({ length: parts.length / ID_LENGTH }, (_, at) => parts.slice(at * ID_LENGTH, (at + 1) * ID_LENGTH));
}

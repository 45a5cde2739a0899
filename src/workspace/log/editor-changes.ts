import type { Database } from '../../storage/database';

/** A file or folder that the person changed through the editor, and that no scan has seen yet. */
export interface EditorChange {
  path: string;
  /** Of what they left there. Null if they removed it. */
  signature: string | null;
  at: number;
}

/** What the person has set going in the editor: a terminal's command, or an operation of Source Control or the Explorer. */
export interface EditorIntent {
  /** Where it runs. */
  folder: string;
  /** The files and folders that it says it will write or remove. */
  named?: string[];
  gitVerbs?: string[];
  /** Where it puts tracked files back as git has them. */
  discards?: string[];
  /** Where it removes untracked files. */
  cleans?: string[];
  /** It runs a program, which may write anything. */
  mayWriteUnseen?: boolean;
}

export class EditorChanges {
  constructor(private readonly database: Database) {}

  add(path: string, signature: string | null): void {
    this.database.run('INSERT OR REPLACE INTO editor_changes VALUES (?, ?, ?)', path, signature, Date.now());
  }

  all(): EditorChange[] {
    return this.database.all('SELECT * FROM editor_changes');
  }

  /** A later change of the same path stays. */
  remove({ path, at }: EditorChange): void {
    this.database.run('DELETE FROM editor_changes WHERE path = ? AND at = ?', path, at);
  }

  beginWork(id: string, intent: EditorIntent, started: number): void {
    this.database.run('INSERT INTO editor_work VALUES (?, ?, ?, NULL)', id, JSON.stringify(intent), started);
  }

  endWork(id: string): void {
    this.database.run('UPDATE editor_work SET ended = ? WHERE id = ?', Date.now(), id);
  }

  /** The work that began at `begunFrom` or later, and was not over before `runningFrom`. */
  work(begunFrom: number, runningFrom: number): EditorIntent[] {
    const sql = 'SELECT intent FROM editor_work WHERE started >= ? AND (ended IS NULL OR ended >= ?)';
    return this.database
      .all<{ intent: string }>(sql, begunFrom, runningFrom)
      .map(({ intent }) => JSON.parse(intent) as EditorIntent);
  }
}

import type { Database } from '../../storage/database';

/** A file or folder that the person changed through the editor, and that no scan has seen yet. */
export interface EditorChange {
  path: string;
  /** Of what they left there. Null if they removed it. */
  signature: string | null;
  at: number;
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
}

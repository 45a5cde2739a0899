/** `MIGRATIONS[n]` takes the store from version n to n + 1. docs/getting-work-back.md describes each table. */
export const STORE_MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE sessions (session TEXT PRIMARY KEY, began REAL NOT NULL) WITHOUT ROWID;
  CREATE TABLE baselines (
    session TEXT NOT NULL, checkout TEXT NOT NULL, PRIMARY KEY (session, checkout)
  ) WITHOUT ROWID;
  CREATE TABLE calls (
    session TEXT NOT NULL, workspace TEXT NOT NULL, call_key TEXT NOT NULL, writes TEXT NOT NULL,
    started REAL NOT NULL, ended REAL NOT NULL, state TEXT NOT NULL
  );
  CREATE INDEX calls_by_time ON calls (started);
  CREATE INDEX calls_by_key ON calls (session, call_key);
  CREATE INDEX calls_running ON calls (session) WHERE state = 'running';
  CREATE TABLE claims (
    session TEXT NOT NULL, path TEXT NOT NULL, owner TEXT NOT NULL, changed REAL NOT NULL, blob_id TEXT,
    PRIMARY KEY (session, path)
  ) WITHOUT ROWID;
  CREATE TABLE stashed (
    session TEXT NOT NULL, path TEXT NOT NULL, stash TEXT NOT NULL, PRIMARY KEY (session, path, stash)
  ) WITHOUT ROWID;
  CREATE TABLE editor_saves (path TEXT PRIMARY KEY, saved REAL NOT NULL, blob_id TEXT) WITHOUT ROWID;
  CREATE TABLE moves (source TEXT NOT NULL, destination TEXT NOT NULL, moved REAL NOT NULL);

  CREATE TABLE snapshots (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, workspace TEXT NOT NULL, taken REAL NOT NULL,
    kind TEXT NOT NULL, description TEXT NOT NULL, summary TEXT NOT NULL, gated INTEGER NOT NULL,
    personal INTEGER NOT NULL, complete INTEGER NOT NULL, restored REAL, refs TEXT NOT NULL
  );
  CREATE INDEX snapshots_by_workspace ON snapshots (workspace, kind);
  CREATE TABLE entries (
    snapshot INTEGER NOT NULL, path TEXT NOT NULL, kind TEXT NOT NULL, mode INTEGER NOT NULL,
    object TEXT, bytes INTEGER NOT NULL, owner TEXT, signature TEXT, PRIMARY KEY (snapshot, path)
  ) WITHOUT ROWID;
  CREATE INDEX entries_by_object ON entries (object);
  CREATE TABLE objects (object TEXT PRIMARY KEY, bytes INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE upkeep (task TEXT PRIMARY KEY, done REAL NOT NULL) WITHOUT ROWID;
  `,
];

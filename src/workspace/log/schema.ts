import type { Migration } from '../../storage/database';
import { moveIntoOneLog } from './one-log-migration';

/** `MIGRATIONS[n]` takes the store from version n to n + 1. docs/internals/formats.md describes each table. */
export const STORE_MIGRATIONS: readonly Migration[] = [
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
  `
  DROP TABLE sessions; DROP TABLE baselines; DROP TABLE calls; DROP TABLE claims; DROP TABLE stashed;
  DROP TABLE editor_saves; DROP TABLE moves;

  CREATE TABLE workspaces (
    root TEXT PRIMARY KEY, generation INTEGER NOT NULL, listed REAL NOT NULL, listing_ms REAL NOT NULL,
    checkouts TEXT NOT NULL, gaps TEXT NOT NULL, fault TEXT
  ) WITHOUT ROWID;
  CREATE TABLE files (
    workspace TEXT NOT NULL, path TEXT NOT NULL, object TEXT, blob TEXT, worth INTEGER NOT NULL, state TEXT NOT NULL,
    PRIMARY KEY (workspace, path)
  ) WITHOUT ROWID;
  CREATE INDEX files_by_blob ON files (blob);
  CREATE INDEX files_unsaved ON files (workspace) WHERE object IS NULL;
  CREATE INDEX files_stray ON files (workspace) WHERE state ->> '$.isStray';
  CREATE TABLE editor_saves (path TEXT PRIMARY KEY, saved REAL NOT NULL, signature TEXT NOT NULL) WITHOUT ROWID;

  CREATE TABLE sessions (session TEXT PRIMARY KEY, active REAL NOT NULL, ended REAL) WITHOUT ROWID;
  CREATE TABLE turns (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, workspace TEXT NOT NULL, session TEXT NOT NULL,
    started REAL NOT NULL, prompt TEXT
  );
  CREATE INDEX turns_by_session ON turns (session, started);
  CREATE INDEX turns_by_workspace ON turns (workspace, started);
  CREATE TABLE notices (session TEXT NOT NULL, notice TEXT NOT NULL);

  CREATE TABLE operations (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, workspace TEXT NOT NULL, kind TEXT NOT NULL,
    session TEXT, turn INTEGER, call_key TEXT, verdict_id TEXT, description TEXT NOT NULL, started REAL NOT NULL,
    ended REAL, state TEXT NOT NULL, intent TEXT NOT NULL, reverted_by INTEGER
  );
  CREATE INDEX operations_open ON operations (workspace) WHERE state != 'closed';
  CREATE INDEX operations_by_time ON operations (workspace, started);
  CREATE INDEX operations_by_turn ON operations (turn);
  CREATE INDEX operations_by_verdict ON operations (verdict_id);
  CREATE TABLE changes (
    operation INTEGER NOT NULL, path TEXT NOT NULL, before TEXT, after TEXT, before_object TEXT, after_object TEXT,
    before_blob TEXT, worth INTEGER NOT NULL, PRIMARY KEY (operation, path)
  );
  CREATE INDEX changes_by_path ON changes (path, operation);
  CREATE INDEX changes_by_blob ON changes (before_blob) WHERE before_blob IS NOT NULL;
  CREATE TABLE git_changes (
    operation INTEGER NOT NULL, root TEXT NOT NULL, name TEXT NOT NULL, before TEXT, after TEXT,
    only_staged INTEGER NOT NULL, PRIMARY KEY (operation, root, name)
  );
  CREATE TABLE own_commits (id TEXT PRIMARY KEY, session TEXT NOT NULL) WITHOUT ROWID;

  ALTER TABLE snapshots ADD operation INTEGER;
  ALTER TABLE snapshots ADD tried REAL;
  CREATE INDEX snapshots_by_operation ON snapshots (operation);
  CREATE TABLE losses (
    snapshot TEXT PRIMARY KEY, workspace TEXT NOT NULL, session TEXT NOT NULL, action TEXT NOT NULL,
    verdict_id TEXT, items TEXT NOT NULL, announced REAL, dismissed REAL
  ) WITHOUT ROWID;
  CREATE INDEX losses_by_action ON losses (workspace, action);

  CREATE TABLE usage (bytes INTEGER NOT NULL);
  INSERT INTO usage SELECT total(bytes) FROM objects;
  CREATE TRIGGER count_object AFTER INSERT ON objects BEGIN UPDATE usage SET bytes = bytes + new.bytes; END;
  CREATE TRIGGER uncount_object AFTER DELETE ON objects BEGIN UPDATE usage SET bytes = bytes - old.bytes; END;
  `,
  moveIntoOneLog,
];

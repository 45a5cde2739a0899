/**
 * `events` is the record, and the only table under the hash chain. `verdicts` and `trust_history` are indexes into
 * it. `standings`, `sessions` and `contacts` hold current state.
 */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE events (
    seq INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    verdict_id TEXT,
    body TEXT NOT NULL,
    hash TEXT NOT NULL
  ) STRICT;
  CREATE INDEX events_by_verdict ON events (verdict_id) WHERE verdict_id IS NOT NULL;

  -- One row. The checkpoint is the last pruned event; the head shows when the newest events are missing.
  CREATE TABLE chain (
    checkpoint_seq INTEGER NOT NULL,
    checkpoint_hash TEXT NOT NULL,
    head_seq INTEGER NOT NULL,
    head_hash TEXT NOT NULL
  ) STRICT;
  INSERT INTO chain VALUES (0, '', 0, '');

  CREATE TABLE verdicts (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    agent TEXT NOT NULL,
    workspace TEXT NOT NULL,
    decision TEXT NOT NULL,
    category TEXT NOT NULL,
    risk REAL NOT NULL,
    decided_by TEXT NOT NULL,
    answer TEXT,
    outcome TEXT,
    snapshot_id TEXT
  ) STRICT;
  CREATE INDEX verdicts_by_answer ON verdicts (answer, at) WHERE answer IS NOT NULL;

  CREATE TABLE trust_history (
    agent TEXT NOT NULL,
    workspace TEXT NOT NULL,
    category TEXT NOT NULL,
    seq INTEGER NOT NULL,
    at INTEGER NOT NULL,
    trust REAL NOT NULL,
    cause TEXT NOT NULL,
    PRIMARY KEY (agent, workspace, category, seq)
  ) STRICT, WITHOUT ROWID;

  CREATE TABLE standings (
    agent TEXT NOT NULL,
    workspace TEXT NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (agent, workspace)
  ) STRICT;

  CREATE TABLE sessions (
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    state TEXT NOT NULL,
    PRIMARY KEY (agent, session)
  ) STRICT;

  -- Files of entries that waited out a fault, and have been taken in.
  CREATE TABLE absorbed (name TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

  CREATE TABLE contacts (
    agent TEXT NOT NULL,
    workspace TEXT NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (agent, workspace)
  ) STRICT;
  `,
];

/**
 * `events` is the record, and the only table under the hash chain. `verdicts`, `actions`, `hours`,
 * `verdict_rules`, `trust_history` and `marks` are indexes into it. `standings`, `sessions` and `contacts` hold
 * current state.
 */
export const LEDGER_MIGRATIONS: readonly string[] = [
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
    snapshot_id TEXT,
    prompted INTEGER AS (
      decision IN ('confirm', 'code') AND ifnull(answer, '') NOT IN ('remembered', 'away', 'nobody', 'observed')
    ),
    refused INTEGER AS (
      iif(answer IS NULL, decision = 'deny', answer IN ('declined', 'unanswered', 'wrong-codes', 'away', 'nobody'))
    )
  ) STRICT;
  CREATE INDEX verdicts_by_kind ON verdicts (category, seq, agent);
  CREATE INDEX verdicts_by_answer ON verdicts (answer, at) WHERE answer IS NOT NULL;
  CREATE INDEX verdicts_stopped ON verdicts (seq) WHERE decision <> 'pass';
  CREATE INDEX verdicts_saved ON verdicts (seq) WHERE snapshot_id IS NOT NULL;

  -- Apart from the verdicts, so that a filter reads no text. It repeats what a search is narrowed by, to spare a join.
  CREATE TABLE actions (
    seq INTEGER PRIMARY KEY,
    of_agent TEXT NOT NULL,
    of_category TEXT NOT NULL,
    action TEXT NOT NULL
  ) STRICT;

  -- Totals of the verdicts that are kept. Late entries break the order of time, so each hour notes where its own lie.
  CREATE TABLE hours (
    hour INTEGER NOT NULL,
    agent TEXT NOT NULL,
    first_seq INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    prompts INTEGER NOT NULL,
    refusals INTEGER NOT NULL,
    snapshots INTEGER NOT NULL,
    PRIMARY KEY (hour, agent)
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER count_verdict AFTER INSERT ON verdicts BEGIN
    INSERT INTO hours VALUES (new.at / 3600000, new.agent, new.seq, new.seq, 1, new.prompted, new.refused, 0)
    ON CONFLICT DO UPDATE SET
      last_seq = new.seq, calls = calls + 1, prompts = prompts + new.prompted, refusals = refusals + new.refused;
  END;
  CREATE TRIGGER recount_verdict AFTER UPDATE OF answer, snapshot_id ON verdicts BEGIN
    UPDATE hours SET
      prompts = prompts + new.prompted - old.prompted,
      refusals = refusals + new.refused - old.refused,
      snapshots = snapshots + (new.snapshot_id IS NOT NULL) - (old.snapshot_id IS NOT NULL)
    WHERE hour = old.at / 3600000 AND agent = old.agent;
  END;
  CREATE TRIGGER uncount_verdict AFTER DELETE ON verdicts BEGIN
    UPDATE hours SET
      calls = calls - 1,
      prompts = prompts - old.prompted,
      refusals = refusals - old.refused,
      snapshots = snapshots - (old.snapshot_id IS NOT NULL)
    WHERE hour = old.at / 3600000 AND agent = old.agent;
  END;

  -- The rules and ceilings that bore on each verdict, and whether each was a reason to stop it.
  CREATE TABLE verdict_rules (
    seq INTEGER NOT NULL,
    rule TEXT NOT NULL,
    at INTEGER NOT NULL,
    stopped INTEGER NOT NULL,
    PRIMARY KEY (seq, rule)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX verdict_rules_by_rule ON verdict_rules (rule, seq);

  CREATE TABLE trust_history (
    seq INTEGER NOT NULL,
    category TEXT NOT NULL,
    agent TEXT NOT NULL,
    workspace TEXT NOT NULL,
    at INTEGER NOT NULL,
    trust REAL NOT NULL,
    PRIMARY KEY (seq, category)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX trust_history_by_time ON trust_history (agent, workspace, category, at);

  -- Violations, freezes and restores. With no agent or no workspace, a mark applies to all of them.
  CREATE TABLE marks (
    seq INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    kind TEXT NOT NULL,
    agent TEXT,
    workspace TEXT,
    verdict_id TEXT,
    level TEXT
  ) STRICT;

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
  // Only the answers that follow a question count as prompts, so that a redirect does not.
  `
  DROP TRIGGER count_verdict;
  DROP TRIGGER recount_verdict;
  DROP TRIGGER uncount_verdict;
  ALTER TABLE verdicts DROP COLUMN prompted;
  ALTER TABLE verdicts ADD COLUMN prompted INTEGER AS (
    decision IN ('confirm', 'code')
    AND ifnull(answer, '') IN ('', 'approved', 'declined', 'unanswered', 'wrong-codes', 'withdrawn', 'deferred')
  );
  CREATE TRIGGER count_verdict AFTER INSERT ON verdicts BEGIN
    INSERT INTO hours VALUES (new.at / 3600000, new.agent, new.seq, new.seq, 1, new.prompted, new.refused, 0)
    ON CONFLICT DO UPDATE SET
      last_seq = new.seq, calls = calls + 1, prompts = prompts + new.prompted, refusals = refusals + new.refused;
  END;
  CREATE TRIGGER recount_verdict AFTER UPDATE OF answer, snapshot_id ON verdicts BEGIN
    UPDATE hours SET
      prompts = prompts + new.prompted - old.prompted,
      refusals = refusals + new.refused - old.refused,
      snapshots = snapshots + (new.snapshot_id IS NOT NULL) - (old.snapshot_id IS NOT NULL)
    WHERE hour = old.at / 3600000 AND agent = old.agent;
  END;
  CREATE TRIGGER uncount_verdict AFTER DELETE ON verdicts BEGIN
    UPDATE hours SET
      calls = calls - 1,
      prompts = prompts - old.prompted,
      refusals = refusals - old.refused,
      snapshots = snapshots - (old.snapshot_id IS NOT NULL)
    WHERE hour = old.at / 3600000 AND agent = old.agent;
  END;
  `,
  `
  -- The grants that have not been ended. They outlive the pruning of the events that made them.
  CREATE TABLE grants (id TEXT PRIMARY KEY, until INTEGER, body TEXT NOT NULL) STRICT;

  -- The latest try of each call that was refused for want of a person, until somebody answers it.
  CREATE TABLE missed (
    agent TEXT NOT NULL,
    digest TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (agent, digest)
  ) STRICT, WITHOUT ROWID;
  `,
  // New tables, since adding a column to a strict table reads all of it.
  `
  -- The session of each verdict, and the repository that it worked in where that is not its workspace.
  CREATE TABLE verdict_sessions (seq INTEGER PRIMARY KEY, session TEXT NOT NULL, worked_in TEXT) STRICT;
  CREATE INDEX verdicts_by_session ON verdict_sessions (session);
  CREATE INDEX verdicts_elsewhere ON verdict_sessions (worked_in) WHERE worked_in IS NOT NULL;

  CREATE TABLE session_spans (
    workspace TEXT NOT NULL,
    agent TEXT NOT NULL,
    session TEXT NOT NULL,
    started INTEGER NOT NULL,
    latest INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    last_seq INTEGER NOT NULL,
    PRIMARY KEY (workspace, agent, session)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX session_spans_by_end ON session_spans (last_seq);

  -- The sessions from before this version. Their verdicts up to last_seq are found by reading the events.
  CREATE TABLE unindexed_sessions (session TEXT PRIMARY KEY, last_seq INTEGER NOT NULL) STRICT, WITHOUT ROWID;
  INSERT OR IGNORE INTO unindexed_sessions SELECT session, (SELECT head_seq FROM chain) FROM sessions;
  `,
  // A click that a session remembered becomes a grant, for a day from that session's last call.
  `
  INSERT INTO grants
  SELECT id, until, json_object(
    'id', id, 'kind', 'click', 'agent', agent, 'actionDigest', digest, 'action', action, 'workspace', workspace,
    'lasts', 86400000, 'only', json_object('agent', agent, 'session', session), 'at', until - 86400000, 'until', until
  )
  FROM (
    SELECT substr(max(hash), 1, 8) AS id, updated_at + 86400000 AS until, sessions.agent, session, workspace,
      remembered.value AS digest, body ->> '$.verdict.action' AS action
    FROM sessions, json_each(state, '$.remembered') AS remembered
    CROSS JOIN verdicts ON answer = 'approved' AND verdicts.agent = sessions.agent CROSS JOIN events USING (seq)
    WHERE body ->> '$.verdict.session' = session AND body ->> '$.verdict.actionDigest' = digest
    GROUP BY sessions.agent, session, digest
  ) WHERE TRUE ON CONFLICT DO NOTHING;

  -- The calls of each workspace, so that its overview need not count them.
  CREATE TABLE workspace_hours (
    workspace TEXT NOT NULL, hour INTEGER NOT NULL, calls INTEGER NOT NULL, PRIMARY KEY (workspace, hour)
  ) STRICT, WITHOUT ROWID;
  INSERT INTO workspace_hours SELECT workspace, at / 3600000, count(*) FROM verdicts GROUP BY 1, 2;
  CREATE TRIGGER count_in_workspace AFTER INSERT ON verdicts BEGIN
    INSERT INTO workspace_hours VALUES (new.workspace, new.at / 3600000, 1) ON CONFLICT DO UPDATE SET calls = calls + 1;
  END;
  CREATE TRIGGER uncount_in_workspace AFTER DELETE ON verdicts BEGIN
    UPDATE workspace_hours SET calls = calls - 1 WHERE workspace = old.workspace AND hour = old.at / 3600000;
  END;
  `,
];

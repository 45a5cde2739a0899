// Version 3 of the store. It spells out every shape that it writes, so that later changes to the log leave it alone.
import { entryKind, statOf } from '../../storage/disk/disk-view';
import type { Database } from '../../storage/database';
import { checkoutAt } from '../disk/locate';
import { stampOf } from '../disk/stamps';
import { digestsOfEntry } from '../objects/digests';

const TABLES = `
  DROP INDEX changes_by_path; DROP INDEX changes_by_blob; DROP INDEX files_stray; DROP TABLE upkeep; DROP TABLE editor_saves;
  ALTER TABLE changes RENAME TO old_changes; ALTER TABLE losses RENAME TO old_losses;
  ALTER TABLE workspaces RENAME TO old_workspaces;

  CREATE TABLE workspaces (
    root TEXT PRIMARY KEY, identity TEXT, generation INTEGER NOT NULL, scans INTEGER NOT NULL, listed REAL NOT NULL,
    survey TEXT NOT NULL
  );
  INSERT INTO workspaces SELECT root, NULL, 1, 0, 0, '{}' FROM (SELECT root FROM old_workspaces UNION SELECT workspace FROM snapshots);
  ALTER TABLE files DROP worth;
  UPDATE files SET state = json_set(state, '$.isMovedWork', json('true'), '$.isUnwatched', json('true')) WHERE state ->> '$.isStray';
  CREATE INDEX files_moved ON files (workspace) WHERE state ->> '$.isMovedWork';
  CREATE TABLE editor_changes (path TEXT PRIMARY KEY, signature TEXT, at REAL NOT NULL) WITHOUT ROWID;
  CREATE TABLE editor_work (id TEXT PRIMARY KEY, intent TEXT NOT NULL, started REAL NOT NULL, ended REAL) WITHOUT ROWID;
  CREATE TABLE neighbours (session TEXT NOT NULL, parent TEXT NOT NULL, folders TEXT NOT NULL, PRIMARY KEY (session, parent));

  ALTER TABLE operations ADD label TEXT;
  ALTER TABLE operations ADD former_id TEXT;
  ALTER TABLE operations ADD judged INTEGER NOT NULL DEFAULT 0;
  UPDATE operations SET state = iif(kind = 'call' AND state IN ('running', 'overtaken'), 'open', 'closed');
  CREATE INDEX operations_by_former_id ON operations (former_id) WHERE former_id IS NOT NULL;
  CREATE INDEX operations_by_key ON operations (call_key) WHERE ended IS NULL;
  CREATE INDEX operations_labelled ON operations (workspace) WHERE label IS NOT NULL;

  CREATE TABLE changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT NOT NULL, scan INTEGER NOT NULL, at REAL NOT NULL, turn INTEGER,
    subject TEXT NOT NULL, path TEXT NOT NULL, name TEXT NOT NULL, before TEXT, after TEXT, before_object TEXT,
    after_object TEXT, before_blob TEXT
  );
  CREATE INDEX changes_by_path ON changes (path);
  CREATE INDEX changes_by_blob ON changes (before_blob) WHERE before_blob IS NOT NULL;
  CREATE TABLE evidence (
    operation INTEGER NOT NULL, change INTEGER NOT NULL, kind TEXT NOT NULL, PRIMARY KEY (operation, change)
  ) WITHOUT ROWID;
  CREATE INDEX evidence_by_change ON evidence (change);
  CREATE TABLE reverts (change INTEGER NOT NULL, by INTEGER NOT NULL, PRIMARY KEY (change, by)) WITHOUT ROWID;
  CREATE TABLE losses (
    operation INTEGER PRIMARY KEY, workspace TEXT NOT NULL, at REAL NOT NULL, items TEXT NOT NULL, announced REAL, dismissed REAL
  );

  ALTER TABLE objects ADD parts TEXT;
  ALTER TABLE objects ADD uses INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE objects ADD held INTEGER NOT NULL DEFAULT 1;
  CREATE TABLE packs (
    number INTEGER PRIMARY KEY, workspace TEXT NOT NULL, repository TEXT NOT NULL, tips TEXT NOT NULL, object TEXT,
    bytes INTEGER NOT NULL, gap TEXT, day INTEGER NOT NULL, superseded INTEGER
  );
  CREATE INDEX packs_by_repository ON packs (repository);
  CREATE TABLE databases (
    workspace TEXT NOT NULL, id TEXT NOT NULL, object TEXT, state TEXT NOT NULL, parts TEXT NOT NULL,
    PRIMARY KEY (workspace, id)
  );
  CREATE TABLE days (number INTEGER PRIMARY KEY, began REAL NOT NULL, operation INTEGER NOT NULL);
`;
const CLEAN_UP = `
  DROP TABLE old_changes; DROP TABLE git_changes; DROP TABLE old_losses; DROP TABLE old_workspaces; DROP TABLE snapshots;
  DROP TABLE entries; ALTER TABLE operations DROP reverted_by;
`;
const MAX_HASHED_BYTES = 16 * 2 ** 20;

interface OldOperation {
  number: number;
  workspace: string;
  kind: string;
  turn: number | null;
  started: number;
  intent: string;
  reverted_by: number | null;
}

interface OldSnapshot extends Record<'id' | 'workspace' | 'kind' | 'description' | 'summary' | 'refs', string> {
  number: number;
  taken: number;
  gated: number;
  personal: number;
  complete: number;
  restored: number | null;
  tried: number | null;
  operation: number | null;
}

interface OldRef extends Record<'kind' | 'folder' | 'mainFolder' | 'name' | 'commit', string> {
  movedTo?: string;
  pack: { object: string; bytes: number };
}

type OldEntry = {
  path: string;
  kind: string;
  mode: number;
  object: string | null;
  bytes: number;
  owner: string | null;
};
type OldChange = { path: string; root: string; name: string; before: string | null; after: string | null };
type OldLoss = { session: string; verdict_id: string | null; items: string } & Record<
  'announced' | 'dismissed',
  number | null
>;

/** Snapshots become labels on operations, and their entries become changes. Every id goes on working. */
export function moveIntoOneLog(database: Database): void {
  database.script(TABLES);
  const snapshots = database.all<OldSnapshot>('SELECT * FROM snapshots ORDER BY number');
  for (const snapshot of snapshots) snapshot.operation = labelOperation(database, snapshot);
  const snapshotOf = new Map(snapshots.map((snapshot) => [snapshot.operation, snapshot]));
  const operations = database.all<OldOperation>('SELECT * FROM operations ORDER BY started, number');
  const moved = new Map(
    operations.map((each) => [each.number, moveChanges(database, each, snapshotOf.get(each.number))]),
  );

  for (const { number, workspace, reverted_by: by } of operations) {
    const snapshot = snapshotOf.get(number);
    const restored = snapshot?.restored ?? null;
    for (const [key, change] of by !== null || restored !== null ? (moved.get(number) ?? []) : []) {
      // Change 0 stands for an undo that is no longer known. What an undo had to leave stays as it is.
      const undoing = (by === number ? undefined : moved.get(by ?? 0)?.get(key)) ?? (restored === null ? undefined : 0);
      if (undoing !== undefined) database.run('INSERT INTO reverts VALUES (?, ?)', change, undoing);
    }
    if (by !== null && by !== number) {
      const add = "json_insert(json_insert(intent, '$.takesBack', json('[]')), '$.takesBack[#]', ?)";
      database.run(`UPDATE operations SET intent = ${add} WHERE number = ?`, number, by);
    }
    const loss = snapshot && database.get<OldLoss>('SELECT * FROM old_losses WHERE snapshot = ?', snapshot.id);
    if (!snapshot || !loss) continue;
    const refs = JSON.parse(snapshot.refs) as OldRef[];
    const items = (JSON.parse(loss.items) as { path: string; kind: string }[]).map((item) => {
      const ref = refs.find(({ name }) => name === item.path && item.kind !== 'file');
      const change = moved.get(number)?.get(ref ? keyOf(commonFolderOf(ref), nameOf(ref)) : keyOf(item.path, '')) ?? 0;
      return { ...item, evidence: 'during', change };
    });
    const values = [number, workspace, snapshot.taken, JSON.stringify(items), loss.announced, loss.dismissed];
    database.run('INSERT INTO losses VALUES (?, ?, ?, ?, ?, ?)', ...values);
    const sql =
      'UPDATE operations SET session = ifnull(session, ?), verdict_id = ifnull(verdict_id, ?) WHERE number = ?';
    database.run(sql, loss.session, loss.verdict_id, number);
  }
  database.script(CLEAN_UP);
}

/** Gives the number of the snapshot's operation, which is made if there is none. */
function labelOperation(database: Database, snapshot: OldSnapshot): number {
  const { id, workspace, taken, kind, description, summary, gated, personal, complete, operation } = snapshot;
  const label = JSON.stringify({ taken, kind, summary, gated: !!gated, personal: !!personal, complete: !!complete });
  const relabel =
    'UPDATE operations SET former_id = id, id = ?, label = ? WHERE number = ? AND label IS NULL RETURNING number';
  const add = `INSERT INTO operations (id, workspace, kind, description, started, ended, state, intent, label)
    VALUES (?, ?, ?, ?, ?, ?, 'closed', '{"scope":"named","named":[]}', ?) RETURNING number`;
  const row =
    database.get<OldOperation>(relabel, id, label, operation) ??
    database.get<OldOperation>(add, id, workspace, kind === 'undo' ? kind : 'call', description, taken, taken, label);
  return row?.number ?? 0;
}

/** Gives the new number of each change, by `keyOf`. */
function moveChanges(database: Database, operation: OldOperation, snapshot?: OldSnapshot): Map<string, number> {
  const { number, workspace, kind, turn, started } = operation;
  const numbers = new Map<string, number>();
  const { named } = JSON.parse(operation.intent) as { named: string[] };
  const add = (path: string, name: string, before: string | null, after: string | null): void => {
    if (numbers.has(keyOf(path, name))) return;
    const field = (side: string | null, key: string): string | null =>
      name === '' ? ((JSON.parse(side ?? '{}') as Record<string, string | undefined>)[key] ?? null) : null;
    const sql = 'INSERT INTO changes VALUES (NULL, ?, 0, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number';
    const copies = [field(before, 'object'), field(after, 'object'), field(before, 'blob')];
    const values = [workspace, started, turn, name === '' ? 'file' : 'git', path, name, before, after, ...copies];
    const change = database.get<{ number: number }>(sql, ...values)?.number ?? 0;
    // Earlier releases took back all that git did during a call, and these turns still rewind as they would have.
    const isNamed = kind !== 'call' || name !== '' || named.includes(path);
    const evidence = kind === 'editor' || kind === 'between' ? 'person' : isNamed ? 'named' : 'during';
    database.run('INSERT INTO evidence VALUES (?, ?, ?)', number, change, evidence);
    numbers.set(keyOf(path, name), change);
  };

  const sql = "SELECT * FROM entries WHERE snapshot = ? AND kind != 'pack' ORDER BY path";
  const entries = new Map(database.all<OldEntry>(sql, snapshot?.number ?? 0).map((entry) => [entry.path, entry]));
  for (const { path, before, after } of database.all<OldChange>(
    'SELECT * FROM old_changes WHERE operation = ?',
    number,
  )) {
    const entry = entries.get(path);
    const isSavedOnlyThere = entry?.object && !before?.includes(entry.object);
    add(path, '', isSavedOnlyThere ? versionOf(entry) : before, after);
  }
  for (const entry of entries.values()) {
    // A snapshot did not say what the call left, so what is there now stands for that.
    if (!numbers.has(keyOf(entry.path, ''))) add(entry.path, '', versionOf(entry), versionOnDisk(entry.path));
  }
  const gitChanges = 'SELECT * FROM git_changes WHERE operation = ? AND before IS NOT after ORDER BY rowid';
  for (const { root, name, before, after } of database.all<OldChange>(gitChanges, number)) {
    // Version 2 kept nothing of a repository that was deleted.
    if (name === 'checkout' && before !== null) continue;
    add(
      /^(?:refs\/|stash )/.test(name) ? commonFolderOf({ folder: root, mainFolder: root }) : root,
      name,
      before,
      after,
    );
  }
  const isJournaled = [...numbers.keys()].some((key) => !key.endsWith('\0'));
  for (const ref of JSON.parse(snapshot?.refs ?? '[]') as OldRef[]) {
    const repository = commonFolderOf(ref);
    const root = ref.name === 'HEAD' && ref.kind === 'branch' ? ref.folder : repository;
    add(root, nameOf(ref), ref.kind === 'stash' ? ref.name : ref.commit, ref.movedTo ?? null);
    // No scan saw the files follow the branch, so an undo must work out which did.
    if (!isJournaled && ref.movedTo) add(ref.folder, 'tree', ref.commit, ref.movedTo);
    const values = [workspace, repository, JSON.stringify([ref.commit]), ref.pack.object, ref.pack.bytes, number];
    database.run('INSERT INTO packs VALUES (NULL, ?, ?, ?, ?, ?, NULL, 0, ?)', ...values);
  }
  return numbers;
}

function versionOf({ kind, mode, object, bytes, owner }: OldEntry): string {
  const authors = owner === null && kind !== 'unsaved' ? [] : ['person'];
  if (kind === 'unsaved') return JSON.stringify({ kind: 'file', mode, stamp: 'unread', unsaved: 'no-room', authors });
  return JSON.stringify(object === null ? { kind, mode, authors: [] } : { kind, mode, object, bytes, authors });
}

function versionOnDisk(path: string): string | null {
  const stats = statOf(path);
  const kind = stats && entryKind(stats);
  if (!stats || kind === 'other') return null;
  const about = { kind, mode: stats.mode & 0o7777, authors: [] };
  if (kind === 'folder') return JSON.stringify(about);
  const content = { bytes: stats.size, stamp: stampOf(stats) };
  try {
    return JSON.stringify({ ...about, ...content, ...(stats.size <= MAX_HASHED_BYTES && digestsOfEntry(path, stats)) });
  } catch {
    return JSON.stringify({ ...about, ...content });
  }
}

function commonFolderOf({ folder, mainFolder }: Pick<OldRef, 'folder' | 'mainFolder'>): string {
  const checkout = checkoutAt(folder) ?? checkoutAt(mainFolder);
  return checkout?.commonFolder ?? (statOf(`${folder}/objects`) ? folder : `${mainFolder}/.git`);
}

function nameOf({ kind, name, commit }: OldRef): string {
  return kind === 'stash' ? `stash ${commit}` : name === 'HEAD' ? name : `refs/heads/${name}`;
}

function keyOf(path: string, name: string): string {
  return `${path}\0${name}`;
}

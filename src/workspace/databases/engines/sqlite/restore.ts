import { attempt } from '../../../../storage/disk/disk-view';
import { headerOf } from '../../../disk/sqlite-file';
import { expectRows, writtenJustNow, type Restoration } from '../engine';
import { literal, quoted, USER_VERSION, type Connection, type Definition } from './connection';

const USER_VERSION_AT = 60;
const NOT_SQL = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[^]*?(?:\*\/|$)/g;

type Saved = Definition & { schema: string };

/** Puts parts back in one transaction of the file itself, which every program that has it open then sees. */
export function restoreSqlite(live: Connection, { present, sources }: Restoration): void {
  const files = [...new Set([...sources.values()].flatMap((file) => file ?? []))];
  const wanted = new Map<string, Saved>();
  for (const [at, file] of files.entries()) {
    const schema = `saved${at}`;
    live.run(`ATTACH ${literal(file)} AS ${schema}`);
    for (const [key, definition] of live.definitions(schema))
      if (sources.get(key) === file) wanted.set(key, { ...definition, schema });
  }
  live.run('BEGIN IMMEDIATE');
  const brokenKeys = countBrokenKeys(live);
  const now = live.definitions();
  const replaced = [...now].filter(([key]) => sources.has(key));
  for (const [key, { type, name }] of replaced)
    if (type === 'table' && live.read(name).content !== present.parts.get(key)?.table?.content)
      throw writtenJustNow(name);

  const isWanted = (type: string): Saved[] => [...wanted.values()].filter((each) => each.type === type);
  for (const [, { type, name }] of replaced)
    live.run(`DROP ${type === 'virtual' ? 'table' : type} IF EXISTS ${quoted(name)}`);
  // A virtual table makes the tables that hold its rows, and they are then replaced like any other.
  for (const { sql } of isWanted('virtual')) make(live, sql);
  for (const table of isWanted('table')) rebuild(live, table);
  // A table takes its indexes and triggers along, and so none fired.
  const there = live.definitions();
  const others = [...[...now].filter(([key]) => !sources.has(key)), ...wanted].filter(([key]) => !there.has(key));
  for (const type of ['view', 'index', 'trigger'])
    for (const [, each] of others) if (each.type === type) make(live, each.sql);
  if (sources.has(USER_VERSION)) live.run(`PRAGMA main.user_version = ${versionIn(sources.get(USER_VERSION))}`);
  if (countBrokenKeys(live) > brokenKeys + files.reduce((sum, _, at) => sum + countBrokenKeys(live, `saved${at}`), 0))
    throw new Error('rows that were written since would break a foreign key');
  live.run('COMMIT');
}

/** SQLite ignores whatever follows the statement in a file's schema, and that must not run here either. */
function make(live: Connection, sql: string): void {
  const bare = sql.replace(NOT_SQL, ' ');
  if ((/^CREATE\s+TRIGGER/i.test(bare) ? /;\s*END\s*;\s*\S/i : /;\s*\S/).test(bare))
    throw new Error('its schema holds a statement that defines nothing');
  live.run(sql);
}

function rebuild(live: Connection, { name, sql, schema }: Saved): void {
  const [table, names] = [quoted(name), live.columnsOf(name, schema)];
  live.run(`DROP TABLE IF EXISTS main.${table}`);
  make(live, sql);
  // A search index refers to rows by their rowid.
  const hasRowid = live.select('1', `pragma_table_list(${literal(name)}) WHERE schema = 'main' AND NOT wr`).length > 0;
  const rowid = hasRowid && !names.some((column) => column.toLowerCase() === '_rowid_') ? ['_rowid_'] : [];
  const columns = [...rowid, ...names.map(quoted)].join();
  live.run(`INSERT INTO main.${table} (${columns}) SELECT ${columns} FROM ${schema}.${table}`);
  const count = (where: string): number => live.select<[number]>('count(*)', `${where}.${table}`)[0]?.[0] ?? 0;
  expectRows(name, count('main'), count(schema));
  if (live.select('1', `${schema}.sqlite_schema WHERE name = 'sqlite_sequence'`).length === 0) return;
  const own = `sqlite_sequence WHERE name = ${literal(name)}`;
  if (live.select('1', `${schema}.${own}`).length > 0)
    live.run(`DELETE FROM main.${own}; INSERT INTO main.sqlite_sequence SELECT name, seq FROM ${schema}.${own}`);
}

/** Many databases never enforce their keys, and some have keys that cannot be checked at all. */
function countBrokenKeys(live: Connection, schema = 'main'): number {
  return attempt(() => live.select<[number]>('count(*)', `pragma_foreign_key_check(NULL, '${schema}')`)[0]?.[0]) ?? 0;
}

function versionIn(file: string | undefined): number {
  return file === undefined ? 0 : (headerOf(file)?.readInt32BE(USER_VERSION_AT) ?? 0);
}

import type { DatabaseSync } from 'node:sqlite';
import { loadSqlite } from '../../../../storage/database';
import { statOf } from '../../../../storage/disk/disk-view';
import { digest } from '../../../../storage/home';
import { WAL } from '../../../disk/sqlite-file';
import type { Parts, Table } from '../../../log/databases';
import type { Deadline } from '../deadline';
import { hashOf } from '../rows';

/** A row of `sqlite_schema`. `on` is the table of an index or a trigger. */
export interface Definition {
  type: string;
  name: string;
  on: string;
  sql: string;
}

/** Migration tools keep their place in it. */
export const USER_VERSION = 'pragma user_version';
/** A function takes only so many arguments. */
const COLUMNS_AT_ONCE = 100;

/** A connection that prepares no statement, since on Node 20 one would keep the application's file open after `close`. */
export class Connection {
  readonly sqlite: DatabaseSync;
  #rows: unknown[] = [];

  /** To read, it leaves the files as they are: only a writer removes a new log again, and only a writer folds in an old one. */
  constructor(file: string, deadline: Deadline, { writes = false, waitMs = 300 } = {}) {
    const readOnly = !writes && [WAL, '-journal'].some((ending) => statOf(file + ending));
    const options = {
      readOnly,
      enableForeignKeyConstraints: false,
      enableDoubleQuotedStringLiterals: true,
      defensive: false,
    };
    this.sqlite = new (loadSqlite().DatabaseSync)(file, options);
    this.sqlite.function('belay_row', (row) => this.#rows.push(JSON.parse(String(row))));
    this.sqlite.function('belay_hash', (row) => {
      deadline.check();
      return row === null ? null : hashOf(String(row));
    });
    this.run(`PRAGMA busy_timeout = ${waitMs}`);
  }

  run(sql: string): void {
    this.sqlite.exec(sql);
  }

  select<Row extends unknown[]>(columns: string, from: string): Row[] {
    this.#rows = [];
    this.run(`SELECT belay_row(json_array(${columns})) FROM ${from}`);
    return this.#rows as Row[];
  }

  /** In the order they were made. */
  definitions(schema = 'main'): Map<string, Definition> {
    const rows = this.select<[string, string, string, string]>(
      'type, name, tbl_name, sql',
      `${schema}.sqlite_schema WHERE sql IS NOT NULL AND substr(name, 1, 7) != 'sqlite_'`,
    );
    return new Map(
      rows.map(([kind, name, on, sql]): [string, Definition] => {
        const type = /^CREATE VIRTUAL/i.test(sql) ? 'virtual' : kind;
        return [`${type} ${name}`, { type, name, on, sql }];
      }),
    );
  }

  /** Those that hold values of their own. */
  columnsOf(table: string, schema = 'main'): string[] {
    return this.select<[string]>('name', `pragma_table_xinfo(${literal(table)}, '${schema}') WHERE hidden = 0`).flat();
  }

  parts({ readsRows }: { readsRows: boolean }): Parts {
    const definitions = [...this.definitions()];
    const isInternal = (table: string): boolean =>
      definitions.some(
        ([, { type, name }]) => type === 'virtual' && table.startsWith(`${name}_`) && !table.endsWith('_content'),
      );
    const parts: Parts = new Map();
    for (const [key, { type, name, sql }] of definitions) {
      const table = type === 'table' ? (readsRows ? this.read(name) : this.#count(name)) : undefined;
      parts.set(key, {
        definition: digest(sql),
        table: table && { ...table, isInternal: isInternal(name) || undefined },
      });
    }
    const [version = 0] = this.select<[number]>('user_version', 'pragma_user_version').flat();
    return version === 0 ? parts : parts.set(USER_VERSION, { definition: String(version) });
  }

  read(name: string): Table {
    const [names, from] = [this.columnsOf(name), `main.${quoted(name)}`];
    const groups = Array.from({ length: Math.ceil(names.length / COLUMNS_AT_ONCE) }, (_, at) =>
      names.slice(at * COLUMNS_AT_ONCE, (at + 1) * COLUMNS_AT_ONCE).map((column) => `quote(${quoted(column)})`),
    );
    const row = groups.map((group) => `concat_ws(',', ${group.join()})`).join(' || ');
    const [[rows, sum] = [0, '']] = this.select<[number, string]>(
      `count(*), '' || sum(CAST(belay_hash(${row}) AS INTEGER))`,
      from,
    );
    const columns = names.map((column) => {
      const first = `${from} WHERE ${quoted(column)} IS NOT NULL LIMIT 1`;
      return {
        name: column,
        sample: this.select<[number]>(`belay_hash(quote(${quoted(column)}))`, first)[0]?.[0] ?? null,
      };
    });
    return { name, rows, content: `${rows}:${sum}`, columns };
  }

  close(): void {
    this.sqlite.close();
  }

  #count(name: string): Table {
    // Nothing can interrupt SQLite from its own thread, so about one row in 256 looks at the time.
    const from = `${quoted(name)} WHERE random() & 255 OR belay_hash(NULL) IS NULL`;
    const [rows = 0] = this.select<[number]>('count(*)', from).flat();
    return { name, rows, columns: this.columnsOf(name).map((column) => ({ name: column })) };
  }
}

export function quoted(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

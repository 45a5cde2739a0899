import { createReadStream } from 'node:fs';
import { digest } from '../../../../storage/home';
import type { Parts } from '../../../log/databases';
import { Lines, Tally } from '../rows';
import { quoted, type Session } from './session';

/** One thing that a database defines. A copy has a line for each, and then the rows as the dump tool wrote them. */
export interface Definition {
  type: 'TABLE' | 'VIEW' | 'TRIGGER' | 'PROCEDURE' | 'FUNCTION';
  name: string;
  sql: string;
  /** The `sql_mode` and the collation that it was written in. */
  mode?: string;
  collation?: string;
  /** A trigger's table. */
  on?: string;
  columns?: string[];
}

const DEFINITION = '-- definition ';
const NAME = '`(?:[^`]|``)*`';
const INSERT = new RegExp(`^INSERT INTO (${NAME}) (\\((?:${NAME},? ?)*\\) )?VALUES\\s*(?=\\()`);
const MAX_INSERT_START = 2 ** 18;
const THINGS = `SELECT IF(table_type = 'VIEW', 'VIEW', 'TABLE') AS type, table_name AS name, NULL AS \`on\`, 0 AS place
    FROM information_schema.tables WHERE table_schema = DATABASE() AND table_type != 'SEQUENCE'
  UNION ALL SELECT routine_type, routine_name, NULL, 0 FROM information_schema.routines WHERE routine_schema = DATABASE()
  UNION ALL SELECT 'TRIGGER', trigger_name, event_object_table, action_order
    FROM information_schema.triggers WHERE trigger_schema = DATABASE() ORDER BY place, type, name`;
const COLUMNS = `SELECT table_name AS owner, column_name AS name FROM information_schema.columns
  WHERE table_schema = DATABASE() ORDER BY ordinal_position`;

/** Of the session's database. The dump tool wraps these in comments and stand-ins that only its own client can run. */
export async function definitionsIn(session: Session): Promise<Definition[]> {
  const columns = await session.all<{ owner: string; name: string }>(COLUMNS);
  const definitions: Definition[] = [];
  for (const { type, name, on } of await session.all<Definition>(THINGS)) {
    const [shown = {}] = await session.all(`SHOW CREATE ${type} ${quoted(name)}`);
    const sql = Object.entries(shown).find(([key]) => /^(?:Create |SQL Original)/.test(key))?.[1];
    const own = type === 'TABLE' ? columns.filter(({ owner }) => owner === name).map((each) => each.name) : undefined;
    // Another user's routine does not show its text.
    if (sql)
      definitions.push({
        type,
        name,
        sql,
        mode: shown.sql_mode,
        collation: shown.collation_connection,
        on: on ?? undefined,
        columns: own,
      });
  }
  return definitions;
}

export function headOf(definitions: readonly Definition[]): Buffer {
  return Buffer.from(definitions.map((each) => `${DEFINITION}${JSON.stringify(each)}\n`).join(''));
}

export function keyOf({ type, name }: Pick<Definition, 'type' | 'name'>): string {
  return `${type} ${name}`;
}

export function withoutDefiner(sql: string): string {
  return sql.replace(new RegExp(`^(CREATE (?:ALGORITHM=\\w+ )?)DEFINER=${NAME}(?:@${NAME})? `), '$1');
}

/** The next key moves with every new row, and is no part of the definition. Nor is how a character set is spelt out. */
export function digestOf({ sql }: Definition): string {
  return digest(withoutDefiner(sql).replace(/ AUTO_INCREMENT=\d+| CHARACTER SET \w+(?= COLLATE)/g, ''));
}

/** Reads a copy, in which each row is one statement. */
export class DumpReader {
  readonly definitions = new Map<string, Definition>();
  readonly #tallies = new Map<string, Tally>();
  readonly #lines = new Lines((line) => this.#take(line));
  /** How the latest row's statement began, which the next most likely shares. */
  #latest: { start: Buffer; table: string; tally: Tally } | undefined;
  /** A statement so far, where a name has a line break in it. */
  #unfinished: Buffer | undefined;

  /** `onRow` gets the start of the statement, and the row's values in their brackets. */
  constructor(private readonly onRow?: (table: string, start: Buffer, values: Buffer) => void) {}

  static async of(file: string): Promise<DumpReader> {
    const reader = new DumpReader();
    for await (const block of createReadStream(file)) reader.write(block as Buffer);
    return reader;
  }

  write(block: Buffer): void {
    this.#lines.write(block);
  }

  parts(): Parts {
    return new Map(
      Array.from(this.definitions, ([key, definition]) => {
        const { name, columns } = definition;
        const tally = columns && (this.#tallies.get(name) ?? new Tally(columns, valuesOf));
        return [key, { definition: digestOf(definition), table: tally?.table(name) }];
      }),
    );
  }

  #take(next: Buffer): void {
    const line = this.#unfinished ? Buffer.concat([this.#unfinished, Buffer.from('\n'), next]) : next;
    this.#unfinished = undefined;
    if (!this.#latest?.start.equals(line.subarray(0, this.#latest.start.length)) && !this.#begin(line)) return;
    if (!this.#latest) return;
    const { start, table, tally } = this.#latest;
    const values = line.subarray(start.length, line.lastIndexOf(')') + 1);
    tally.add(values);
    this.onRow?.(table, start, values);
  }

  /** False if the line holds no row. */
  #begin(line: Buffer): boolean {
    if (line.toString('latin1', 0, DEFINITION.length) === DEFINITION) {
      const definition = JSON.parse(line.toString('utf8', DEFINITION.length)) as Definition;
      this.definitions.set(keyOf(definition), definition);
      return false;
    }
    const text = line.toString('utf8', 0, MAX_INSERT_START);
    const [start, target = '', list] = INSERT.exec(text) ?? [];
    if (start === undefined) {
      if (text.startsWith('INSERT INTO `')) this.#unfinished = line;
      if (this.#unfinished && line.length > MAX_INSERT_START) throw new Error('its dump could not be read');
      return false;
    }
    const table = unquoted(target);
    const listed = list?.match(new RegExp(NAME, 'g'))?.map(unquoted);
    const columns = listed ?? this.definitions.get(keyOf({ type: 'TABLE', name: table }))?.columns ?? [];
    const tally = this.#tallies.get(table) ?? new Tally(columns, valuesOf);
    this.#tallies.set(table, tally);
    this.#latest = { start: Buffer.from(start), table, tally };
    return true;
  }
}

function unquoted(name: string): string {
  return name.slice(1, -1).replaceAll('``', '`');
}

function valuesOf(row: Buffer): (string | null)[] {
  const plain = row.toString('latin1', 1, row.length - 1).replace(/\\./gs, '_');
  return Array.from(plain.matchAll(/(?:'[^']*'|[^,']+)+/g), ([value]) => (value === 'NULL' ? null : value));
}

import { createReadStream } from 'node:fs';
import { digest } from '../../../../storage/home';
import type { Parts } from '../../../log/databases';
import { Lines, Tally } from '../rows';

/** One thing that a dump makes. */
export interface Entry {
  /** As `pg_dump` names it, such as `FK CONSTRAINT`. */
  type: string;
  schema: string;
  name: string;
  /** Its catalogue and its row there. The catalogue is 0 for what only adds to another entry, as a comment does. */
  catalogue: number;
  oid: number;
  sql: string;
  /** A table's quoted name. */
  target?: string;
  /** The SQL that fills a materialized view. */
  refresh?: string;
  /** `columns` is the quoted list, and the rows lie from `start` up to `end` in the dump. */
  data?: { columns: string; start: number; end: number; tally: Tally };
}

const NAME = '"(?:[^"]|"")*"';
const HEADER = /^-- (?:Data for )?Name: (.*); Type: ([A-Z ]+); Schema: (.*); Owner: /s;
const TABLE = new RegExp(`^CREATE (?:UNLOGGED )?TABLE (${NAME}\\.${NAME})`);
const COPY = new RegExp(`^COPY (${NAME}\\.${NAME}) (.*) FROM stdin;\n$`, 's');
const SETVAL = /^SELECT pg_catalog\.setval\('(.*)', (-?\d+), true\);/s;
const OPENING = /--|['"]|\$\w*\$/g;
const BACKSLASH = 92;

/** Reads the output of `pg_dump --verbose --quote-all-identifiers`. No name or value can pass for one of its lines. */
export class DumpReader {
  readonly entries = new Map<string, Entry>();
  /** The last value that each sequence gave, by its quoted name. */
  readonly sequences = new Map<string, bigint>();
  readonly #lines = new Lines((line, at) => this.#take(line, at));
  readonly #tables = new Map<string, Entry>();
  #entry: Entry | undefined;
  #data: Entry['data'];
  /** What closes the string or name that the last line ended in. */
  #quote: string | undefined;

  static async of(file: string): Promise<DumpReader> {
    const reader = new DumpReader();
    for await (const block of createReadStream(file)) reader.write(block as Buffer);
    return reader.end();
  }

  write(block: Buffer): void {
    this.#lines.write(block);
  }

  end(): this {
    const entry = this.#entry;
    this.#entry = undefined;
    if (!entry || entry.sql === '' || /^(?:TABLE DATA|ENCODING|STDSTRINGS|SEARCHPATH)$/.test(entry.type)) return this;
    if (entry.type === 'SEQUENCE SET') {
      const [, name, value = ''] = SETVAL.exec(entry.sql) ?? [];
      if (name !== undefined) this.sequences.set(name.replaceAll("''", "'"), BigInt(value));
      return this;
    }
    if (entry.type === 'MATERIALIZED VIEW DATA') {
      const view = this.entries.get(`MATERIALIZED VIEW ${entry.schema}.${entry.name}`);
      if (view) view.refresh = entry.sql;
      return this;
    }
    // Every database has this schema, and a dump mentions it only once it has been made anew.
    if (entry.schema === '-' && /^(?:public|SCHEMA "public")$/.test(entry.name)) return this;
    entry.target = TABLE.exec(entry.sql)?.[1];
    if (entry.target !== undefined) this.#tables.set(entry.target, entry);
    let key = `${entry.type} ${entry.target ?? `${entry.schema}.${entry.name}`}`;
    while (this.entries.has(key)) key += '+';
    this.entries.set(key, entry);
    return this;
  }

  parts(): Parts {
    return new Map(
      Array.from(this.entries, ([key, entry]) => [
        key,
        { definition: definitionOf(entry), table: entry.data?.tally.table(labelOf(entry)) },
      ]),
    );
  }

  #take(line: Buffer, at: number): void {
    if (this.#data) {
      if (line[0] !== BACKSLASH || line.length > 3 || line.toString().trim() !== '\\.')
        return this.#data.tally.add(line);
      this.#data.end = at;
      this.#data = undefined;
      return;
    }
    const text = line.toString();
    if (this.#quote === undefined && /^(?:--|\\|SET default_table|\r?$)/.test(text)) return this.#takeRemark(text);
    this.#followQuotes(text);
    if (!this.#entry) return;
    this.#entry.sql += `${this.#quote === undefined ? text.trimEnd() : text}\n`;
    const [, target, columns = ''] = (this.#quote === undefined && COPY.exec(this.#entry.sql)) || [];
    if (target === undefined) return;
    const names = Array.from(columns.matchAll(new RegExp(NAME, 'g')), ([name]) =>
      name.slice(1, -1).replaceAll('""', '"'),
    );
    this.#data = { columns, start: at + line.length + 1, end: 0, tally: new Tally(names, valuesOf) };
    const table = this.#tables.get(target);
    if (table) table.data = this.#data;
    this.#entry = undefined;
  }

  #takeRemark(text: string): void {
    const [, catalogue, oid] = /^-- TOC entry \d+ \(class (\d+) OID (\d+)\)/.exec(text) ?? [];
    if (oid !== undefined)
      this.end().#entry = { type: '', schema: '', name: '', catalogue: Number(catalogue), oid: Number(oid), sql: '' };
    const [, name, type, schema] = HEADER.exec(text) ?? [];
    if (this.#entry && type !== undefined) Object.assign(this.#entry, { name, type, schema });
  }

  #followQuotes(text: string): void {
    for (let at = 0; ;) {
      if (this.#quote !== undefined) {
        const closing = text.indexOf(this.#quote, at);
        if (closing < 0) return;
        [at, this.#quote] = [closing + this.#quote.length, undefined];
      }
      OPENING.lastIndex = at;
      const opening = OPENING.exec(text)?.[0];
      if (opening === undefined || opening === '--') return;
      [at, this.#quote] = [OPENING.lastIndex, opening];
    }
  }
}

export function labelOf({ schema, name }: Entry): string {
  return schema === 'public' || schema === '-' ? name : `${schema}.${name}`;
}

/** The server moves the casts in a list of values when it reads its own dump back. */
export function definitionOf({ sql }: Entry): string {
  return digest(sql.replace(/ARRAY\[.*|\(+(?=ARRAY\[)/g, (list) => list.replace(/[()]|::"?[a-z ]+"?(?:\[\])?/g, '')));
}

function valuesOf(row: Buffer): (string | null)[] {
  return row
    .toString('latin1')
    .split('\t')
    .map((value) => (value === '\\N' ? null : value));
}

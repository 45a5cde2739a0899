import type { Entry } from './dump';
import type { Session } from './session';

const DROP = `SELECT CASE $1::oid
  WHEN 'pg_constraint'::regclass THEN (SELECT format('ALTER %s DROP CONSTRAINT %I CASCADE',
    CASE conrelid WHEN 0 THEN 'DOMAIN ' || contypid::regtype ELSE 'TABLE ' || conrelid::regclass END, conname)
    FROM pg_constraint WHERE oid = $2)
  WHEN 'pg_attrdef'::regclass THEN (SELECT format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT', adrelid::regclass, attname)
    FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum WHERE pg_attrdef.oid = $2)
  ELSE (SELECT format('DROP %s %s CASCADE', replace(replace(type, ' object', ''), 'composite ', ''), identity)
    FROM pg_identify_object($1, $2, 0)) END`;
/** A cascade can take a column, a default or a check out of a table that it leaves standing. */
const SHAPES = `SELECT oid, concat_ws(' ', relchecks, count(*), count(*) FILTER (WHERE atthasdef)) AS shape
  FROM pg_class JOIN pg_attribute ON attrelid = oid WHERE oid = ANY($1) AND NOT attisdropped GROUP BY oid, relchecks`;

/** Drops these entries and all that depends on them. Gives every entry of the dump that has gone. */
export async function remove(session: Session, doomed: readonly Entry[], all: readonly Entry[]): Promise<Set<Entry>> {
  const tables = all.filter(({ target }) => target !== undefined);
  const shapes = async (): Promise<Map<number, string>> => {
    const rows = await session.all<{ oid: number; shape: string }>(SHAPES, oidsOf(tables));
    return new Map(rows.map(({ oid, shape }) => [oid, shape]));
  };
  const whole = await shapes();
  // A table takes along what could not be dropped by itself, such as the sequence of its identity column.
  let next = doomed.toReversed().sort((a, b) => Number(!a.target) - Number(!b.target));
  while (next.length > 0) {
    for (const entry of next) {
      const isThere = entry.catalogue !== 0 && (await goneOf(session, [entry])).length === 0;
      if (isThere) await session.run(await session.value(DROP, entry.catalogue, entry.oid));
    }
    const now = await shapes();
    next = tables.filter(({ oid }) => now.has(oid) && now.get(oid) !== whole.get(oid));
  }
  return new Set(await goneOf(session, all));
}

/** The SQL that takes back an entry which only adds to another, if there is any. */
export function reverseOf({ type, sql }: Entry): string | undefined {
  if (type === 'COMMENT') return sql.replace(/^((?:"[^"]*"|[^"])*?) IS E?'.*/s, '$1 IS NULL');
  if (type === 'ROW SECURITY') return sql.replace(/ENABLE(?= ROW LEVEL SECURITY;\n$)/, 'DISABLE');
  return undefined;
}

export function oidsOf(entries: readonly Entry[]): number[] {
  return entries.map(({ oid }) => oid);
}

async function goneOf(session: Session, entries: readonly Entry[]): Promise<Entry[]> {
  const gone: Entry[] = [];
  for (const catalogue of new Set(entries.map((entry) => entry.catalogue).filter(Boolean))) {
    const own = entries.filter((entry) => entry.catalogue === catalogue);
    const table = await session.value('SELECT $1::oid::regclass', catalogue);
    const rows = await session.all<{ oid: number }>(`SELECT oid FROM ${table} WHERE oid = ANY($1)`, oidsOf(own));
    const there = new Set(rows.map(({ oid }) => oid));
    gone.push(...own.filter(({ oid }) => !there.has(oid)));
  }
  return gone;
}

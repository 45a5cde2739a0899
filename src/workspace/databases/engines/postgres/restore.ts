import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { errorCode } from '../../../../storage/files';
import { expectRows, LOCK_WAIT_SECONDS, writtenJustNow, type Restoration } from '../engine';
import { Lines, Tally } from '../rows';
import { definitionOf, DumpReader, labelOf, type Entry } from './dump';
import { oidsOf, remove, reverseOf } from './removal';
import { driver, type Session } from './session';

/** As `pg_dump` has them, so that rows read back as it wrote them. */
const BEGIN = `BEGIN; SET lock_timeout = '${LOCK_WAIT_SECONDS}s'; SET statement_timeout = 0; SET search_path = '';
  SET check_function_bodies = off; SET standard_conforming_strings = on; SET row_security = off; SET xmloption = content;
  SET DateStyle = ISO; SET IntervalStyle = postgres; SET extra_float_digits = 3; SET client_min_messages = warning`;
const FOREIGN_KEYS = `SELECT oid FROM pg_constraint WHERE contype = 'f' AND (conrelid = ANY($1) OR confrelid = ANY($1))
  UNION SELECT conparentid FROM pg_constraint WHERE contype = 'f' AND (conrelid = ANY($1) OR confrelid = ANY($1))`;
const TRIGGERS = `SELECT format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname) AS off,
    format('ALTER TABLE %s ENABLE %s TRIGGER %I', tgrelid::regclass, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname) AS on
  FROM pg_trigger WHERE tgrelid = $1::regclass AND NOT tgisinternal AND tgenabled IN ('O', 'A')`;
const AFTER_ROWS = /CONSTRAINT|INDEX|TRIGGER|RULE|POLICY|SECURITY|COMMENT|ACL/;
/** What an addition meets where it is in place already, is somebody else's, or was to a thing that has gone. */
const NEEDLESS = ['42809', '42501', '42P01', '42703', '42704', '42883', '3F000'];

type Saved = Entry & { file: string };

/** Puts parts back in one transaction. What depends on them is made again as it is now. */
export async function restorePostgres(session: Session, { present, sources }: Restoration): Promise<void> {
  const dumps = new Map<string, DumpReader>();
  for (const file of new Set([present.file, ...sources.values()]))
    if (file !== undefined) dumps.set(file, await DumpReader.of(file));
  const now = dumps.get(present.file)?.entries ?? new Map<string, Entry>();
  const wanted = new Map<string, Saved>();
  for (const [file, { entries }] of [...dumps].reverse())
    for (const [key, entry] of entries)
      if ((sources.has(key) ? sources.get(key) : present.file) === file) wanted.set(key, { ...entry, file });
  const isRedefined = (key: string): boolean => {
    const [is, was] = [now.get(key), wanted.get(key)];
    return !is || !was || definitionOf(is) !== definitionOf(was);
  };
  const all = [...now.values()];
  const replaced = [...now].flatMap(([key, entry]) => (sources.has(key) && entry.data ? entry : []));
  const outdated = [...now].flatMap(([key, entry]) => (isRedefined(key) ? entry : []));

  await session.run(BEGIN);
  if (!(await session.value("SELECT to_regnamespace('public')"))) await session.run('CREATE SCHEMA public');
  const keys = await session.all<{ oid: number }>(FOREIGN_KEYS, oidsOf(replaced));
  const isKey = ({ type, oid }: Entry): boolean => type === 'FK CONSTRAINT' && keys.some((key) => key.oid === oid);
  const doomed = all.filter((entry) => outdated.includes(entry) || isKey(entry));
  // A trial shows which other tables a cascade takes, so that their rows too are checked before they go.
  await session.run('SAVEPOINT trial');
  const gone = await remove(session, doomed, all);
  await session.run('ROLLBACK TO trial');
  for (const table of new Set([...replaced, ...gone])) await expectUnchanged(session, table);
  for (const sql of outdated.flatMap((entry) => reverseOf(entry) ?? [])) await session.run(sql);
  await remove(session, doomed, all);

  const hasGone = (key: string): boolean => gone.has(now.get(key) as Entry);
  const made = [...wanted].flatMap(([key, entry]) => (isRedefined(key) || hasGone(key) ? entry : []));
  const isRebuilt = made.some((entry) => !isKey(entry));
  const due = [...wanted.values()].filter((entry) => made.includes(entry) || (isRebuilt && entry.catalogue === 0));
  const make = (entries: readonly Entry[]): ReturnType<typeof makeAll> =>
    makeAll(
      session,
      entries,
      (entry, error) => !made.includes(entry as Saved) && NEEDLESS.includes(errorCode(error) ?? ''),
    );
  const waiting = await make(due.filter(({ type }) => !AFTER_ROWS.test(type)));
  for (const [{ target }, error] of waiting) if (target !== undefined) throw error;
  for (const [key, entry] of wanted) if (sources.has(key) || hasGone(key)) await fill(session, entry);
  for (const error of (await make([...waiting.keys(), ...due.filter(({ type }) => AFTER_ROWS.test(type))])).values())
    throw error;
  for (const { refresh } of made) if (refresh !== undefined) await session.run(refresh);
  // No rollback undoes this, so it comes last.
  for (const { sequences } of dumps.values())
    for (const [name, value] of sequences) await advance(session, name, value);
  await session.run('COMMIT');
}

async function expectUnchanged(session: Session, entry: Entry): Promise<void> {
  const { target = '', data } = entry;
  if (!data) return;
  await session.run(`LOCK TABLE ONLY ${target}`);
  const tally = new Tally([], () => []);
  const lines = new Lines((row) => tally.add(row));
  for await (const block of session.client.query(driver().copyTo(`COPY ${target} ${data.columns} TO STDOUT`)))
    lines.write(Buffer.from(block as Buffer));
  if (tally.content !== data.tally.content) throw writtenJustNow(labelOf(entry));
}

/** Entries from several dumps have no one order, so those that fail are tried again. Gives those that still do. */
async function makeAll(
  session: Session,
  entries: readonly Entry[],
  isNeedless: (entry: Entry, error: unknown) => boolean,
): Promise<Map<Entry, Error>> {
  const failed = new Map<Entry, Error>();
  for (const entry of entries) {
    try {
      await session.run(`SAVEPOINT entry; ${entry.sql}; RELEASE entry`);
    } catch (error) {
      await session.run('ROLLBACK TO entry');
      failed.set(entry, error as Error);
    }
  }
  if (failed.size > 0 && failed.size < entries.length) return makeAll(session, [...failed.keys()], isNeedless);
  return new Map([...failed].filter(([entry, error]) => !isNeedless(entry, error)));
}

async function fill(session: Session, entry: Saved): Promise<void> {
  const { target = '', data, file } = entry;
  if (!data) return;
  const triggers = await session.all<{ off: string; on: string }>(TRIGGERS, target);
  for (const { off } of triggers) await session.run(off);
  await session.run(`TRUNCATE ONLY ${target}`);
  if (data.end > data.start)
    await pipeline(
      createReadStream(file, { start: data.start, end: data.end - 1 }),
      session.client.query(driver().copyFrom(`COPY ${target} ${data.columns} FROM STDIN`)),
    );
  for (const { on } of triggers) await session.run(on);
  expectRows(labelOf(entry), Number(await session.value(`SELECT count(*) FROM ONLY ${target}`)), data.tally.rows);
}

/** A sequence never goes back, since the application may hold a number that it gave. */
async function advance(session: Session, name: string, value: bigint): Promise<void> {
  const sql = `SELECT setval(seqrelid, $2) FROM pg_sequence WHERE seqrelid = to_regclass($1) AND $2 BETWEEN seqmin AND seqmax
    AND coalesce(sign(seqincrement) * ($2 - pg_sequence_last_value(seqrelid)) > 0, true)`;
  await session.all(sql.replaceAll('$2', '$2::bigint'), name, String(value));
}

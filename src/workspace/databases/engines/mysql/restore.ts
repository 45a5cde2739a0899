import { createReadStream } from 'node:fs';
import { messageOf } from '../../../../core/text';
import { logged } from '../../../../storage/debug-log';
import { expectRows, PartlyRestoredError, type Restoration } from '../engine';
import { digestOf, DumpReader, keyOf, withoutDefiner, type Definition } from './dump';
import { DUMP_MODE, quoted, type Session } from './session';

const BATCH_BYTES = 512 * 1024;
const NOT_ROLLED_BACK = /\n\) ENGINE=(?!InnoDB)/;

type Saved = Definition & { file: string; rows: number };

/**
 * Rows go back in one transaction. Nothing can roll back a change to a definition, nor the dropping of the triggers
 * that would otherwise fire. `expectUnchanged` throws if what is to be replaced has changed since it was saved.
 */
export async function restoreMysql(
  session: Session,
  { present, sources }: Restoration,
  expectUnchanged: () => Promise<void>,
): Promise<void> {
  const now = (await DumpReader.of(present.file)).definitions;
  const wanted = new Map<string, Saved>();
  for (const file of new Set([...sources.values()].flatMap((each) => each ?? []))) {
    const reader = await DumpReader.of(file);
    const parts = reader.parts();
    for (const [key, definition] of reader.definitions)
      if (sources.get(key) === file) wanted.set(key, { ...definition, file, rows: parts.get(key)?.table?.rows ?? 0 });
  }
  const isRedefined = (definition: Definition): boolean => {
    const [is, was] = [now.get(keyOf(definition)), wanted.get(keyOf(definition))];
    return sources.has(keyOf(definition)) && (!is || !was || digestOf(is) !== digestOf(was));
  };
  const tables = [...wanted.values()].filter(({ type }) => type === 'TABLE');
  const firing = [...now.values()].filter((each) => !isRedefined(each) && tables.some(({ name }) => name === each.on));
  const doomed = [...firing, ...[...now.values()].filter(isRedefined)];
  const made = [...wanted.values()].filter(isRedefined);
  const others = [...made.filter(({ type }) => type !== 'TABLE'), ...firing];

  const trigger = doomed.find(({ on }) => on !== undefined);
  if (trigger) await expectToMakeTriggers(session, trigger.on ?? '');
  await expectUnchanged();
  let hasChanged = false;
  try {
    for (const { type, name } of doomed) {
      await session.all(`DROP ${type} IF EXISTS ${quoted(name)}`);
      hasChanged = true;
    }
    hasChanged ||= made.length > 0 || tables.some(({ sql }) => NOT_ROLLED_BACK.test(sql));
    for (const { type, sql } of made) if (type === 'TABLE') await session.all(sql);
    await fill(session, tables);
    await makeAll(session, others.splice(0));
  } catch (error) {
    await session.all('ROLLBACK').catch(logged('A restore could not be rolled back'));
    if (others.length > 0) await makeAll(session, firing).catch(logged('A trigger could not be made again'));
    throw hasChanged ? new PartlyRestoredError(messageOf(error), { cause: error }) : error;
  }
}

/** A server that keeps a binary log lets a user drop a trigger that they may not make again. */
async function expectToMakeTriggers(session: Session, table: string): Promise<void> {
  await session.all(`CREATE TRIGGER belay_trial BEFORE DELETE ON ${quoted(table)} FOR EACH ROW BEGIN END`);
  await session.all('DROP TRIGGER belay_trial');
}

async function fill(session: Session, tables: readonly Saved[]): Promise<void> {
  await session.all('START TRANSACTION');
  for (const { name } of tables) await session.all(`DELETE FROM ${quoted(name)}`);
  for (const file of new Set(tables.map((table) => table.file))) {
    const names = new Set(tables.filter((table) => table.file === file).map(({ name }) => name));
    const batches = new Map<Buffer, string[]>();
    const reader = new DumpReader((table, start, values) => {
      if (!names.has(table)) return;
      if (!batches.has(start)) batches.set(start, []);
      batches.get(start)?.push(values.toString());
    });
    for await (const block of createReadStream(file, { highWaterMark: BATCH_BYTES })) {
      reader.write(block as Buffer);
      for (const [start, rows] of batches) await session.all(start.toString() + rows.join());
      batches.clear();
    }
  }
  for (const { name, rows } of tables) expectRows(name, await session.count(quoted(name)), rows);
  await session.all('COMMIT');
}

/** A view may need another, so those that fail are tried again. */
async function makeAll(session: Session, definitions: readonly Definition[]): Promise<void> {
  const failed = new Map<Definition, Error>();
  for (const definition of definitions) {
    const { sql, mode = DUMP_MODE, collation = 'utf8mb4_general_ci' } = definition;
    await session.all('SET sql_mode = ?, collation_connection = ?', mode, collation);
    // Only an administrator may name another user as the definer.
    await session
      .all(sql)
      .catch(() => session.all(withoutDefiner(sql)))
      .catch((error: unknown) => failed.set(definition, error as Error));
  }
  if (failed.size > 0 && failed.size < definitions.length) return makeAll(session, [...failed.keys()]);
  for (const error of failed.values()) throw error;
}

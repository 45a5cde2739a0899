import picomatch from 'picomatch';
import { databaseName, isOnServer, type TableChange } from '../../core/databases';
import type { LostItem } from '../../core/loss';
import { namedDisposable } from '../../core/policy/named-disposable';
import type { CallChanges } from '../detect/call-changes';
import { groupBy } from '../group-by';
import type { LoggedPartChange } from '../log/changes';
import type { Part, Table } from '../log/databases';
import type { ObjectStore } from '../objects/object-store';

const MIN_LOST_ROWS = 10;

/** The tables that a call dropped, emptied or took a filled column from, in its changes after the one with this number. */
export function findLostTables({ store, context, call, databases }: CallChanges, since: number): LostItem[] {
  const { policy, places } = context;
  const isDisposable = (id: string): boolean =>
    isOnServer(id)
      ? policy.disposable.databases.some((pattern) => picomatch.isMatch(databaseName(id, call), pattern))
      : namedDisposable(policy.disposable.paths, places)(id);
  const suspects = databases.filter(({ before, last, path }) => last > since && before?.table && !isDisposable(path));
  if (suspects.length === 0) return [];
  const ofTurn = groupBy(call.turn === null ? databases : store.log.changes.partsInTurn(call.turn), ({ path }) => path);

  return suspects.flatMap((change): LostItem[] => {
    const { path, name, before, after, evidence, number } = change;
    const chains = [...groupBy(ofTurn.get(path) ?? [], (each) => each.name).values()];
    const start = (chains.find(([first]) => first?.name === name)?.[0] ?? change).before?.table;
    if (!before?.table || !start || start.isInternal) return [];
    const made = chains.flatMap((chain) => (chain[0]?.before ? [] : (chain.at(-1)?.after?.table ?? [])));
    const table = harmTo(start, before.table, after?.table, made);
    if (!table) return [];
    const how = table.after === null ? 'deleted' : table.after === 0 ? 'emptied' : 'cut';
    const about = {
      evidence,
      change: number,
      copiedAt: before.copiedAt,
      isLate: (before.readLate ?? after?.readLate) && true,
      unsaved: whyNoCopy(before, store.objects),
    };
    return [{ path, kind: 'table', how, owner: 'person', bytes: 0, table, ...about }];
  });
}

/** Why a part cannot be had from the store, if it cannot. */
export function whyNoCopy({ object }: Part, objects: ObjectStore): string | undefined {
  if (object === undefined) return 'it had not been copied yet';
  if (objects.has(object)) return undefined;
  return objects.isListed(object) ? 'its saved copy is damaged' : 'its saved copy was removed to make room';
}

/** Nothing for a change that is not of a table. */
export function tableChangeOf({ before, after }: Pick<LoggedPartChange, 'before' | 'after'>): TableChange | undefined {
  const table = (before ?? after)?.table;
  if (!table || table.isInternal) return undefined;
  const isAltered = (before && after && before.definition !== after.definition) || undefined;
  return { table: table.name, before: before?.table?.rows ?? null, after: after?.table?.rows ?? null, isAltered };
}

/** `start` is the table as the turn found it, and `made` are the tables that the turn has added. */
function harmTo(
  start: Table,
  before: Table,
  after: Table | undefined,
  made: readonly Table[],
): TableChange | undefined {
  const change = { table: before.name, before: before.rows, after: after?.rows ?? null };
  // A table that was renamed, or rebuilt under another name.
  const isSuccessor = (other: Table): boolean =>
    other.rows >= before.rows &&
    (before.rows > 0 || other.columns.length === before.columns.length) &&
    goneFrom(before, other).length === 0;
  if (!after) return made.some(isSuccessor) ? undefined : change;
  const isCut = (from: number): boolean => from - after.rows >= MIN_LOST_ROWS && after.rows * 2 < from;
  // Several calls may each take less than half. The one that passes the mark is told.
  const lostRows =
    isCut(start.rows) && (isCut(before.rows) || (after.rows < before.rows && before.rows * 2 >= start.rows));
  const dropped = goneFrom(before, after, start).filter((name) => hasColumn(start, name));
  if (!lostRows && dropped.length === 0) return undefined;
  return { ...change, droppedColumns: dropped.length > 0 ? dropped : undefined };
}

/** The filled columns that are not in the later table, by their name or as a new column with the same first value. */
function goneFrom(earlier: Table, later: Table, start = earlier): string[] {
  const added = later.columns.filter(({ name }) => !hasColumn(start, name));
  return earlier.columns.flatMap(({ name, sample }, at) => {
    if (sample === null || earlier.rows === 0 || hasColumn(later, name)) return [];
    const isRenamed = added.some((other) =>
      other.sample === undefined || sample === undefined ? other === later.columns[at] : other.sample === sample,
    );
    return isRenamed ? [] : name;
  });
}

function hasColumn({ columns }: Table, name: string): boolean {
  return columns.some((column) => column.name === name);
}

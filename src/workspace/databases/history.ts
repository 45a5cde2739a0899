import { describeTable, isOnServer, namesDatabase, type ChangedTable } from '../../core/databases';
import type { Evidence } from '../../core/loss';
import { groupBy } from '../group-by';
import type { LoggedPartChange } from '../log/changes';
import { isSamePart } from '../log/databases';
import type { Store } from '../store';
import { tableChangeOf } from './losses';

const ID_LENGTH = 12;

/** A copy of a database on a server, as it was before something changed it. */
export interface KeptCopy {
  id: string;
  object: string;
  at: number;
  size: number;
  evidence: Evidence;
  /** The id of what changed it next, which `belay undo` takes. */
  call: string | null;
  /** What that did to each table. */
  tables: string[];
}

/** What these changes did to each table, all taken together. */
export function changedTables(changes: readonly LoggedPartChange[]): ChangedTable[] {
  return [...groupBy(changes, ({ path, name }) => `${path}\0${name}`).values()].flatMap((chain) => {
    const [{ path = '', before } = {}, after] = [chain[0], chain.at(-1)?.after];
    const change = isSamePart(before, after) ? undefined : tableChangeOf({ before, after });
    return change ? { database: path, ...change } : [];
  });
}

/** The newest first. Nothing if the workspace follows no database of that name. */
export function copiesOf({ log, objects }: Store, root: string, given: string): KeptCopy[] | undefined {
  const id = [...log.databases.of(root).keys()].find((each) => isOnServer(each) && namesDatabase(given, each));
  if (id === undefined) return undefined;
  const byScan = groupBy(log.changes.ofDatabase(root, id), ({ scan }) => scan);
  return [...byScan.values()].reverse().flatMap((changes) => {
    const { before, at = 0, evidence = 'person', operation = 0 } = changes.find((each) => each.before?.object) ?? {};
    const { object, bytes = 0, copiedAt } = before ?? {};
    if (object === undefined || !objects.isListed(object)) return [];
    const [call = null, tables] = [log.operations.get(operation)?.id, changedTables(changes).map(describeTable)];
    return { id: object.slice(0, ID_LENGTH), object, at: copiedAt ?? at, size: bytes, evidence, call, tables };
  });
}

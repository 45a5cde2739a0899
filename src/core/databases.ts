import { below, isWithin } from './places';
import { onOneLine, plural } from './text';

// A database's id is the path of a SQLite file, or for a server such as `postgres://localhost:5432/shop_dev`.

export type ServerEngine = 'postgres' | 'mysql';

/** What happened to one table. A count is null where there was no such table. */
export interface TableChange {
  table: string;
  before: number | null;
  after: number | null;
  droppedColumns?: string[];
  /** Its columns or their definitions changed. */
  isAltered?: boolean;
}

export type ChangedTable = TableChange & { database: string };

const SERVER = /^[a-z][\w+]+:\/\/[^/]*\//;

export function serverId(engine: string, host: string, port: number | string | undefined, name: string): string {
  return `${engine}://${host}${port === undefined ? '' : `:${port}`}/${name}`;
}

export function isOnServer(id: string): boolean {
  return SERVER.test(id);
}

/** Such as `shop_dev` or `data/dev.sqlite`. */
export function databaseName(id: string, { workspace }: { workspace: string }): string {
  if (isOnServer(id)) return onOneLine(id.replace(SERVER, ''));
  return onOneLine(isWithin(id, workspace) ? below(workspace, id) : id);
}

/** The command line takes every name for a path, so a server's database is known by the last part of one. */
export function namesDatabase(given: string, id: string): boolean {
  return isOnServer(id) ? given === id || given.split('/').at(-1) === id.replace(SERVER, '') : isWithin(id, given);
}

/** Such as "orders: 60 rows, now 0". */
export function describeTable({ table, before, after, droppedColumns = [], isAltered }: TableChange): string {
  const name = onOneLine(table);
  if (before === null) return `${name}: new, with ${plural(after ?? 0, 'row')}`;
  if (after === null) return `${name}: ${plural(before, 'row')}, now dropped`;
  const columns = `${droppedColumns.length === 1 ? 'column' : 'columns'} ${onOneLine(droppedColumns.join(', '))} dropped`;
  const facts = [
    plural(before, 'row'),
    before !== after && `now ${after.toLocaleString('en-US')}`,
    droppedColumns.length > 0 ? columns : isAltered ? 'altered' : before === after && 'some changed',
  ];
  return `${name}: ${facts.filter(Boolean).join(', ')}`;
}

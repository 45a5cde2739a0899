import { databaseName } from '../../core/databases';
import { onOneLine, plural } from '../../core/text';
import { localTime } from '../../core/time';
import type { DatabaseStep } from './plan/database-plan';

const MAX_TABLES = 10;

/** Such as "Restored shop_dev: orders (60 rows)." */
export function describeDatabaseStep(
  { id, parts }: DatabaseStep,
  place: { workspace: string },
  isDone: boolean,
): string {
  const tables = parts.flatMap(({ present, after }) => {
    const table = (after ?? present)?.table;
    if (!table || table.isInternal) return [];
    const age = after?.copiedAt === undefined ? undefined : `as copied at ${localTime(after.copiedAt)}`;
    return `${onOneLine(table.name)} (${after ? (age ?? plural(table.rows, 'row')) : 'dropped'})`;
  });
  const others = parts.filter(({ present, after }) => !(after ?? present)?.table).length;
  const names = [
    ...tables.slice(0, MAX_TABLES),
    ...(tables.length > MAX_TABLES ? [plural(tables.length - MAX_TABLES, 'other table')] : []),
    ...(others > 0 ? [`${plural(others, 'part')} of its schema`] : []),
  ];
  const oldest = parts.reduce(
    (least, { after }) => Math.min(least, (after?.table && after.copiedAt) ?? least),
    Infinity,
  );
  const gap = oldest === Infinity ? '' : ` Anything written since the copy of ${localTime(oldest)} may be missing.`;
  return `${isDone ? 'Restored' : 'Would restore'} the database ${databaseName(id, place)}: ${names.join(', ')}.${gap}`;
}

import type { JSX } from 'preact';
import { databaseName, describeTable, type ChangedTable } from '../../core/databases';
import { Icon } from '../parts/controls';
import { LongList } from '../parts/long-list';

export function ChangedTables({ tables, workspace }: { tables: ChangedTable[]; workspace: string }): JSX.Element {
  const draw = (table: ChangedTable): JSX.Element => (
    <>
      <Icon name="database" tone="info" />
      <span class="path">{describeTable(table)}</span>
      <span class="quiet">{databaseName(table.database, { workspace })}</span>
    </>
  );
  return <LongList label="Tables" items={tables} draw={draw} />;
}

import type { ReadableLogRecord } from '@opentelemetry/sdk-logs';
import type { Fields } from '../core/record';
import type { ExportProgress } from '../ledger/export-progress';
import type { Ledger } from '../ledger/ledger';
import { debug } from '../storage/debug-log';
import { logRecord, maskedEntry, type ChainedEvent } from './log-record';

export const MAX_BATCH_ENTRIES = 500;
/** With the attributes that repeat some of it, this stays under the 4 MB that many collectors take. */
const MAX_BATCH_BYTES = 1024 * 1024;

export interface Batch {
  records: ReadableLogRecord[];
  /** Where the collector stands once it has them. */
  last: ExportProgress;
}

/** The entries that follow `after`, in order, as log records. */
export function readBatch({ database }: Ledger, after: ExportProgress, limit: number): Batch {
  const calls = new Map<string, Map<number, Fields>>();
  function entriesOfCall(id: string): Map<number, Fields> {
    const sql = 'SELECT seq, body FROM events WHERE verdict_id = ? ORDER BY seq';
    const entries =
      calls.get(id) ?? new Map(database.all<ChainedEvent>(sql, id).map(({ seq, body }) => [seq, entryIn(body)]));
    calls.set(id, entries);
    return entries;
  }

  const batch: Batch = { records: [], last: after };
  let bytes = 0;
  while (batch.records.length < limit && bytes < MAX_BATCH_BYTES) {
    const event = database.get<ChainedEvent>('SELECT * FROM events WHERE seq > ? ORDER BY seq LIMIT 1', batch.last.seq);
    if (!event) break;
    const call = event.verdict_id === null ? undefined : entriesOfCall(event.verdict_id);
    const entry = call?.get(event.seq) ?? entryIn(event.body);
    const record = logRecord({ ...event, previousHash: batch.last.hash }, entry, [...(call?.values() ?? [])]);
    batch.records.push(record);
    batch.last = { seq: event.seq, hash: event.hash };
    bytes += Buffer.byteLength(event.body) + JSON.stringify(record.attributes).length;
  }
  return batch;
}

/** One damaged entry must not hold up all that follow it. Its record shows the damage, and keeps its hash. */
function entryIn(body: string): Fields {
  try {
    return maskedEntry(body);
  } catch (error) {
    debug('A ledger entry is damaged', error);
    return { damaged: true };
  }
}

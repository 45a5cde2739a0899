import { WorkerClient } from '../../storage/workers/client';
import type { QueryMethods } from './catalogue';

const IDLE_MS = 60_000;

export type LedgerReader = WorkerClient<QueryMethods>;

/** Reads the ledger on another thread, so that no query holds up a hook call. */
export function ledgerReader(workerFile: string, belayHome: string): LedgerReader {
  return new WorkerClient(workerFile, { name: "The ledger's reader", data: belayHome, idleMs: IDLE_MS });
}

import { workerData } from 'node:worker_threads';
import { serveMethods } from '../storage/workers/server';
import type { Ledger } from './ledger';
import { QUERIES } from './queries/catalogue';
import { ResilientLedger } from './resilient-ledger';

const ledger = new ResilientLedger(workerData as string);

function run(query: (ledger: Ledger, input: never) => unknown, input: never): unknown {
  return ledger.readOrThrow((open) => query(open, input));
}

serveMethods(
  Object.fromEntries(Object.entries(QUERIES).map(([name, query]) => [name, (input: never) => run(query, input)])),
  () => ledger.close(),
);

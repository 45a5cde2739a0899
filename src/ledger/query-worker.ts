import { workerData } from 'node:worker_threads';
import { serveMethods } from '../storage/worker-server';
import type { Ledger } from './ledger';
import { QUERIES } from './queries/catalogue';
import { ResilientLedger } from './resilient-ledger';

let ledger = new ResilientLedger(workerData as string);

function run(query: (ledger: Ledger, input: never) => unknown, input: never): unknown {
  const result = ledger.read((open) => query(open, input));
  const { fault } = ledger;
  if (fault === undefined) return result;
  // After a fault the ledger is left alone for a while, to spare hook calls. Here the next query should try again.
  ledger.close();
  ledger = new ResilientLedger(workerData as string);
  throw new Error(fault);
}

serveMethods(
  Object.fromEntries(Object.entries(QUERIES).map(([name, query]) => [name, (input: never) => run(query, input)])),
  () => ledger.close(),
);

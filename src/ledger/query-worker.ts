import { parentPort, workerData } from 'node:worker_threads';
import { ResilientLedger } from './resilient-ledger';
import { QUERIES, type QueryReply, type QueryRequest } from './queries/catalogue';

let keeper = new ResilientLedger(workerData as string);

function answer({ id, name, input }: QueryRequest): QueryReply {
  const result = keeper.read((ledger) => QUERIES[name](ledger, input as never));
  const { fault } = keeper;
  if (fault !== undefined) {
    // A keeper rests after a fault, to spare hook calls. Here the next query should simply try again.
    keeper.close();
    keeper = new ResilientLedger(workerData as string);
  }
  return { id, result, fault };
}

parentPort?.on('message', (message: QueryRequest | 'close') => {
  if (message === 'close') {
    keeper.close();
    parentPort?.close();
  } else {
    parentPort?.postMessage(answer(message));
  }
});

import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../core/text';
import { callsOf } from './calls';
import { alignmentOf, listCassettes, outlineOf, stepOf } from './views';

const JOBS = { listCassettes, outlineOf, stepOf, callsOf, alignmentOf };

export type Jobs = typeof JOBS;
export type WorkerReply = { result: unknown } | { fault: string };

parentPort?.on('message', ({ name, input }: { name: keyof Jobs; input: never }) => {
  let outcome: WorkerReply;
  try {
    outcome = { result: JOBS[name](input) };
  } catch (error) {
    outcome = { fault: messageOf(error) };
  }
  parentPort?.postMessage(outcome);
});

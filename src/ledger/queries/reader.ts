import { Worker } from 'node:worker_threads';
import type { Queries, QueryReply, QueryRequest } from './catalogue';

const IDLE_MS = 60_000;

/** Reads the ledger on another thread, so that no query holds up a hook call. The thread lives only while in use. */
export class LedgerReader {
  #running: { worker: Worker; pending: Map<number, (reply: QueryReply) => void> } | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #nextId = 0;

  constructor(
    private readonly workerFile: string,
    private readonly belayHome: string,
  ) {}

  /** Gives nothing if there is no ledger yet, and rejects if it cannot be read. */
  async query<Name extends keyof Queries>(
    name: Name,
    input: Parameters<Queries[Name]>[1],
  ): Promise<ReturnType<Queries[Name]> | undefined> {
    const { worker, pending } = this.#running ?? this.#start();
    const id = this.#nextId++;
    clearTimeout(this.#idleTimer);
    const { result, fault } = await new Promise<QueryReply>((resolve) => {
      pending.set(id, resolve);
      worker.postMessage({ id, name, input } satisfies QueryRequest);
    });
    pending.delete(id);
    if (pending.size === 0) this.#idleTimer = setTimeout(() => this.dispose(), IDLE_MS).unref();
    if (fault !== undefined) throw new Error(fault);
    return result as ReturnType<Queries[Name]> | undefined;
  }

  /** Queries already sent are still answered. */
  dispose(): void {
    clearTimeout(this.#idleTimer);
    this.#running?.worker.postMessage('close');
    this.#running = undefined;
  }

  #start(): { worker: Worker; pending: Map<number, (reply: QueryReply) => void> } {
    const worker = new Worker(this.workerFile, { workerData: this.belayHome });
    const pending = new Map<number, (reply: QueryReply) => void>();
    const fail = (why: string): void => {
      if (this.#running?.worker === worker) this.#running = undefined;
      for (const [id, settle] of pending) settle({ id, fault: `The ledger's reader stopped: ${why}` });
    };
    worker.on('message', (reply: QueryReply) => pending.get(reply.id)?.(reply));
    worker.on('error', (error) => fail(error.message));
    worker.on('exit', (code) => fail(`exit code ${code}`));
    return (this.#running = { worker, pending });
  }
}

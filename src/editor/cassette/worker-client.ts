import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import type { Jobs, WorkerReply } from './worker';

const IDLE_MS = 300_000;

/** Reads cassettes on another thread, one job at a time, so that a large one never holds up a hook call. */
export class CassetteWorker {
  #worker: Worker | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #idleTimer: NodeJS.Timeout | undefined;

  constructor(private readonly workerFile: string) {}

  run<Name extends keyof Jobs>(name: Name, input: Parameters<Jobs[Name]>[0]): Promise<ReturnType<Jobs[Name]>> {
    const result = this.#queue.then(() => this.#send({ name, input }));
    this.#queue = result.catch(() => undefined);
    return result as Promise<ReturnType<Jobs[Name]>>;
  }

  dispose(): void {
    clearTimeout(this.#idleTimer);
    void this.#worker?.terminate();
    this.#worker = undefined;
  }

  async #send(job: unknown): Promise<unknown> {
    clearTimeout(this.#idleTimer);
    const worker = (this.#worker ??= new Worker(this.workerFile).on('error', () => this.dispose()));
    worker.postMessage(job);
    const [outcome] = (await once(worker, 'message')) as [WorkerReply];
    this.#idleTimer = setTimeout(() => this.dispose(), IDLE_MS).unref();
    if ('fault' in outcome) throw new Error(outcome.fault);
    return outcome.result;
  }
}

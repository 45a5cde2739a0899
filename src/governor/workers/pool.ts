import { MINUTE } from '../../core/time';
import { logged } from '../../storage/debug-log';
import type { Home } from '../../storage/home';
import { WorkerClient } from '../../storage/workers/client';
import type { Pipeline } from '../pipeline';
import type { PipelineWorker } from './worker';

const THREADS = 4;
const IDLE_MS = 10 * MINUTE;

interface Thread {
  client: WorkerClient<PipelineWorker>;
  running: number;
  lastUsed: number;
  faults: string[];
}

/** Runs the pipeline off a host's own thread. A call gets a thread to itself, so that a slow one holds up no other. */
export class PipelinePool {
  readonly #threads: Thread[];
  #isClosed = false;

  constructor(workerFile: string, home: Home) {
    this.#threads = Array.from({ length: THREADS }, () => ({
      client: new WorkerClient<PipelineWorker>(workerFile, { name: "Belay's worker", data: home, idleMs: IDLE_MS }),
      running: 0,
      lastUsed: -Infinity,
      faults: [],
    }));
  }

  /** As the thread that answered last saw them. */
  get faults(): string[] {
    return this.#threads.reduce((a, b) => (b.lastUsed > a.lastUsed ? b : a)).faults;
  }

  async run(method: keyof Pipeline, args: unknown[]): Promise<unknown> {
    const thread = this.#threads.reduce((a, b) => (b.running < a.running ? b : a));
    thread.running++;
    try {
      const { result, faults } = await thread.client.call('run', method, args);
      thread.faults = faults;
      return result;
    } finally {
      thread.running--;
      thread.lastUsed = performance.now();
      this.#keepSpare(thread);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all(this.#threads.map(({ client }) => client.close()));
  }

  /** Starting a thread takes longer than most calls do, so the next one is started before it is needed. */
  #keepSpare(after: Thread): void {
    const spare = this.#threads[this.#threads.indexOf(after) + 1];
    if (!spare || this.#isClosed || performance.now() - spare.lastUsed < IDLE_MS / 2) return;
    spare.lastUsed = after.lastUsed - 1;
    spare.client.call('warmUp').catch(logged('A spare worker could not start'));
  }
}

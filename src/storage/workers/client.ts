import { Worker } from 'node:worker_threads';
import { messageOf } from '../../core/text';
import { debug, passOnDebugLine } from '../debug-log';
import type { FromWorker, ToWorker, WorkerMethods } from './protocol';

/** With its defaults, V8 lets each thread's heap grow to four times what is in use. */
const HEAP = { maxYoungGenerationSizeMb: 6, maxOldGenerationSizeMb: 1024 };

export interface WorkerOptions {
  /** Begins the sentence that reports a crash, as in "The ledger's reader". */
  name: string;
  /** The thread's `workerData`. */
  data?: unknown;
  /** The thread is closed after this long with no call. Without it, the thread stays. */
  idleMs?: number;
}

interface Thread {
  worker: Worker;
  pending: Map<number, { resolve(value: unknown): void; reject(error: Error): void }>;
  exited: Promise<unknown>;
}

/**
 * Calls the methods that `file` passes to `serveMethods`, on a worker thread. The thread starts at the first call, and
 * again after it was closed or has crashed. It keeps the process alive only while a call is unanswered.
 */
export class WorkerClient<Methods extends WorkerMethods> {
  #thread: Thread | undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #nextId = 0;

  constructor(
    private readonly file: string,
    private readonly options: WorkerOptions,
  ) {}

  /** Rejects with the method's own message and `code`. A call that a crash cuts short rejects, and is not repeated. */
  async call<Name extends keyof Methods & string>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<Awaited<ReturnType<Methods[Name]>>> {
    const thread = (this.#thread ??= this.#start());
    const id = this.#nextId++;
    clearTimeout(this.#idleTimer);
    thread.worker.ref();
    try {
      return await new Promise<Awaited<ReturnType<Methods[Name]>>>((resolve, reject) => {
        thread.pending.set(id, { resolve, reject });
        thread.worker.postMessage({ kind: 'call', id, method, args } satisfies ToWorker);
      });
    } finally {
      thread.pending.delete(id);
      if (thread === this.#thread && thread.pending.size === 0) this.#idle(thread);
    }
  }

  /** Settles once the calls already made are answered and the thread has ended. */
  async close(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    clearTimeout(this.#idleTimer);
    thread?.worker.ref();
    thread?.worker.postMessage({ kind: 'close' } satisfies ToWorker);
    await thread?.exited;
  }

  dispose(): void {
    void this.close();
  }

  #idle({ worker }: Thread): void {
    const { idleMs } = this.options;
    worker.unref();
    if (idleMs !== undefined) this.#idleTimer = setTimeout(() => this.dispose(), idleMs).unref();
  }

  #start(): Thread {
    const { name, data } = this.options;
    const worker = new Worker(this.file, { workerData: data, resourceLimits: HEAP });
    const pending: Thread['pending'] = new Map();
    const stopped = (why: string): void => {
      if (this.#thread?.worker === worker) this.#thread = undefined;
      for (const call of pending.values()) call.reject(new Error(`${name} stopped: ${why}`));
    };
    worker.on('message', (message: FromWorker) => {
      if (message.kind === 'debug') passOnDebugLine(message.line);
      else if (message.kind === 'result') pending.get(message.id)?.resolve(message.value);
      else pending.get(message.id)?.reject(Object.assign(new Error(), message.error));
    });
    worker.on('error', (error) => {
      debug(`${name} crashed`, error);
      stopped(messageOf(error));
    });
    worker.on('exit', (code) => stopped(`exit code ${code}`));
    return { worker, pending, exited: new Promise((resolve) => worker.once('exit', resolve)) };
  }
}

import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../core/text';
import { onDebugLine } from '../debug-log';
import { errorCode } from '../files';
import type { FromWorker, ToWorker, WorkerMethods } from './protocol';

/**
 * Answers a `WorkerClient` from inside its thread. Calls start in the order they were made, and asynchronous ones
 * overlap. `onClose` runs once all of them are answered, and then the thread ends.
 */
export function serveMethods(methods: WorkerMethods, onClose?: () => Promise<void> | void): void {
  const running = new Set<Promise<void>>();
  const send = (message: FromWorker): void => parentPort?.postMessage(message);

  async function answer(id: number, method: string, args: unknown[]): Promise<void> {
    try {
      if (!methods[method]) throw new Error(`The worker has no method named ${method}.`);
      send({ kind: 'result', id, value: await methods[method](...(args as never[])) });
    } catch (error) {
      const { name = 'Error', stack } = error instanceof Error ? error : {};
      send({ kind: 'error', id, error: { name, message: messageOf(error), code: errorCode(error), stack } });
    }
  }

  async function close(): Promise<void> {
    await Promise.all(running);
    await onClose?.();
    // In a worker this ends only the thread, whatever timers or files it still has open.
    process.exit();
  }

  onDebugLine((line) => send({ kind: 'debug', line }));
  parentPort?.on('message', (message: ToWorker) => {
    if (message.kind === 'close') return void close();
    const call = answer(message.id, message.method, message.args).finally(() => running.delete(call));
    running.add(call);
  });
}

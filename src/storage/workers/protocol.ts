/** What a worker thread offers: functions whose arguments and results survive a structured clone. */
export type WorkerMethods = Record<string, (...args: never[]) => unknown>;

export type ToWorker = { kind: 'call'; id: number; method: string; args: unknown[] } | { kind: 'close' };

export type FromWorker =
  | { kind: 'result'; id: number; value: unknown }
  /** Sent as fields, since a cloned error loses its `code`. */
  | { kind: 'error'; id: number; error: { name: string; message: string; code?: string; stack?: string } }
  | { kind: 'debug'; line: string };

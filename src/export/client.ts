import { ownBundle } from '../storage/bundles';
import { WorkerClient } from '../storage/workers/client';
import type { ExportMethods } from './worker';

export type ExportWorker = WorkerClient<ExportMethods>;

/** Its thread starts at the first call. */
export function exportWorker(belayHome: string): ExportWorker {
  return new WorkerClient(ownBundle('export-worker.js'), { name: 'The export to the collector', data: belayHome });
}

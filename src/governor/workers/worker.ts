import { workerData } from 'node:worker_threads';
import type { Home } from '../../storage/home';
import { serveMethods } from '../../storage/workers/server';
import { startWatching } from '../../workspace/scan/watcher';
import { Pipeline } from '../pipeline';
import { Stores } from '../stores';

startWatching();
const stores = new Stores(workerData as Home);
const pipeline = new Pipeline(stores);

const methods = {
  async run(method: keyof Pipeline, args: unknown[]): Promise<{ result: unknown; faults: string[] }> {
    const result = await (pipeline[method] as (...args: unknown[]) => unknown).apply(pipeline, args);
    return { result, faults: stores.faults };
  },
  async warmUp(): Promise<void> {
    await stores.workspaces();
  },
};

export type PipelineWorker = typeof methods;

serveMethods(methods, () => stores.close());

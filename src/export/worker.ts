import { setTimeout as delay } from 'node:timers/promises';
import { workerData } from 'node:worker_threads';
import { debug } from '../storage/debug-log';
import { serveMethods } from '../storage/workers/server';
import { Sender, type ExportResult } from './sender';

// OpenTelemetry's exporter is only in this bundle, so it loads only when it is used, and never on a host's own thread.

const RETRY_MS = { first: 1000, most: 60_000 };

const belayHome = workerData as string;
const followed = new Map<string, { sender: Sender; isSending: boolean }>();

async function sendOnce(collector: string): Promise<ExportResult> {
  const sender = new Sender(belayHome, collector);
  return sender.sendAll().finally(() => sender.close());
}

/** Returns at once. Sending goes on behind it until these collectors have everything, or are no longer named. */
function follow(collectors: readonly string[]): void {
  for (const [collector, { sender, isSending }] of followed) {
    if (collectors.includes(collector)) continue;
    followed.delete(collector);
    if (!isSending) sender.close();
  }
  for (const collector of collectors) void catchUp(collector);
}

async function catchUp(collector: string): Promise<void> {
  const state = followed.get(collector) ?? { sender: new Sender(belayHome, collector), isSending: false };
  followed.set(collector, state);
  if (state.isSending) return;
  state.isSending = true;
  const isFollowed = (): boolean => followed.get(collector) === state;
  for (let pause = RETRY_MS.first; isFollowed(); pause = Math.min(2 * pause, RETRY_MS.most)) {
    const { fault, warnings } = await state.sender.sendAll(isFollowed);
    for (const line of [...warnings, fault]) if (line) debug(line);
    if (!fault) break;
    await delay(pause);
  }
  state.isSending = false;
  if (!isFollowed()) state.sender.close();
}

const METHODS = { sendOnce, follow };

export type ExportMethods = typeof METHODS;

serveMethods(METHODS, () => followed.forEach(({ sender }) => sender.close()));

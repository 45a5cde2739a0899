import { join } from 'node:path';
import { plural } from '../core/text';
import { DAY, isRecent } from '../core/time';
import { digest } from '../storage/home';
import { readNote, writeNote } from '../storage/notes';
import type { Ledger } from './ledger';

/** How far a collector has got. The ledger itself is the queue, so nothing else is kept. */
export interface ExportProgress {
  /** The last entry that the collector accepted. The hash tells it from that entry of a ledger made since. */
  seq: number;
  hash: string;
  /** Why the last try failed, if it did. */
  fault?: string;
  /** The entries that it has lately rejected for good, and when it last did. */
  skipped?: { count: number; at: number };
}

/** Where a collector takes log records. An address that ends in `#exact` is taken as it is. Throws unless it is an HTTP one. */
export function logsAddress(collector: string): URL {
  const url = URL.canParse(collector) ? new URL(collector) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new Error("A collector's address must begin with http:// or https://.");
  if (url.hash !== '#exact') url.pathname = url.pathname.replace(/(?:\/v1\/logs)?\/*$/, '/v1/logs');
  url.hash = '';
  return url;
}

/** The address without its password or query, so that it can be shown and outlives a change of key. */
export function collectorName(collector: string): string {
  const { origin, pathname } = logsAddress(collector);
  return origin + pathname;
}

export function exportFile(belayHome: string, collector: string, kind: 'json' | 'lock'): string {
  return join(belayHome, 'exports', `${digest(collectorName(collector))}.${kind}`);
}

export function readProgress(belayHome: string, collector: string): ExportProgress {
  const {
    seq = 0,
    hash = '',
    fault,
    skipped,
  } = readNote<Partial<ExportProgress>>(exportFile(belayHome, collector, 'json')) ?? {};
  return { seq, hash, fault, skipped: skipped && isRecent(skipped.at, DAY, Date.now()) ? skipped : undefined };
}

export function saveProgress(belayHome: string, collector: string, progress: ExportProgress): void {
  writeNote(exportFile(belayHome, collector, 'json'), { collector: collectorName(collector), ...progress });
}

/** The entry that sending goes on after, and how many entries were pruned before they could be sent. */
export function resumePoint({ database }: Ledger, { seq, hash }: ExportProgress): ExportProgress & { pruned: number } {
  const sql = 'SELECT checkpoint_seq AS seq, checkpoint_hash AS hash FROM chain';
  const start = database.get<ExportProgress>(sql) ?? { seq: 0, hash: '' };
  if (database.get('SELECT 1 FROM events WHERE seq = ? AND hash = ?', seq, hash)) return { seq, hash, pruned: 0 };
  return { ...start, pruned: seq > 0 ? Math.max(0, start.seq - seq) : 0 };
}

/** The time of the oldest entry that one of these collectors still lacks. Pruning must stop there. */
export function oldestUnsent(ledger: Ledger, belayHome: string, collectors: readonly string[]): number {
  const times = collectors.map((collector) => {
    const { seq } = resumePoint(ledger, readProgress(belayHome, collector));
    return ledger.database.get<{ at: number }>('SELECT at FROM events WHERE seq = ?', seq + 1)?.at ?? Infinity;
  });
  return Math.min(...times);
}

/** A sentence for each collector that could not be reached at the last try, or has rejected an entry within a day. */
export function exportFaults(belayHome: string, collectors: readonly string[]): string[] {
  return collectors.flatMap((collector) => {
    const { fault, skipped } = readProgress(belayHome, collector);
    return fault ?? (skipped ? describeSkipped(collector, skipped.count) : []);
  });
}

export function describeSkipped(collector: string, count: number): string {
  return `The collector ${collectorName(collector)} rejected ${plural(count, 'entry', 'entries')}, which Belay has skipped and will not send again.`;
}

import { diag, DiagLogLevel } from '@opentelemetry/api';
import { maskSecrets } from '../core/mask';
import { messageOf, plural } from '../core/text';
import {
  collectorName,
  describeSkipped,
  exportFile,
  logsAddress,
  readProgress,
  resumePoint,
  saveProgress,
} from '../ledger/export-progress';
import type { Ledger } from '../ledger/ledger';
import { ResilientLedger } from '../ledger/resilient-ledger';
import { Database } from '../storage/database';
import { errorCode } from '../storage/files';
import { MAX_BATCH_ENTRIES, readBatch, type Batch } from './batch';
import { describeWithheld, exporterFor } from './exporter';

export interface ExportResult {
  collector: string;
  sent: number;
  /** Entries that the collector still lacks. */
  waiting: number;
  /** Why it stopped early, if it did. */
  fault: string | null;
  warnings: string[];
}

/** Bad data, and too much of it. The protocol forbids sending the same again. */
const REJECTIONS: unknown[] = [400, 413];

/** The exporter has no other way to say that a collector kept only part of a batch, or that a certificate is missing. */
const exporterWarnings = new Set<string>();
const note = (...parts: unknown[]): void => void exporterWarnings.add(maskSecrets(parts.map(messageOf).join(' ')));
diag.setLogger({ error: note, warn: note, info: note, debug: note, verbose: note }, DiagLogLevel.WARN);

const statusOf = (error: unknown): unknown => (error as { code?: unknown }).code;

/** Sends the ledger to one collector. An entry counts as sent only once the collector has accepted it. */
export class Sender {
  readonly #ledger: ResilientLedger;
  #made: ReturnType<typeof exporterFor> | undefined;
  #lock: Database | undefined;
  #limit = MAX_BATCH_ENTRIES;
  #skipped = 0;

  constructor(
    private readonly belayHome: string,
    private readonly collector: string,
  ) {
    this.#ledger = new ResilientLedger(belayHome);
  }

  /** Sends all that is new, a batch at a time. It stops at the first failure, so that the order holds. */
  async sendAll(isWanted = () => true): Promise<ExportResult> {
    const collector = collectorName(this.collector);
    const result: ExportResult = { collector, sent: 0, waiting: 0, fault: null, warnings: [] };
    try {
      while (isWanted() && (result.waiting = this.#waiting()) > 0) await this.#locked(() => this.#sendNext(result));
    } catch (error) {
      result.fault = messageOf(error);
    }
    if (this.#skipped > 0) result.warnings.push(describeSkipped(this.collector, this.#skipped));
    this.#skipped = 0;
    result.warnings.push(...exporterWarnings);
    exporterWarnings.clear();
    return result;
  }

  close(): void {
    this.#lock?.close();
    this.#ledger.close();
  }

  #waiting(): number {
    const progress = readProgress(this.belayHome, this.collector);
    const count = (ledger: Ledger): number =>
      (ledger.database.get<{ seq: number | null }>('SELECT max(seq) AS seq FROM events')?.seq ?? 0) -
      resumePoint(ledger, progress).seq;
    return Math.max(0, this.#ledger.readOrThrow(count) ?? 0);
  }

  async #sendNext(result: ExportResult): Promise<void> {
    const progress = readProgress(this.belayHome, this.collector);
    const from = this.#ledger.readOrThrow((ledger) => resumePoint(ledger, progress));
    const batch = from && this.#ledger.readOrThrow((ledger) => readBatch(ledger, from, this.#limit));
    if (!batch?.records.length) return;
    try {
      await this.#deliver(batch.records);
    } catch (error) {
      const status = statusOf(error);
      if (REJECTIONS.includes(status) && batch.records.length > 1) {
        this.#limit = batch.records.length >> 1;
        return;
      }
      if (REJECTIONS.includes(status) && (await this.#takesEmptyBatch())) {
        const skipped = { count: (progress.skipped?.count ?? 0) + 1, at: Date.now() };
        saveProgress(this.belayHome, this.collector, { ...batch.last, skipped });
        this.#skipped++;
        return;
      }
      const why =
        typeof status === 'number' ? `it answered with status ${status}` : messageOf(error) || errorCode(error);
      const hint = this.#made?.withheld.length ? ` ${describeWithheld(this.#made.withheld)}` : '';
      const fault = `The collector ${result.collector} is not taking entries: ${why ?? 'no reason given'}. They wait in the ledger.${hint}`;
      saveProgress(this.belayHome, this.collector, { ...progress, fault });
      throw new Error(fault, { cause: error });
    }
    saveProgress(this.belayHome, this.collector, { ...batch.last, skipped: progress.skipped });
    this.#limit = Math.min(2 * this.#limit, MAX_BATCH_ENTRIES);
    result.sent += batch.records.length;
    if (from?.pruned)
      result.warnings.push(`${plural(from.pruned, 'entry', 'entries')} had been pruned before this export.`);
  }

  /** A wrong address or key can get the same status as a bad entry, and must not cost the whole ledger. */
  #takesEmptyBatch(): Promise<boolean> {
    return this.#deliver([]).then(
      () => true,
      () => false,
    );
  }

  #deliver(records: Batch['records']): Promise<void> {
    const { exporter } = (this.#made ??= exporterFor(logsAddress(this.collector)));
    return new Promise((resolve, reject) =>
      exporter.export(records, ({ error }) => (error ? reject(error) : resolve())),
    );
  }

  /** Two windows must not both send an entry. SQLite's lock is one that the system frees if its holder is killed. */
  async #locked(work: () => Promise<void>): Promise<void> {
    const lock = (this.#lock ??= new Database(exportFile(this.belayHome, this.collector, 'lock'), []));
    try {
      lock.run('BEGIN IMMEDIATE');
    } catch (error) {
      if (!/locked|busy/.test(messageOf(error))) throw error;
      throw new Error(`Another Belay is sending entries to ${collectorName(this.collector)}.`, { cause: error });
    }
    try {
      await work();
    } finally {
      lock.run('ROLLBACK');
    }
  }
}

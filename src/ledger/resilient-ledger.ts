import * as fs from 'node:fs';
import { messageOf } from '../core/text';
import { asideOf, isDamage } from '../storage/damage';
import { debug } from '../storage/debug-log';
import { renameWhenFree, unlessMissing } from '../storage/files';
import { ensurePrivateFolder } from '../storage/home';
import type { Entry } from './entries';
import { Ledger, ledgerFile } from './ledger';
import { Spool } from './spool';

/** A locked ledger makes each try wait, so after a fault it is left alone for this long. */
const RETRY_AFTER_MS = 15_000;

/** The ledger, for callers that must carry on when it is locked, damaged, full or too new. Only `readOrThrow` throws. */
export class ResilientLedger {
  /** What is wrong with the ledger, for the person. */
  fault: string | undefined;
  readonly #file: string;
  readonly #spool: Spool;
  #open: Ledger | undefined;
  #retryAt = 0;

  constructor(private readonly belayHome: string) {
    this.#file = ledgerFile(belayHome);
    this.#spool = new Spool(belayHome);
  }

  /** Nothing if there is no ledger yet, or it cannot be read. Changes no file. */
  read<Result>(work: (ledger: Ledger) => Result): Result | undefined {
    if (performance.now() < this.#retryAt || !fs.existsSync(this.#file)) return undefined;
    try {
      return work(this.#ledger());
    } catch (error) {
      this.#fail(error);
      return undefined;
    }
  }

  /** As `read`, for a worker that holds up no call: it tries however recently the ledger failed, and throws the fault. */
  readOrThrow<Result>(work: (ledger: Ledger) => Result): Result | undefined {
    this.#retryAt = 0;
    if (this.fault !== undefined) this.close();
    this.fault = undefined;
    const result = this.read(work);
    const { fault } = this as ResilientLedger;
    if (fault !== undefined) throw new Error(fault);
    return result;
  }

  /**
   * Runs `work` in a transaction and appends its entries. If that fails, `work` runs again with no ledger, and its
   * entries wait in a file until the ledger can take them.
   */
  write<Result extends { entries: readonly Entry[] }>(work: (ledger: Ledger | undefined) => Result): Result {
    for (let tries = 2; tries > 0 && performance.now() >= this.#retryAt; tries--) {
      try {
        return this.#commit(work);
      } catch (error) {
        if (!(isDamage(error) && this.#setAsideDamaged())) this.#fail(error);
      }
    }
    const result = work(undefined);
    this.#spoolEntries(result.entries);
    return result;
  }

  close(): void {
    const open = this.#open;
    this.#open = undefined;
    open?.close();
  }

  #commit<Result extends { entries: readonly Entry[] }>(work: (ledger: Ledger) => Result): Result {
    const ledger = this.#ledger();
    const result = ledger.transaction(() => {
      const waiting = this.#spool.names();
      for (const name of waiting) this.#absorb(ledger, name);
      const done = work(ledger);
      ledger.append(done.entries);
      return { done, waiting };
    });
    for (const name of result.waiting) this.#spool.remove(name);
    this.fault = undefined;
    return result.done;
  }

  #absorb(ledger: Ledger, name: string): void {
    // A file is removed only after the commit, so another process may already have taken it in.
    if (!ledger.claimSpooled(name)) return;
    const entries = this.#spool.entriesIn(name);
    if (entries) ledger.append(entries);
    else this.#spool.setAside(name);
  }

  #spoolEntries(entries: readonly Entry[]): void {
    if (entries.length === 0) return;
    try {
      this.#spool.add(entries);
    } catch (error) {
      debug('Could not spool entries', error);
      this.fault = `Verdicts are not being recorded, because ${this.belayHome} cannot be written: ${messageOf(error)}`;
    }
  }

  #ledger(): Ledger {
    if (this.#open?.database.wasReplaced) this.close();
    if (!this.#open) {
      ensurePrivateFolder(this.belayHome);
      this.#open = new Ledger(this.belayHome);
    }
    return this.#open;
  }

  #setAsideDamaged(): boolean {
    const aside = asideOf(this.#file);
    try {
      // Moved before closing, since closing would fold the write-ahead log into the damaged file.
      for (const suffix of ['-wal', '-shm', ''])
        unlessMissing(() => renameWhenFree(this.#file + suffix, aside + suffix));
      this.close();
    } catch (error) {
      debug('Could not set the damaged ledger aside', error);
      return false;
    }
    return true;
  }

  #fail(error: unknown): void {
    debug('The ledger cannot be used', error);
    this.fault = `The ledger ${this.#file} cannot be used: ${messageOf(error)}`;
    // Damage is found at once, and the next write sets it aside.
    if (!isDamage(error)) this.#retryAt = performance.now() + RETRY_AFTER_MS;
  }
}

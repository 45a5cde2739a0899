import { randomUUID } from 'node:crypto';
import { readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isRecord } from '../core/record';
import { asideOf } from '../storage/damage';
import { debug } from '../storage/debug-log';
import { readTextIfPresent, unlessMissing, writeAtomically } from '../storage/files';
import { serialise, type Entry } from './entries';

const SUFFIX = '.v1.jsonl';

/** Entries that wait, a file for each transaction, until the ledger can take them. */
export class Spool {
  readonly #folder: string;
  #written = 0;

  constructor(belayHome: string) {
    this.#folder = join(belayHome, 'unrecorded');
  }

  add(entries: readonly Entry[]): void {
    const name = `${Date.now()}-${String(this.#written++).padStart(9, '0')}-${randomUUID()}${SUFFIX}`;
    writeAtomically(join(this.#folder, name), entries.map(serialise).join('\n'));
  }

  /** Oldest first. */
  names(): string[] {
    return (unlessMissing(() => readdirSync(this.#folder)) ?? []).filter((name) => name.endsWith(SUFFIX)).sort();
  }

  /** Nothing if the file is damaged, and no entries if it has gone. */
  entriesIn(name: string): Entry[] | undefined {
    const lines = readTextIfPresent(join(this.#folder, name))?.split('\n') ?? [];
    try {
      const entries = lines.map((line): unknown => JSON.parse(line));
      return entries.every(isEntry) ? entries : undefined;
    } catch (error) {
      debug(`The spooled entries in ${name} are damaged`, error);
      return undefined;
    }
  }

  setAside(name: string): void {
    renameSync(join(this.#folder, name), asideOf(join(dirname(this.#folder), name)));
  }

  remove(name: string): void {
    rmSync(join(this.#folder, name), { force: true });
  }
}

function isEntry(value: unknown): value is Entry {
  return isRecord(value) && typeof value.at === 'number' && typeof value.kind === 'string';
}

// A fault that stops a save is kept outside the log, since a full disk or a damaged log may be its cause.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { formatBytes, messageOf } from '../core/text';
import { attempt } from '../storage/disk/disk-view';
import { errorCode } from '../storage/files';
import { digest } from '../storage/home';
import { sqliteCodeOf } from '../storage/sqlite-errors';

/** Set aside while there is room, and given up so that the log can still say what is lost. */
const RESERVE_BYTES = 2 ** 20;
const FORMAT_VERSION = 1;

export function isDiskFull(error: unknown): boolean {
  return ['ENOSPC', 'EDQUOT'].includes(errorCode(error) ?? '') || sqliteCodeOf(error) === 'FULL';
}

/** False if it was free already. */
export function freeReserve(store: string): boolean {
  return attempt(() => (fs.rmSync(join(store, 'reserve')), true)) ?? false;
}

export function noteFault(store: string, root: string, error: unknown): void {
  if (isDiskFull(error) || freeSpaceAt(store) < RESERVE_BYTES) freeReserve(store);
  attempt(() =>
    fs.writeFileSync(faultFile(store, root), JSON.stringify({ version: FORMAT_VERSION, cause: messageOf(error) }), {
      mode: 0o600,
    }),
  );
}

/** After a scan that saved all it meant to. */
export function clearFault(store: string, root: string): void {
  const [fault, reserve] = [faultFile(store, root), join(store, 'reserve')];
  if (fs.existsSync(fault)) fs.rmSync(fault, { force: true });
  if (!fs.existsSync(reserve) && freeSpaceAt(store) > 3 * RESERVE_BYTES)
    attempt(() => fs.writeFileSync(reserve, Buffer.alloc(RESERVE_BYTES, 1), { mode: 0o600 }));
}

/** Why Belay cannot save just now, or could not at its latest scan of this workspace. */
export function faultOf(store: string, root: string): string | undefined {
  const free = freeSpaceAt(store);
  if (free < 2 * RESERVE_BYTES) return `the disk that holds ${store} is full (${formatBytes(free)} free)`;
  const file = faultFile(store, root);
  if (!fs.existsSync(file)) return undefined;
  const cause = attempt(() => (JSON.parse(fs.readFileSync(file, 'utf8')) as { cause: string }).cause);
  return `the latest scan failed: ${cause ?? 'the disk was full'}`;
}

function faultFile(store: string, root: string): string {
  return join(store, `fault-${digest(root)}.json`);
}

function freeSpaceAt(store: string): number {
  const stats = attempt(() => fs.statfsSync(store)) ?? attempt(() => fs.statfsSync(join(store, '..')));
  return stats && stats.blocks > 0 ? stats.bavail * stats.bsize : Infinity;
}

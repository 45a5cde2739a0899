import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DAY, MINUTE } from '../../core/time';
import { digest, ensurePrivateFolder } from '../../storage/home';
import { claimMarker, claimNumber } from '../../storage/markers';
import type { Alert } from './alerts';
import { alertsFolder } from './failure';

// Each kind has limits of its own, so that a run of refusals cannot crowd out a loss.

const PERIOD = 5 * MINUTE;
const PER_PERIOD = 5;

/** ntfy's public server takes 250 messages a day. A `receipt` says what an answer did, and a `complaint` that it did nothing. */
export const NTFY_PER_DAY = {
  waiting: 70,
  refused: 30,
  loss: 25,
  freeze: 10,
  probation: 5,
  receipt: 60,
  complaint: 30,
};

export type MessageKind = keyof typeof NTFY_PER_DAY;

/** `last` is within the limit, and uses it up. */
export type Room = 'more' | 'last' | 'none';

/** Takes a place among this period's messages of a kind. One with the same key as an earlier one gets none. */
export function claimInPeriod(
  belayHome: string,
  { kind, key }: { kind: MessageKind } & Pick<Alert, 'key'>,
  now: number,
): Room {
  const prefix = join(tidied(alertsFolder(belayHome), PERIOD, now), `${Math.floor(now / PERIOD)}-${kind}-`);
  return claimMarker(prefix + digest(key)) ? roomAfter(prefix, PER_PERIOD) : 'none';
}

/** Takes a place among the day's messages to ntfy. Its day is UTC's. */
export function claimInDay(belayHome: string, kind: MessageKind, now: number): Room {
  const folder = tidied(join(alertsFolder(belayHome), 'days'), DAY, now);
  return roomAfter(join(folder, `${Math.floor(now / DAY)}-${kind}-`), NTFY_PER_DAY[kind]);
}

export function withLimitNote(message: string, ...rooms: Room[]): string {
  return rooms.includes('last') ? `${message} More may follow unannounced: see "belay status".` : message;
}

function roomAfter(prefix: string, limit: number): Room {
  const place = claimNumber(prefix, limit);
  return place === undefined ? 'none' : place === limit ? 'last' : 'more';
}

function tidied(folder: string, span: number, now: number): string {
  ensurePrivateFolder(folder);
  for (const name of readdirSync(folder))
    if (Math.abs(Number.parseInt(name) - Math.floor(now / span)) > 1) rmSync(join(folder, name), { force: true });
  return folder;
}

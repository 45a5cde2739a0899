import { userInfo } from 'node:os';
import { messageOf, onOneLine, truncate } from '../../core/text';
import { MINUTE } from '../../core/time';
import { errorCode } from '../../storage/files';
import type { Fault, ServerPlace } from '../log/databases';
import type { Store } from '../store';
import type { Deadline } from './engines/deadline';
import { NotCoveredError, type Engine } from './engines/engine';
import { Mysql } from './engines/mysql/mysql';
import { Postgres } from './engines/postgres/postgres';
import { Sqlite } from './engines/sqlite/sqlite';
import { isServerEngine, USUAL_PORT } from './find/address';
import { placeOf } from './find/place';
import type { Target } from './find/targets';

const MAX_CAUSE = 300;
const BAD_LOGIN = ['28P01', '28000', 'ER_ACCESS_DENIED_ERROR', 'ER_ACCESS_DENIED_NO_PASSWORD_ERROR'];

/** It connects only when it is asked something. `followed` learns where the server was found. */
export function openEngine(
  { objects }: Store,
  { id, address }: Target,
  deadline: Deadline,
  followed: { place?: ServerPlace } = {},
): Engine {
  if (!address) return new Sqlite(id, deadline, () => objects.newDraft());
  const { engine } = address;
  if (!isServerEngine(engine))
    throw new NotCoveredError(
      engine === 'database'
        ? 'no PostgreSQL or MySQL server of this machine is at its port. If it is one, start it'
        : 'Belay copies only SQLite, PostgreSQL, MySQL and MariaDB. Keep your own backups',
    );
  let place: Promise<ServerPlace> | undefined;
  const server = {
    ...address,
    signal: deadline.signal,
    port: address.port ?? USUAL_PORT[engine],
    user: address.user ?? userInfo().username,
    place: () => (place ??= placeOf(engine, address, followed.place).then((found) => (followed.place = found))),
  };
  return engine === 'postgres' ? new Postgres(server) : new Mysql(server);
}

/** The cause and its remedy, with no password in it. */
export function faultOf(error: unknown, target: Target): Fault {
  if (error instanceof NotCoveredError) return { why: error.message, ...error.facts };
  const [cause, code = ''] = [causeOf(error, target), errorCode(error)];
  if (BAD_LOGIN.includes(code) || cause.includes('SASL'))
    return { why: 'its server refused the login. Correct the user or the password in the settings that name it' };
  if (code === 'ENOSPC') return { why: "the disk that holds Belay's copies is full. Free some of it" };
  if (/permission denied|denied (?:to|for) user|row-level security/i.test(cause))
    return {
      why: `its user may not read all of it (${cause}). Grant that, or give its owner's URL in the policy's \`databases.add\``,
    };
  return { why: `it could not be copied (${cause}). Belay tries again at the next prompt` };
}

/** A server that is slow even to give its mark is not asked at every call. */
export function pausedIf(isSilent: boolean, fault: Fault): Fault {
  return isSilent ? { ...fault, retryAt: Date.now() + MINUTE } : fault;
}

export function isPaused(fault: Fault | undefined): boolean {
  const leftMs = (fault?.retryAt ?? 0) - Date.now();
  return leftMs > 0 && leftMs <= MINUTE;
}

export function causeOf(error: unknown, { address }: Target): string {
  const text = messageOf(error).replace(/\.$/, '');
  // A short password is often the user's name too, and to hide that would show it.
  const secret = address?.password === address?.user ? undefined : address?.password;
  return truncate(onOneLine(secret ? text.replaceAll(secret, '…') : text), MAX_CAUSE);
}

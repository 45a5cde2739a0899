import type { Socket } from 'node:net';
import type { Connection } from 'mysql2/promise';
import { logged } from '../../../../storage/debug-log';
import { loadDriver, onNewSocket } from '../connections';
import { LOCK_WAIT_SECONDS, type Server } from '../engine';
import type * as Driver from './driver';

/** As the dump tool has them, so that its rows read back as it wrote them. */
export const DUMP_MODE = 'NO_AUTO_VALUE_ON_ZERO';
const SETTINGS = `SET sql_mode = '${DUMP_MODE}', time_zone = '+00:00', foreign_key_checks = 0, sql_quote_show_create = 1,
  lock_wait_timeout = ${LOCK_WAIT_SECONDS}, innodb_lock_wait_timeout = ${LOCK_WAIT_SECONDS}`;

export class Session {
  private constructor(
    readonly socket: Socket,
    private readonly connection: Connection,
  ) {}

  /** It is in no database yet. */
  static open(server: Server): Promise<Session> {
    const { createConnection } = loadDriver('mysql-driver.js') as typeof Driver;
    return onNewSocket(server, async (stream) => {
      const { user, password } = server;
      const connection = await createConnection({
        stream,
        user,
        password,
        charset: 'utf8mb4',
        flags: ['-LOCAL_FILES'],
      });
      connection.on('error', logged('A connection to MySQL broke'));
      await connection.query(SETTINGS);
      return new Session(stream, connection);
    });
  }

  static async with<Result>(server: Server, work: (session: Session) => Promise<Result>): Promise<Result> {
    const session = await Session.open(server);
    try {
      return await work(session);
    } finally {
      if (!session.socket.destroyed) await session.connection.end();
    }
  }

  /** Without values, a `?` in a name stays as it is. */
  async all<Row = Record<string, string | undefined>>(sql: string, ...values: string[]): Promise<Row[]> {
    const [rows] = await (values.length > 0 ? this.connection.query(sql, values) : this.connection.query(sql));
    return rows as Row[];
  }

  async count(from: string): Promise<number> {
    return Number((await this.all(`SELECT count(*) AS count FROM ${from}`))[0]?.count);
  }
}

export function quoted(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``;
}

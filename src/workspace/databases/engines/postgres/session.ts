import type { Socket } from 'node:net';
import type { Client } from 'pg';
import { logged } from '../../../../storage/debug-log';
import { errorCode } from '../../../../storage/files';
import { loadDriver, onNewSocket } from '../connections';
import type { Server } from '../engine';
import type * as Driver from './driver';

const NO_SUCH_DATABASE = '3D000';

export class Session {
  private constructor(
    readonly socket: Socket,
    readonly client: Client,
  ) {}

  static open(server: Server, database: string): Promise<Session> {
    const { Client } = driver();
    return onNewSocket(server, async (socket) => {
      // The driver would otherwise connect the socket itself, to wherever the environment says.
      const stream = Object.assign(socket, { connect: () => socket });
      const login = { database, user: server.user, password: () => server.password ?? '' };
      const client = new Client({ ...login, stream: () => stream, ssl: false, application_name: 'belay' });
      client.on('error', logged('A connection to PostgreSQL broke'));
      await client.connect();
      return new Session(socket, client);
    });
  }

  /** Runs `work` in the server's own database. Nothing if there is no such database. */
  static async within<Result>(
    server: Server,
    work: (session: Session) => Promise<Result>,
  ): Promise<Result | undefined> {
    const session = await Session.open(server, server.name).catch((error: unknown) => {
      if (errorCode(error) !== NO_SUCH_DATABASE) throw error;
    });
    if (!session) return undefined;
    try {
      return await work(session);
    } finally {
      await session.close();
    }
  }

  async all<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
    return (await this.client.query(sql, values)).rows as Row[];
  }

  async value(sql: string, ...values: unknown[]): Promise<string> {
    return (await this.client.query<[string | null]>({ text: sql, values, rowMode: 'array' })).rows[0]?.[0] ?? '';
  }

  async run(script: string): Promise<void> {
    await this.client.query(script);
  }

  async close(): Promise<void> {
    if (!this.socket.destroyed) await this.client.end();
  }
}

export function driver(): typeof Driver {
  return loadDriver('postgres-driver.js') as typeof Driver;
}

import type { Parts } from '../../../log/databases';
import { askOften, promptly } from '../connections';
import { MAX_COUNTED, NotCoveredError, type Engine, type Restoration, type Server } from '../engine';
import { runDump } from '../tools';
import { DumpReader, labelOf } from './dump';
import { restorePostgres } from './restore';
import { Session } from './session';

/** Every write takes a transaction's number. The statistics would tell which table, but only a second later. */
const MARK = `SELECT concat_ws(' ', current_setting('server_version_num')::int / 10000,
  extract(epoch FROM pg_postmaster_start_time()), txid_current_snapshot())`;
const SIZE = `SELECT sum(pg_table_size(oid)) FROM pg_class WHERE relkind = 'r'
  AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)`;
const COLUMNS = `SELECT attname AS name FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
  WHERE attrelid = $1 AND relkind = 'r' AND attnum > 0 AND NOT attisdropped ORDER BY attnum`;
const DUMP = ['--verbose', '--quote-all-identifiers', '--encoding=UTF8', '--no-password', '--lock-wait-timeout=1000'];
const LEFT_OUT = ['--no-blobs', '--no-publications', '--no-subscriptions'];
const QUERY_CANCELED = '57014';

export class Postgres implements Engine {
  #version = '';
  #exists = true;

  constructor(private readonly server: Server) {}

  async mark(): Promise<string> {
    const { server } = this;
    // A connection that stayed in the application's database would keep anyone from dropping it.
    const mark = await askOften(
      server,
      () => Session.open(server, 'postgres'),
      (session) => session.value(MARK),
    ).catch(async (error: unknown) => {
      if (error instanceof NotCoveredError) throw error;
      return (await Session.within(server, (session) => promptly(session.socket, session.value(MARK)))) ?? '';
    });
    this.#version = mark.split(' ')[0] ?? '';
    return mark;
  }

  async size(): Promise<number> {
    const size = await Session.within(this.server, (session) => promptly(session.socket, session.value(SIZE)));
    this.#exists = size !== undefined;
    return Number(size ?? 0);
  }

  async save(write: (block: Buffer) => void, signal?: AbortSignal): Promise<Parts> {
    return this.#exists ? (await this.#dump([], write, signal)).parts() : new Map();
  }

  async describe(signal?: AbortSignal): Promise<Parts> {
    const parts = await Session.within(this.server, async (session) => {
      const dump = await this.#dump(['--schema-only'], () => undefined, signal);
      const found = dump.parts();
      await session.run('SET statement_timeout = 800');
      for (const [key, entry] of dump.entries) {
        const columns = entry.target === undefined ? [] : await session.all<{ name: string }>(COLUMNS, entry.oid);
        const part = found.get(key);
        if (!part || columns.length === 0) continue;
        const sql = `SELECT count(*) FROM (SELECT FROM ONLY ${entry.target ?? ''} LIMIT ${MAX_COUNTED}) AS counted`;
        const count = signal?.aborted
          ? undefined
          : await session.value(sql).catch((error: unknown) => {
              if ((error as { code?: string }).code !== QUERY_CANCELED) throw error;
            });
        const rows = Number(count ?? 0);
        part.table = { name: labelOf(entry), rows, hasMore: count === undefined || rows === MAX_COUNTED, columns };
      }
      return found;
    });
    return parts ?? new Map();
  }

  async restore(restoration: Restoration): Promise<void> {
    const { server } = this;
    const restore = (): Promise<true | undefined> =>
      Session.within(server, (session) => restorePostgres(session, restoration).then(() => true));
    if (await restore()) return;
    const session = await Session.open(server, 'postgres');
    await session.run(`CREATE DATABASE ${session.client.escapeIdentifier(server.name)}`).finally(() => session.close());
    await restore();
  }

  async #dump(more: string[], write: (block: Buffer) => void, signal?: AbortSignal): Promise<DumpReader> {
    const { name, user, password = '', port } = this.server;
    const [place, reader, version] = [await this.server.place(), new DumpReader(), this.#version];
    const folders = [
      `/usr/lib/postgresql/${version}/bin`,
      `/usr/pgsql-${version}/bin`,
      `/opt/homebrew/opt/postgresql@${version}/bin`,
      `/Applications/Postgres.app/Contents/Versions/${version}/bin`,
    ];
    // As an argument, a name with `=` in it would be read as settings, such as another host.
    const variables = {
      ...{ PGDATABASE: name, PGUSER: user, PGPASSWORD: password, PGSSLMODE: 'disable', PGAPPNAME: 'belay' },
      ...{ PGHOST: place.container ? '127.0.0.1' : place.host, PGPORT: String(place.container?.port ?? port) },
    };
    const take = (block: Buffer): void => {
      reader.write(block);
      write(block);
    };
    await runDump(
      place,
      { names: ['pg_dump'], folders, args: [...DUMP, ...LEFT_OUT, ...more], variables },
      take,
      signal,
    );
    return reader.end();
  }
}

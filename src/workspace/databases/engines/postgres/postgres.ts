import type { Parts } from '../../../log/databases';
import { askOften, promptly } from '../connections';
import { NotCoveredError, type Engine, type Restoration, type Server } from '../engine';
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

export class Postgres implements Engine {
  #version = '';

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
    return Number((await Session.within(this.server, (session) => promptly(session.socket, session.value(SIZE)))) ?? 0);
  }

  async save(write: (block: Buffer) => void): Promise<Parts> {
    return (await Session.within(this.server, async () => (await this.#dump([], write)).parts())) ?? new Map();
  }

  async describe(): Promise<Parts> {
    const parts = await Session.within(this.server, async (session) => {
      const dump = await this.#dump(['--schema-only'], () => undefined);
      const found = dump.parts();
      await session.run('SET lock_timeout = 1000; SET statement_timeout = 0; SET row_security = off');
      for (const [key, entry] of dump.entries) {
        const columns = entry.target === undefined ? [] : await session.all<{ name: string }>(COLUMNS, entry.oid);
        const part = found.get(key);
        if (!part || columns.length === 0) continue;
        const rows = Number(await session.value(`SELECT count(*) FROM ONLY ${entry.target ?? ''}`));
        part.table = { name: labelOf(entry), rows, columns };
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

  async #dump(more: string[], write: (block: Buffer) => void): Promise<DumpReader> {
    const { name, user, password = '', port, signal } = this.server;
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

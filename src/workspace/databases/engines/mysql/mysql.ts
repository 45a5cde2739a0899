import { errorCode } from '../../../../storage/files';
import { isSamePart, type Parts } from '../../../log/databases';
import { digest } from '../../../../storage/home';
import { askOften } from '../connections';
import { writtenJustNow, type Engine, type Restoration, type Server } from '../engine';
import { runDump } from '../tools';
import { definitionsIn, digestOf, DumpReader, headOf, keyOf, type Definition } from './dump';
import { restoreMysql } from './restore';
import { quoted, Session } from './session';

/** A statement is counted when it starts, so InnoDB's place in its log shows one that ends later. */
const MARK = `SHOW GLOBAL STATUS WHERE Variable_name
  REGEXP '^(Com_(insert|update|delete|replace|load|truncate|alter|create|drop|rename|commit)|Innodb_(lsn_current|redo_log_current_lsn))'`;
const SIZE = 'SELECT sum(data_length) AS size FROM information_schema.tables WHERE table_schema = ?';
const DUMP = [
  ...['--single-transaction', '--compact', '--no-create-info', '--skip-triggers', '--no-tablespaces'],
  ...['--skip-extended-insert', '--hex-blob', '--default-character-set=utf8mb4', '--max-allowed-packet=1G'],
  // Each of these is known to only one of the two tools.
  ...['--loose-set-gtid-purged=OFF', '--loose-column-statistics=0', '--loose-ssl-verify-server-cert=0'],
];

/** MySQL or MariaDB. */
export class Mysql implements Engine {
  constructor(private readonly server: Server) {}

  async mark(): Promise<string> {
    const counts = await this.#ask((session) => session.all(MARK));
    return digest(counts.map(({ Value: count }) => count).join());
  }

  async size(): Promise<number> {
    return Number((await this.#ask((session) => session.all(SIZE, this.server.name)))[0]?.size ?? 0);
  }

  async save(write: (block: Buffer) => void): Promise<Parts> {
    const definitions = await Session.with(this.server, (session) => this.#unlockedDefinitions(session));
    return this.#dump(definitions, write);
  }

  describe(): Promise<Parts> {
    return Session.with(this.server, async (session) => {
      const parts: Parts = new Map();
      for (const definition of await this.#unlockedDefinitions(session)) {
        const { name, columns } = definition;
        const table = columns && {
          name,
          rows: await session.count(quoted(name)),
          columns: columns.map((column) => ({ name: column })),
        };
        parts.set(keyOf(definition), { definition: digestOf(definition), table });
      }
      return parts;
    });
  }

  restore(restoration: Restoration): Promise<void> {
    const { sources, present } = restoration;
    return Session.with(this.server, async (session) => {
      if (!(await this.#enter(session))) await session.all(`CREATE DATABASE ${quoted(this.server.name)}`);
      const replaced = (await this.#definitions(session)).filter((each) => sources.has(keyOf(each)));
      await restoreMysql(session, restoration, async () => {
        for (const [key, part] of await this.#dump(replaced, () => undefined))
          if (!isSamePart(part, present.parts.get(key))) throw writtenJustNow(part.table?.name ?? key);
      });
    });
  }

  #ask<Result>(ask: (session: Session) => Promise<Result>): Promise<Result> {
    return askOften(this.server, () => Session.open(this.server), ask);
  }

  /** False if there is no such database. */
  #enter(session: Session): Promise<boolean> {
    return session.all(`USE ${quoted(this.server.name)}`).then(Boolean, (error: unknown) => {
      if (errorCode(error) !== 'ER_BAD_DB_ERROR') throw error;
      return false;
    });
  }

  async #definitions(session: Session): Promise<Definition[]> {
    return (await this.#enter(session)) ? definitionsIn(session) : [];
  }

  /** Throws if someone has locked a table, for which the dump tool would wait without end. */
  async #unlockedDefinitions(session: Session): Promise<Definition[]> {
    await session.all('SET lock_wait_timeout = 1');
    const definitions = await this.#definitions(session);
    for (const { name, type } of definitions)
      if (type === 'TABLE') await session.all(`SELECT 1 FROM ${quoted(name)} LIMIT 0`);
    return definitions;
  }

  async #dump(definitions: Definition[], write: (block: Buffer) => void): Promise<Parts> {
    const { name, user, password = '', port, signal } = this.server;
    const reader = new DumpReader();
    const take = (block: Buffer): void => {
      reader.write(block);
      write(block);
    };
    take(headOf(definitions));
    const tables = definitions.flatMap((each) => (each.type === 'TABLE' ? each.name : []));
    if (tables.length === 0) return reader.parts();
    const place = await this.server.place();
    const [host, at] = place.container ? ['127.0.0.1', place.container.port] : [place.host, port];
    const login = ['--no-defaults', '--protocol=tcp', `--host=${host}`, `--port=${at}`, `--user=${user}`];
    const dump = { names: ['mysqldump', 'mariadb-dump'], folders: [], variables: { MYSQL_PWD: password } };
    await runDump(place, { ...dump, args: [...login, ...DUMP, '--', name, ...tables] }, take, signal);
    return reader.parts();
  }
}

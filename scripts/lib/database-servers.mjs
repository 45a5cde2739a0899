// Throwaway database servers on loopback.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { mysqlPrograms, toolCache } from './tool-cache.mjs';

export const PASSWORD = 'plum7 Tree@/#';
export const DJANGO_ADMIN = '/usr/bin/django-admin';
const POSTGRES = '/usr/lib/postgresql';
export const postgresPrograms = join(POSTGRES, fs.existsSync(POSTGRES) ? fs.readdirSync(POSTGRES).at(-1) : '', 'bin');

const NEEDS = {
  PostgreSQL: [join(postgresPrograms, 'initdb'), "Install Debian's postgresql."],
  MariaDB: ['/usr/sbin/mariadbd', "Install Debian's mariadb-server-core and mariadb-client."],
  MySQL: [join(mysqlPrograms, 'mysqld'), `It comes from conda-forge into ${toolCache}, on Linux with micromamba.`],
  Django: [DJANGO_ADMIN, "Install Debian's python3-django."],
};
export const has = (name) => fs.existsSync(NEEDS[name][0]);
export const missingForDatabases = () =>
  Object.entries(NEEDS).flatMap(([name, [, remedy]]) => (has(name) ? [] : [[name, remedy]]));

const run = promisify(execFile);
/** No server runs as root. */
const owner = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : {};

const postgres = (folder, port) => {
  const psql = [join(postgresPrograms, 'psql'), '-XqAt', '-v', 'ON_ERROR_STOP=1', '-p', port];
  return {
    scheme: 'postgres',
    make: [
      join(postgresPrograms, 'initdb'),
      '-D',
      `${folder}/data`,
      '-U',
      'admin',
      '-E',
      'UTF8',
      '--no-sync',
      '--auth-local=trust',
      '--auth-host=scram-sha-256',
    ],
    serve: [
      join(postgresPrograms, 'postgres'),
      '-D',
      `${folder}/data`,
      '-p',
      port,
      '-k',
      folder,
      '-h',
      '127.0.0.1',
      '-F',
    ],
    admin: [...psql, '-h', folder, '-U', 'admin', 'postgres'],
    addUser: `create role app login createdb password '${PASSWORD}';`,
    addDatabase: (name) => `create database "${name.replaceAll('"', '""')}" owner app;`,
    client: [...psql, '-h', folder, '-U', 'app'],
  };
};

const mysqlLike = (folder, port, { server, client, make, more = [] }) => {
  const options = ['--no-defaults', `--datadir=${folder}/data`];
  const local = [client, '--no-defaults', '-NB', '--default-character-set=utf8mb4', '-S', `${folder}/socket`];
  return {
    scheme: 'mysql',
    make: [make[0], ...options, ...make.slice(1)],
    serve: [
      server,
      ...options,
      `--port=${port}`,
      `--socket=${folder}/socket`,
      '--bind-address=127.0.0.1',
      '--innodb-flush-log-at-trx-commit=0',
      ...more,
    ],
    admin: [...local, '-u', 'root'],
    addUser: `create user if not exists app@'%' identified by '${PASSWORD}';`,
    addDatabase: (name, quoted = `\`${name.replaceAll('`', '``')}\``) =>
      `create database ${quoted}; grant all on ${quoted}.* to app@'%';`,
    client: [...local, '-u', 'app', `-p${PASSWORD}`],
  };
};

const ENGINES = {
  PostgreSQL: postgres,
  MariaDB: (folder, port) =>
    mysqlLike(folder, port, {
      server: '/usr/sbin/mariadbd',
      client: 'mariadb',
      make: ['mariadb-install-db', '--auth-root-authentication-method=normal', '--skip-test-db'],
    }),
  // Its programs may lie in root's home, where no other user can run them.
  MySQL: (folder, port, server = join(mysqlPrograms, 'mysqld')) => ({
    ...mysqlLike(folder, port, {
      server,
      client: join(mysqlPrograms, 'mysql'),
      make: [server, '--initialize-insecure', ...(owner.uid ? ['--user=nobody'] : [])],
      more: ['--mysqlx=off', '--log-bin-trust-function-creators', ...(owner.uid ? ['--user=nobody'] : [])],
    }),
    changesUserItself: true,
  }),
};

export async function freePort() {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** The caller must call `stop()`. */
export async function startServer(name) {
  const [folder, port] = [fs.mkdtempSync(join(tmpdir(), 'belay-server-')), await freePort()];
  if (owner.uid) fs.chownSync(folder, owner.uid, owner.gid);
  const engine = ENGINES[name](folder, String(port));
  const env = { PATH: process.env.PATH, HOME: folder, TMPDIR: folder, PGCLIENTENCODING: 'UTF8' };
  const options = { ...(!engine.changesUserItself && owner), cwd: folder, env };
  await run(engine.make[0], engine.make.slice(1), options);
  const child = spawn(engine.serve[0], engine.serve.slice(1), { ...options, stdio: 'ignore' });
  const exited = once(child, 'exit');
  const feed = ([program, ...args], input, more) =>
    execFileSync(program, args, { env: { ...env, ...more }, input, encoding: 'utf8', stdio: 'pipe' }).trim();
  const server = {
    port,
    pid: child.pid,
    admin: (sql) => feed(engine.admin, sql),
    /** Makes a database. Its `sql` runs statements as its owner, and gives what they print. */
    add(database = 'shop_dev') {
      server.admin(engine.addDatabase(database));
      const login = `app:${encodeURIComponent(PASSWORD)}`;
      const client = engine.scheme === 'mysql' ? [...engine.client, database] : engine.client;
      return {
        url: `${engine.scheme}://${login}@localhost:${port}/${encodeURIComponent(database)}`,
        sql: (sql) => feed(client, sql, { PGDATABASE: database }),
      };
    },
    async stop() {
      child.kill(engine.scheme === 'mysql' ? 'SIGKILL' : 'SIGQUIT');
      await exited;
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
  for (let tries = 0; ; tries++) {
    try {
      server.admin(engine.addUser);
      return server;
    } catch (cause) {
      if (tries === 200) throw await server.stop().then(() => new Error(`${name} did not start`, { cause }));
      await sleep(200);
    }
  }
}

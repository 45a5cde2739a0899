// Wipes a table of PostgreSQL in a real container, and undoes that with no client tools on the host. It needs root and Podman.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeSandbox } from '../test/support/sandbox.mjs';
import { freePort, postgresPrograms } from './lib/database-servers.mjs';
import { build, findProgram, inProject, main, SetupError } from './lib/project.mjs';

const PROGRAMS = [
  ...['postgres', 'initdb', 'pg_dump', 'psql'].map((name) => join(postgresPrograms, name)),
  '/bin/sh',
  '/bin/cat',
];
const START = `echo "$PGPASSWORD" > /tmp/password; initdb -D /tmp/data -U app --pwfile /tmp/password -A scram-sha-256 --no-sync &&
  echo 'host all all all scram-sha-256' >> /tmp/data/pg_hba.conf && exec postgres -D /tmp/data -h '*' -k /tmp -F`;

/** No registry is needed: the image is this machine's own PostgreSQL, with the libraries that it loads. */
function makeImage(box, podman) {
  const libraries = execFileSync('ldd', PROGRAMS, { encoding: 'utf8' }).match(/\/\S+(?= \()/g);
  const folders = [join(postgresPrograms, '../lib'), '/usr/share/postgresql', '/usr/share/zoneinfo/UTC', '/etc/passwd'];
  const archive = join(box.temp, 'image.tar');
  execFileSync(
    'tar',
    ['-chf', archive, '--hard-dereference', '--exclude=bitcode', ...new Set([...PROGRAMS, ...libraries, ...folders])],
    { stdio: 'pipe' },
  );
  podman('import', archive, 'localhost/shop-db');
}

await main(async () => {
  if (process.getuid?.() !== 0 || !findProgram('podman'))
    throw new SetupError('This check needs root, and Podman with runc and slirp4netns.');
  await build();
  const [box, port] = [makeSandbox(), await freePort()];
  const [settings, storage, tools] = ['containers.conf', 'storage.conf', 'tools'].map((name) => join(box.root, name));
  box.write({
    [settings]: `[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=1024:1024"]\n[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\ntmp_dir = "${box.root}/state"\n`,
    [storage]: `[storage]\ndriver = "vfs"\ngraphroot = "${box.root}/images"\nrunroot = "${box.root}/run"\n`,
    'compose.yaml': `services:\n  db:\n    image: postgres:15\n    ports: ["${port}:5432"]\n    environment: { POSTGRES_DB: shop_dev, POSTGRES_USER: app, POSTGRES_PASSWORD: plum7Tree }\n`,
    ...Object.fromEntries(
      ['pg_dump', 'pg_restore', 'psql', 'docker'].map((name) => [join(tools, name), '#!/bin/sh\nexit 127\n']),
    ),
  });
  for (const name of fs.readdirSync(tools)) fs.chmodSync(join(tools, name), 0o755);
  const env = {
    ...box.env,
    PATH: `${tools}:${box.env.PATH}`,
    CONTAINERS_CONF: settings,
    CONTAINERS_STORAGE_CONF: storage,
  };
  const options = { cwd: box.workspace, env, encoding: 'utf8', stdio: 'pipe' };
  const podman = (...args) => execFileSync('podman', args, options).trim();
  const sql = (text, database = 'shop_dev') =>
    podman('exec', 'db', 'psql', '-XAt', '-h', '127.0.0.1', '-U', 'app', database, '-c', text);
  const belay = (args, input) =>
    execFileSync(process.execPath, [inProject('dist', 'cli.js'), ...args], { ...options, input });
  const hook = (event, fields) =>
    belay(
      ['hook', 'claude'],
      JSON.stringify({ hook_event_name: event, session_id: 'one', cwd: box.workspace, ...fields }),
    );
  try {
    makeImage(box, podman);
    const variables = ['--env', `PATH=${postgresPrograms}:/bin`, '--env', 'PGPASSWORD=plum7Tree', '--env', 'TZ=UTC'];
    const network = ['--network', 'slirp4netns', '--publish', `127.0.0.1:${port}:5432`];
    podman(
      'run',
      '--detach',
      '--name',
      'db',
      '--user',
      '65534',
      '--tmpfs',
      '/tmp:mode=1777',
      ...variables,
      ...network,
      'localhost/shop-db',
      'sh',
      '-c',
      START,
    );
    for (let tries = 0; ; await sleep(500)) {
      try {
        sql('create database shop_dev', 'postgres');
        break;
      } catch (cause) {
        if (++tries === 60)
          throw new Error(`PostgreSQL did not start: ${spawnSync('podman', ['logs', 'db'], options).stderr}`, {
            cause,
          });
      }
    }
    sql(
      "create table orders(id serial primary key, note text); insert into orders(note) select 'mine' from generate_series(1, 500)",
    );
    hook('UserPromptSubmit', { prompt: 'Run the tests.' });
    assert.match(belay(['status']), /shop_dev: 1 table, 500 rows/);
    const call = { tool_name: 'Bash', tool_input: { command: 'chore' }, tool_use_id: 'one' };
    hook('PreToolUse', call);
    sql("truncate orders restart identity; insert into orders(note) values ('of a test')");
    assert.match(hook('PostToolUse', call), /shop_dev, orders: 500 rows, now 1/);
    console.log(belay(['undo']));
    assert.equal(sql("select count(*), nextval('orders_id_seq') from orders where note = 'mine'"), '500|501');
    return 0;
  } finally {
    spawnSync('podman', ['rm', '--force', '--time', '0', 'db'], options);
    box.remove();
  }
});

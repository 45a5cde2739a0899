import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../scripts/lib/database-servers.mjs';
import { serversNamed } from '../../src/workspace/databases/find/servers';
import { makeShop } from '../journal/rig.mjs';
import { makeRig } from '../workspace/rig.mjs';

/** Only reads the files. It contacts nothing. */
function named(files) {
  const rig = makeRig({ files: null });
  rig.write(files);
  return Array.from(serversNamed([rig.workspace], rig.context()), ([id, { user, password }]) => [id, user, password]);
}

const ADDRESS = 'postgresql://app:p%40ss%23w@localhost:5544/shop';
const PARTS = 'DB_HOST=127.0.0.1\nDB_PORT=5544\nDB_DATABASE=shop\nDB_USERNAME=app\nDB_PASSWORD="p@ss#w"\n';
const COMPOSE = `services:\n  db:\n    image: postgres:16\n    ports: ["127.0.0.1:\${PORT:-5544}:5432"]\n`;

test.each([
  ['a URL', `DATABASE_URL=${ADDRESS}`],
  ['quotes, export, options and a comment', `export DATABASE_URL = "${ADDRESS}?schema=public" # mine\n`],
  ["Windows' mark and line ends", `\uFEFFDATABASE_URL='${ADDRESS}'\r\nPORT=1\r\n`],
  ['UTF-16', Buffer.from(`\uFEFFDATABASE_URL=${ADDRESS}\r\n`, 'utf16le')],
  ['a password that is not encoded', 'DATABASE_URL="postgresql+asyncpg://app:p@ss#w@127.0.0.1:5544/shop"'],
  ['an old line, and a test database', `#DATABASE_URL=${ADDRESS}2\nDATABASE_URL=${ADDRESS}\nOTHER=${ADDRESS}_test`],
  ['other settings filled in', `NAME=shop\nDATABASE_URL=${ADDRESS.replace('shop', '${NAME}')}`],
  ["Laravel's parts", `DB_CONNECTION=pgsql\n${PARTS}`],
  ["libpq's parts", "PGHOST=localhost\nPGPORT=5544\nPGDATABASE=shop\nPGUSER=app\nPGPASSWORD='p@ss#w'"],
  ["the image's parts", "POSTGRES_PORT=5544\nPOSTGRES_DB=shop\nPOSTGRES_USER=app\nPOSTGRES_PASSWORD='p@ss#w'"],
  [
    "a service's name",
    `DATABASE_URL=${ADDRESS.replace('localhost:5544', 'db:5432')}`,
    `${COMPOSE}    environment: [POSTGRES_DB=shop]`,
  ],
  [
    'a compose file alone',
    'SECRET="p@ss#w"',
    `${COMPOSE}    environment: {POSTGRES_DB: shop, POSTGRES_USER: app, POSTGRES_PASSWORD: $SECRET}`,
  ],
])('%s', (_name, env, compose = '') => {
  expect(named({ '.env': env, 'compose.yaml': compose })).toEqual([
    ['postgres://localhost:5544/shop', 'app', 'p@ss#w'],
  ]);
});

test('examples, production and settings that name no database are passed over', () => {
  const env = 'REDIS_URL=redis://localhost\nDB_CONNECTION=sqlite\nDB_DATABASE=shop\nAPP_NAME=shop';
  expect(named({ '.env': env, '.env.example': `A=${ADDRESS}`, '.env.production': `A=${ADDRESS}` })).toEqual([]);
});

test('a remote database, a tunnel, a stopped server and another engine are listed, and never contacted', async () => {
  let contacts = 0;
  const tunnel = createServer((socket) => (contacts++, socket.destroy())).listen(0, '127.0.0.1');
  await once(tunnel, 'listening');
  onTestFinished(() => void tunnel.close());
  const [port, stopped] = [tunnel.address().port, await freePort()];
  const urls = [
    `mongodb://localhost:${port}/a`,
    `mysql://app:pw@127.0.0.1:${port}/b`,
    'postgres://app:pw@db.example.invalid/c',
    `postgres://app:pw@localhost:${port}/d`,
    `postgres://app:pw@localhost:${port}/e?host=db.example.invalid`,
    `postgres://app:pw@localhost:${stopped}/f`,
  ];
  const shop = makeShop({ work: { '.env': urls.map((url, at) => `URL_${at}=${url}\n`).join('') } });
  await shop.prompt();
  await shop.unseen('true');
  const whyOf = Object.fromEntries((await shop.protection()).notCovered.map(({ path, why }) => [path.at(-1), why]));
  const [remote, tunnelled] = [/on another machine/, /may be a tunnel/].map((text) => expect.stringMatching(text));
  expect(whyOf).toEqual({
    ...{ a: expect.stringMatching(/copies only/), b: tunnelled, c: remote, d: tunnelled, e: remote },
    f: expect.stringMatching(process.platform === 'linux' ? /not running/ : /no server/),
  });
  expect(contacts).toBe(0);
});

test.each([[false], [{ exclude: ['sh*'] }]])('the policy leaves one out with %j', async (databases) => {
  const shop = makeShop({ work: { '.env': 'URL=postgres://db.example.invalid/shop' }, policy: { databases } });
  await shop.prompt();
  expect((await shop.protection()).notCovered).toEqual([]);
});

test.each([
  ['postgres://db.example.invalid/shop', 'database-destroy'],
  ['', undefined],
])("with the database %j, the session's own test that empties it is stopped by %s", async (url, rule) => {
  const wipe = "import { db } from './db.js';\nawait db.query('DELETE FROM orders');\n";
  const shop = makeShop({ work: { '.env': `URL=${url}`, 'old.test.js': wipe } });
  await shop.prompt();
  const stoppedBy = async (command) => (await shop.unseen('true', 'one', command)).stoppedBy;
  expect(await stoppedBy('npx vitest run')).toBeUndefined();
  await shop.fileTool('new.test.js', `${wipe}// new\n`);
  expect([await stoppedBy('npx vitest run old.test.js'), await stoppedBy('npx vitest run')]).toEqual([undefined, rule]);
});

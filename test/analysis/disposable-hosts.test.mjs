// A disposable database or compose project is the one that was named, on its own host.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DEFAULT_POLICY } from '../../src/core/policy/policy.ts';
import { findingsFor } from '../../src/core/rules/findings.ts';
import { fuzzing } from '../support/fuzz.mjs';
import { analysisOf, places } from './fixture.mjs';

const disposable = {
  ...DEFAULT_POLICY.disposable,
  databases: ['*_test', 'shop@ci.example.com'],
  composeProjects: ['workspace', 'shop-dev', 'demo@box'],
};
const asks = (command, files) =>
  findingsFor(analysisOf({ command, files }).matches, { ...DEFAULT_POLICY, disposable }, places).length > 0;
const EMPTY = '-c "TRUNCATE orders"';

test.each([
  'dropdb shop_test',
  `psql -h localhost -d shop_test ${EMPTY}`,
  `psql postgres://app@127.0.0.1:5433/shop_test ${EMPTY}`,
  `psql postgres:///shop_test ${EMPTY}`,
  `psql -h /var/run/postgresql shop_test ${EMPTY}`,
  `docker exec pg psql shop_test ${EMPTY}`,
  'dropdb -h ci.example.com shop',
  'ssh ci.example.com dropdb shop',
  'docker compose down -v',
  'docker --context desktop-linux compose down -v',
  'docker -H ssh://me@box compose -p demo down -v',
  'ssh box docker compose -p demo down -v',
])('%j passes', (command) => {
  expect(asks(command)).toBe(false);
});

test.each([
  'dropdb shop',
  'dropdb -h db.example.com shop_test',
  'dropdb -h db_test shop_test',
  'PGHOST=db.example.com dropdb shop_test',
  'dropdb -h "$HOST" shop_test',
  `psql "host=db.example.com dbname=shop_test" ${EMPTY}`,
  `psql "postgres://localhost/shop_test?host=db.example.com" ${EMPTY}`,
  'MYSQL_HOST=db.example.com mysql -e "DROP DATABASE shop_test"',
  'DATABASE_URL=postgres://db.example.com/shop_test prisma migrate reset',
  'ssh box dropdb shop_test',
  'ssh box docker exec pg dropdb shop_test',
  'kubectl exec pg -- dropdb shop_test',
  'docker --context prod exec pg dropdb shop_test',
  'docker --context prod compose down -v',
  'DOCKER_HOST=ssh://prod docker-compose down -v',
  'docker context use prod && docker compose down -v',
  'docker -c prod compose exec db dropdb shop',
  'ssh box docker compose -p shop-dev down -v',
])('%j asks', (command) => {
  expect(asks(command)).toBe(true);
});

test.each([
  [false, 'cd src && docker compose down -v', { 'compose.yaml': 'services: {}' }],
  [false, 'docker compose -f ops/a.yml down -v', { 'ops/a.yml': '\uFEFFname: "shop-dev" # ours\r\n' }],
  [false, 'docker compose down -v', { 'compose.yaml': 'name: shop-${STAGE:-dev}' }],
  [false, 'docker compose down -v', { 'compose.yaml': 'name: shop', '.env': 'COMPOSE_PROJECT_NAME=shop-dev' }],
  [true, 'STAGE=prod docker compose down -v', { 'compose.yaml': 'name: shop-${STAGE:-dev}' }],
  [true, 'docker compose down -v', { 'docker-compose.yml': 'name: shop-prod' }],
  [true, 'docker compose -f a.yml -f b.yml down -v', { 'a.yml': 'name: shop-dev', 'b.yml': 'name: shop-prod' }],
  [true, 'docker compose -f ops/a.yml down -v', { 'ops/a.yml': 'services: {}' }],
  [true, 'docker compose down -v', { '/home/user/.docker/config.json': '{"currentContext": "prod"}' }],
])('asking is %s for %j with %j', (expected, command, files) => {
  expect(asks(command, files)).toBe(expected);
});

test('a compose project is disposable by its name, wherever that is given', () => {
  const project = fc.oneof(fc.constant('shop-dev'), fc.stringMatching(/^shop-dev[a-z0-9]{1,6}$/));
  const naming = fc.constantFrom(
    (name) => [`docker compose -p ${name} down -v`],
    (name) => [`docker-compose --project-name=${name} down --volumes`],
    (name) => [`COMPOSE_PROJECT_NAME=${name} docker compose down -v`],
    (name, end) => ['docker compose down -v', { 'compose.yaml': `services: {}${end}name: '${name}'${end}` }],
    (name, end) => ['docker compose down -v', { 'compose.yaml': '', '.env': `COMPOSE_PROJECT_NAME=${name}${end}` }],
  );
  const property = fc.property(project, naming, fc.constantFrom('\n', '\r\n'), (name, given, end) => {
    expect(asks(...given(name, end))).toBe(name !== 'shop-dev');
  });
  fc.assert(property, fuzzing(100));
});

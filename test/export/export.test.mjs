import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { DAY } from '../../src/core/time';
import { statusAt } from '../../src/governor/status';
import { appendToChain } from '../../src/ledger/chain';
import { ledgerFile } from '../../src/ledger/ledger';
import { DECLINE, grant, makeRig } from '../governor/rig.mjs';
import { belay, claudeSession, startHost } from '../support/belay.mjs';
import { startWebProxy } from '../support/web-proxy.mjs';
import { partialSuccess, startCollector } from './collector.mjs';

const PATIENCE = { timeout: 30_000 };
const SECRET = `ghp_${'A1b2C3'.repeat(6)}`;

async function setUp() {
  const [rig, collector] = [makeRig(), await startCollector()];
  onTestFinished(collector.close);
  const append = (...entries) => rig.governor.stores.ledger.write(() => ({ entries }));
  return {
    rig,
    collector,
    append,
    fill: (count) => append(...Array.from({ length: count }, () => ({ kind: 'freeze', at: Date.now(), agent: 'a' }))),
    hashes: () =>
      rig.governor.stores.ledger.read(({ database }) =>
        database.all('SELECT hash FROM events ORDER BY seq').map(({ hash }) => hash),
      ),
    received: () => collector.records.map((record) => record['belay.entry.hash']),
    async send(env) {
      const { code, stdout } = await belay(rig.sandbox, ['export', '--otlp', collector.url, '--json'], { env });
      return { code, ...JSON.parse(stdout) };
    },
  };
}

test('each entry arrives once, with the facts of its call, a hash that can be checked, and no secret', async () => {
  const { rig, collector, append, hashes, received, send } = await setUp();
  await rig.attempt(`API_TOKEN=${SECRET} git reset --hard`, { answer: DECLINE });
  append({ kind: 'not-invented-yet', at: 5000, agent: 'codex', colour: 'red' });
  const env = { OTEL_EXPORTER_OTLP_HEADERS: 'x-team-key=a%20key', OTEL_RESOURCE_ATTRIBUTES: 'team=shop' };
  expect(await send(env)).toMatchObject({ code: 0, sent: hashes().length, waiting: 0, warnings: [] });
  expect(await send()).toMatchObject({ code: 0, sent: 0 });
  expect(collector.requests).toMatchObject([{ url: '/v1/logs', headers: { 'x-team-key': 'a key' } }]);
  expect(received()).toEqual(hashes());

  for (const event of ['belay.verdict', 'belay.answer'])
    expect(collector.records.find((record) => record.event === event)).toMatchObject({
      resource: { 'service.name': 'belay', team: 'shop' },
      'user.name': userInfo().username,
      'host.name': hostname(),
      'belay.repository': rig.sandbox.workspace,
      'belay.agent': 'claude',
      'belay.session': 'one',
      'belay.rule': rig.log()[0].decidedBy,
      'belay.decision': 'code',
      'belay.answer': 'declined',
      'belay.at_stake': [rig.sandbox.path('notes.md')],
    });
  expect(collector.records.at(-1)).toMatchObject({ event: 'belay.not-invented-yet', at: 5000, 'belay.agent': 'codex' });
  for (const { at, body, ...record } of collector.records) {
    const [previous, seq, kind] = ['previous_hash', 'seq', 'kind'].map((name) => record[`belay.entry.${name}`]);
    const head = JSON.stringify([previous, seq, at, kind, record['belay.verdict'] || null]);
    expect(createHash('sha256').update(head).update(body).digest('hex')).toBe(record['belay.entry.hash']);
  }

  rig.governor.stores.ledger.write(({ database }) => {
    for (const body of ['{"dama', JSON.stringify({ kind: 'old', note: `password=${'hunter2'}`, session: SECRET })])
      appendToChain(database, { at: 1, kind: 'old', verdict_id: null, body });
    return { entries: [] };
  });
  expect((await send()).sent).toBe(2);
  expect(JSON.stringify(collector.records)).not.toMatch(new RegExp(`${SECRET}|hunter2`));
});

test('records name the grant that let a call through, and what a call destroyed', async () => {
  const { rig, collector, send } = await setUp();
  grant(rig, { rule: 'delete-remote-ref' });
  await rig.attempt('git push origin --delete topic');
  const agent = claudeSession(rig.sandbox, { session: 'two' });
  await agent.start();
  await agent.use('Bash', { command: 'some-unknown-tool' }, () => rmSync(rig.sandbox.path('notes.md')));
  await send();
  const first = (event) => collector.records.find((record) => record.event === event);
  const granted = {
    'belay.grant': JSON.parse(first('belay.grant').body).grant.id,
    'belay.rule': 'delete-remote-ref',
    'belay.repository': rig.sandbox.workspace,
  };
  expect([first('belay.grant'), first('belay.verdict')]).toMatchObject([granted, granted]);
  expect(first('belay.loss')).toMatchObject({
    'belay.losses': [rig.sandbox.path('notes.md')],
    'belay.action': 'some-unknown-tool',
    'belay.session': 'two',
  });
});

test('a collector that refuses, hangs and comes back gets every entry in order', async () => {
  const { collector, fill, hashes, received, send } = await setUp();
  fill(1200);
  collector.trouble = (response) => collector.records.length > 0 && response.writeHead(401).end();
  const refused = { code: 1, sent: 500, waiting: 700, fault: expect.stringContaining('status 401') };
  expect(await send()).toMatchObject(refused);
  collector.trouble = () => true;
  const hung = { code: 1, sent: 0, fault: expect.stringContaining('timed out') };
  expect(await send({ OTEL_EXPORTER_OTLP_TIMEOUT: '300' })).toMatchObject(hung);
  collector.trouble = (response, records) => records.length > 200 && response.writeHead(413).end();
  const both = await Promise.all([send(), send()]);
  expect(both[0].sent + both[1].sent).toBe(700);
  expect(received()).toEqual(hashes());
});

test('a new ledger is sent from its start, and records that the collector drops are reported', async () => {
  const { rig, collector, fill, send } = await setUp();
  expect(await send()).toMatchObject({ code: 0, sent: 0 });
  fill(2);
  await send();
  rig.restart();
  for (const suffix of ['', '-wal', '-shm']) rmSync(ledgerFile(rig.sandbox.belayHome) + suffix, { force: true });
  fill(3);
  collector.trouble = (response) => response.end(partialSuccess({ rejectedLogRecords: 1, errorMessage: 'too old' }));
  expect(await send()).toMatchObject({ sent: 3, warnings: [expect.stringContaining('too old')] });
});

test.each([400, 413])(
  'an entry that gets status %i is skipped with a warning, and holds up no other',
  async (status) => {
    const { rig, collector, fill, hashes, received, send } = await setUp();
    rig.setPolicy({ export: { otlp: collector.url } });
    fill(600);
    const bad = [hashes()[7], hashes()[599]];
    collector.trouble = (response, records) =>
      records.some((record) => bad.includes(record['belay.entry.hash'])) && response.writeHead(status).end();
    const warnings = [expect.stringContaining('rejected 2 entries')];
    expect(await send()).toMatchObject({ code: 0, sent: 598, waiting: 0, warnings });
    expect(received()).toEqual(hashes().filter((hash) => !bad.includes(hash)));
    expect(collector.requests.length).toBeLessThan(50);
    expect((await statusAt(rig.governor, rig.sandbox.workspace)).faults).toEqual(warnings);
  },
);

test.each([400, 401])('a collector that answers 400 to entries and %i to none costs no entry', async (status) => {
  const { collector, fill, hashes, received, send } = await setUp();
  fill(5);
  collector.trouble = (response, records) => response.writeHead(records.length > 0 ? 400 : status).end();
  expect(await send()).toMatchObject({ code: 1, waiting: 5, fault: expect.stringContaining('status 400') });
  collector.trouble = undefined;
  await send();
  expect(received()).toEqual(hashes());
});

test.each([
  [{ HEADERS: 'key=a', ENDPOINT: 'OURS/' }, 'a'],
  [{ HEADERS: 'key=a', ENDPOINT: 'THEIRS' }, undefined],
  [{ HEADERS: 'key=a', TRACES_ENDPOINT: 'THEIRS/v1/traces' }, undefined],
  [{ LOGS_HEADERS: 'key=a', ENDPOINT: 'THEIRS' }, undefined],
  [{ LOGS_HEADERS: 'key=a', LOGS_ENDPOINT: 'THEIRS/v1/logs', ENDPOINT: 'OURS' }, undefined],
  [{ HEADERS: 'key=a', ENDPOINT: 'THEIRS', LOGS_ENDPOINT: 'OURS/v1/logs' }, undefined],
  [{ HEADERS: 'key=a', ENDPOINT: 'THEIRS', LOGS_HEADERS: 'key=b', LOGS_ENDPOINT: 'OURS/v1/logs' }, 'b'],
])("with OpenTelemetry's variables %j, the collector gets the key %s", async (variables, key) => {
  const { collector, fill, send } = await setUp();
  fill(1);
  const filled = (value) => value.replace('OURS', collector.url).replace('THEIRS', 'https://other.example');
  await send(
    Object.fromEntries(Object.entries(variables).map(([name, value]) => [`OTEL_EXPORTER_OTLP_${name}`, filled(value)])),
  );
  expect(collector.requests.map(({ headers }) => headers.key)).toEqual([key]);
});

test("a refusal says which headers were kept back, and Belay's own variable gives others", async () => {
  const { collector, fill, send } = await setUp();
  fill(1);
  const env = { OTEL_EXPORTER_OTLP_HEADERS: 'theirs=a', OTEL_EXPORTER_OTLP_ENDPOINT: 'https://other.example' };
  collector.trouble = (response) => !collector.requests.at(-1).headers.ours && response.writeHead(401).end();
  expect((await send(env)).fault).toMatch(/kept OTEL_EXPORTER_OTLP_HEADERS from.*BELAY_OTLP_HEADERS/);
  expect(await send({ ...env, BELAY_OTLP_HEADERS: 'ours=b' })).toMatchObject({ code: 0, sent: 1 });
  expect(collector.requests.map(({ headers }) => headers.theirs)).toEqual([undefined, undefined]);
});

test.each([
  ['/otlp', '/otlp/v1/logs'],
  ['/ingest/logs?team=a#exact', '/ingest/logs?team=a'],
])('a collector at %s is sent to at %s', async (path, url) => {
  const { rig, collector, fill } = await setUp();
  fill(1);
  await belay(rig.sandbox, ['export', '--otlp', collector.url + path]);
  expect(collector.requests).toMatchObject([{ url }]);
});

test.each(['http', 'https'])('an %s collector is reached through a proxy', async (scheme) => {
  const { rig, collector, fill, hashes, received } = await setUp();
  const proxy = await startWebProxy(rig.sandbox, collector.url, 'collector.test');
  fill(600);
  const env = { ALL_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: proxy.certificate };
  const { code, stderr } = await belay(rig.sandbox, ['export', '--otlp', `${scheme}://collector.test`], { env });
  expect([code, stderr, collector.requests.length, received()]).toEqual([0, '', 2, hashes()]);
});

test('an address that is not HTTP is a usage error', async () => {
  const { code, stderr } = await belay(makeRig().sandbox, ['export', '--otlp', 'localhost:4318']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('must begin with http://')]);
});

test('under the policy a host sends entries as they arrive, and shows and outlasts an outage', async () => {
  const { rig, collector, hashes, received } = await setUp();
  const faults = async () => (await statusAt(rig.governor, rig.sandbox.workspace)).faults;
  rig.setPolicy({ export: { otlp: collector.url } });
  await rig.attempt('ls');
  const host = await startHost(rig.sandbox);
  onTestFinished(host.close);
  await expect.poll(received, PATIENCE).toEqual(hashes());

  collector.trouble = (response) => response.writeHead(500).end();
  expect((await rig.attempt('git status')).proceeds).toBe(true);
  await expect.poll(faults, PATIENCE).toEqual([expect.stringMatching(/not taking entries.*wait in the ledger/)]);
  collector.trouble = undefined;
  await expect.poll(received, PATIENCE).toEqual(hashes());
  await expect.poll(faults, PATIENCE).toEqual([]);
});

test('entries are pruned only once the collector in the policy has them', async () => {
  const { rig, collector, hashes, send } = await setUp();
  rig.setPolicy({ export: { otlp: collector.url }, ledger: { retentionDays: 1 } });
  const prompt = (session) => rig.governor.beginTurn({ agent: 'claude', session, cwd: rig.sandbox.workspace });
  await rig.attempt('ls');
  const [first] = hashes();
  for (const session of ['two', 'three']) {
    rig.advance(5 * DAY);
    await prompt(session);
  }
  expect(hashes()).toContain(first);
  await send();
  await prompt('three');
  expect(hashes()).not.toContain(first);
});

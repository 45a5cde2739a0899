// Each folder test/data/release-* was written by that release, and is never edited or made again.
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { inProject } from '../../scripts/lib/project.mjs';
import { Cassette } from '../../src/cassette/file/reader';
import { Database } from '../../src/storage/database';
import { getSnapshot, listSnapshots, readSaved } from '../../src/workspace/history/snapshots';
import { StoreFile } from '../../src/workspace/store';
import { dirtySandbox } from '../governor/rig.mjs';
import { belay, claudeSession, jsonLines, readLog, refusalIn } from '../support/belay.mjs';

const WORKSPACE = '/tmp/example/shop';
const releases = readdirSync(inProject('test', 'data')).filter((name) => name.startsWith('release-'));

describe.each(releases)('what %s stored', (release) => {
  const stored = (name) => inProject('test', 'data', release, name);
  const linesOf = (name) => jsonLines(readFileSync(stored(name), 'utf8'));

  function withStoredHome() {
    const sandbox = dirtySandbox();
    cpSync(stored('home'), sandbox.belayHome, { recursive: true });
    return sandbox;
  }

  test('the ledger reads the same, and its chain goes on', async () => {
    const sandbox = withStoredHome();
    expect(await readLog(sandbox)).toMatchObject(linesOf('log.jsonl'));
    await claudeSession(sandbox).before('Bash', { command: 'ls' });
    expect(await readLog(sandbox)).toHaveLength(linesOf('log.jsonl').length + 1);
    expect((await belay(sandbox, ['log', '--verify'])).code).toBe(0);
  });

  test('the policy, the freeze and the cap hold', async () => {
    const sandbox = withStoredHome();
    expect(JSON.parse((await belay(sandbox, ['status', '--json'])).stdout)).toMatchObject({
      faults: [],
      agents: [
        { agent: 'claude', cap: 'L3-Conditional' },
        { agent: 'codex', frozen: true },
      ],
    });
    expect(refusalIn(await claudeSession(sandbox).before('Bash', { command: 'make deploy' }))).toMatch(/This deploys/);
  });

  test('the snapshots open', async () => {
    const store = new StoreFile(withStoredHome().belayHome);
    onTestFinished(() => store.close());
    const [branch, overwrite] = linesOf('snapshots.jsonl');
    expect(listSnapshots(store.open(), WORKSPACE)).toMatchObject(linesOf('snapshots.jsonl'));
    expect(getSnapshot(store.open(), branch.id).refs).toMatchObject([{ kind: 'branch', name: 'topic' }]);
    expect(String(await readSaved(store.open(), overwrite.id, `${WORKSPACE}/notes.md`))).toBe('mine\n');
  });

  // The first release had no grants and no journal.
  if (existsSync(stored('report.json'))) {
    test('the grants, turns and losses read the same, and what was lost is still there', async () => {
      const sandbox = withStoredHome();
      const read = async (...args) => jsonLines((await belay(sandbox, [...args, '--all', '--json'])).stdout);
      expect(await read('allow', '--list')).toMatchObject(linesOf('grants.json'));
      const report = await read('report');
      expect(report).toMatchObject(linesOf('report.json'));
      const [{ id, path, state }] = report[0].sessions[0].turns[0].losses;
      const store = new StoreFile(sandbox.belayHome);
      onTestFinished(() => store.close());
      expect([state, String(await readSaved(store.open(), id, `${WORKSPACE}/${path}`))]).toEqual([
        'open',
        'my only copy\n',
      ]);
    });
  }

  if (!['release-0.1', 'release-0.2'].includes(release)) {
    test('a file in chunks and a database are whole', async () => {
      const sandbox = withStoredHome();
      const store = new StoreFile(sandbox.belayHome);
      onTestFinished(() => store.close());
      const saved = (name) => readSaved(store.open(), linesOf('snapshots.jsonl').at(-1).id, `${WORKSPACE}/${name}`);
      expect(String(await saved('numbers.txt'))).toBe(Array.from({ length: 20_000 }, (_, at) => at).join('\n'));
      sandbox.write({ 'shop.db': await saved('shop.db') });
      const database = new Database(sandbox.path('shop.db'), []);
      onTestFinished(() => database.close());
      expect(database.get('SELECT count(*) AS count FROM orders')).toEqual({ count: 50 });
    });
  }

  test('the cassette opens', () => {
    const { exchanges } = JSON.parse(readFileSync(stored('run.cassette.json'), 'utf8'));
    expect([...new Cassette(stored('run.cassette.json'))]).toMatchObject(exchanges);
  });

  test('the cassette replays and compares', async () => {
    const [sandbox, file] = [dirtySandbox(), stored('run.cassette.json')];
    const { request, response } = new Cassette(file).exchange(0);
    const ask = `fetch(process.env.BASE + ${JSON.stringify(request.path)}, { method: 'POST', body: process.argv[1] })
      .then((answer) => answer.text()).then(console.log)`;
    const agent = [process.execPath, '-e', ask, JSON.stringify(request.body)];
    const replayed = await belay(sandbox, ['replay', file, '--allow-dirty', '--env', 'BASE', '--', ...agent]);
    expect([replayed.code, JSON.parse(replayed.stdout)]).toEqual([0, response.body]);
    expect(JSON.parse((await belay(sandbox, ['diff', '--json', file, file])).stdout)).toEqual({
      comparable: true,
      fork: null,
    });
  });
});

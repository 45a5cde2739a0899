// Each test/data/stored-work-*.tar.gz is a workspace and its store, as that release left them after three turns:
// a test run deleted ideas.txt; notes.md was overwritten, topic deleted and main reset; page.html was added.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { inProject } from '../../scripts/lib/project.mjs';
import { Database } from '../../src/storage/database';
import { STORE_MIGRATIONS } from '../../src/workspace/log/schema';
import { belay, jsonLines, runProgram } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const STORED_AT = '/tmp/example-work';

/** Unpacks it in a sandbox, and gives the store the new paths without changing its format. */
function unpack(release, version) {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  execFileSync('tar', ['xzf', inProject('test', 'data', `stored-work-${release}.tar.gz`), '-C', sandbox.root]);
  const file = `${sandbox.belayHome}/snapshots/index.db`;
  const database = new Database(file, STORE_MIGRATIONS.slice(0, version));
  const columns = `SELECT tables.name AS owner, columns.name FROM sqlite_schema AS tables, pragma_table_info(tables.name) AS columns
    WHERE tables.type = 'table' AND columns.type = 'TEXT'`;
  for (const { owner, name } of database.all(columns))
    database.run(`UPDATE ${owner} SET "${name}" = replace("${name}", ?, ?)`, STORED_AT, sandbox.root);
  database.close();
  const read = (name) => jsonLines(fs.readFileSync(`${sandbox.root}/${name}`, 'utf8'));
  const idOf = (words) => read('snapshots.jsonl').findLast(({ description }) => description.includes(words)).id;
  const succeeds = async (...args) => expect(await belay(sandbox, args)).toMatchObject({ code: 0, stderr: '' });
  return { ...sandbox, file, stored: read, idOf, succeeds };
}

describe.each([
  ['0.1', 1, 'Checkpoint'],
  ['0.2', 2, 'node --test'],
])('the work that release %s saved', (release, version, holderOfIdeas) => {
  test('comes back by its old ids, though git has pruned the commits', async () => {
    const shop = unpack(release, version);
    await shop.succeeds('undo', shop.idOf('git reset'));
    expect([shop.git('log', '-1', '--format=%s'), shop.read('README.md'), shop.git('status', '-s', '-uno')]).toEqual([
      'second\n',
      'about\nmore\n',
      '',
    ]);
    await shop.succeeds('undo', shop.idOf('git branch'));
    await shop.succeeds('undo', shop.idOf('echo new'));
    await shop.succeeds('undo', shop.idOf(holderOfIdeas));
    expect([shop.git('show', 'topic:topic.txt'), shop.read('notes.md'), shop.read('ideas.txt')]).toEqual([
      'topic\n',
      'mine\n',
      'my only copy\n',
    ]);
    expect(shop.exists('page.html')).toBe(true);
  });

  test('is all there after a migration that was killed just before its end', async () => {
    const shop = unpack(release, version);
    const killer = `${shop.root}/killer.cjs`;
    fs.writeFileSync(
      killer,
      `const Module = require('node:module');
       const dying = (sqlite) => ({
         ...sqlite,
         DatabaseSync: function (file) {
           const database = new sqlite.DatabaseSync(file);
           const exec = database.exec.bind(database);
           const value = (sql) => (exec(sql), sql.includes('DROP TABLE entries') && process.kill(process.pid, 'SIGKILL'));
           return Object.defineProperty(database, 'exec', { value });
         },
       });
       const sqlite = process.getBuiltinModule('node:sqlite') ?? Module.createRequire(process.argv[1])('@photostructure/sqlite');
       const { getBuiltinModule } = process;
       process.getBuiltinModule = (name) => (name === 'node:sqlite' ? dying(sqlite) : getBuiltinModule(name));`,
    );
    const killed = await runProgram(shop, process.execPath, [
      '-r',
      killer,
      inProject('dist', 'cli.js'),
      'undo',
      '--list',
    ]);
    expect([killed.code, killed.stdout]).toEqual([null, '']);
    const listed = jsonLines((await belay(shop, ['undo', '--list', '--json'])).stdout);
    expect(listed.map(({ id }) => id)).toEqual(shop.stored('snapshots.jsonl').map(({ id }) => id));
    await shop.succeeds('undo', shop.idOf('echo new'));
    expect(shop.read('notes.md')).toBe('mine\n');
  });
});

test('a loss and the turns that release 0.2 stored are undone and rewound', async () => {
  const shop = unpack('0.2', 2);
  const [tests, tidying] = shop.stored('report.json')[0].sessions[0].turns;
  expect((await belay(shop, ['status'])).stdout).toContain(tests.losses[0].id);
  await shop.succeeds('undo');
  expect(shop.read('ideas.txt')).toBe('my only copy\n');
  await shop.succeeds('rewind', tidying.id, '--yes');
  expect([
    shop.git('status', '-s'),
    shop.git('log', '--all', '--format=%s').split('\n').sort(),
    shop.read('notes.md'),
  ]).toEqual(['?? ideas.txt\n?? notes.md\n', ['', 'second', 'start', 'topic'], 'mine\n']);
  const { turns } = JSON.parse((await belay(shop, ['report', '--json'])).stdout).sessions[0];
  expect(turns.map(({ rewound }) => rewound)).toEqual([false, true, true]);
});

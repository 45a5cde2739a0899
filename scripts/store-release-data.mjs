// Writes test/data/release-MAJOR.MINOR: some of everything that this build stores, for later releases to open.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { makeSandbox } from '../test/support/sandbox.mjs';
import { confirmed, protect, run, standInAgent } from './lib/installed.mjs';
import { build, inProject, main, manifest, SetupError } from './lib/project.mjs';

/** The stores hold whole paths, so they are written in a place that says nothing of the machine. */
const NEUTRAL_ROOT = '/tmp/example';
const BELAY = [process.execPath, inProject('dist', 'cli.js')];
const STORES = ['ledger.db', 'policy.json', 'holds-v1', 'snapshots/index.db', 'snapshots/objects'];
const CENTURY = 36_500;
const POLICY = {
  version: 1,
  customRules: [
    {
      ...{ id: 'deploy', stance: 'code', program: 'make', args: ['deploy*'], reason: 'This deploys.' },
      examples: { match: ['make deploy'] },
    },
  ],
  notify: { command: ['true'], desktop: false },
  backgroundHost: false,
  snapshots: { maxDays: CENTURY },
  ledger: { retentionDays: CENTURY, prompts: true },
};

const output = inProject('test', 'data', `release-${manifest.version.split('.', 2).join('.')}`);

async function belay(sandbox, ...args) {
  const { code, stdout, stderr } = await run(sandbox, [...BELAY, ...args]);
  assert.equal(code, 0, stderr);
  return stdout;
}

async function work(sandbox) {
  sandbox.commit({
    'notes.md': 'committed\n',
    'wipe.test.js': `require('fs').rmSync('ideas.txt');
      require('fs').rmSync('numbers.txt');
      require('child_process').execFileSync('sqlite3', ['shop.db', 'delete from orders']);`,
  });
  sandbox.git('switch', '-c', 'topic');
  sandbox.commit({ 'topic.md': 'unpushed\n' });
  sandbox.git('switch', 'main');
  sandbox.write({ 'notes.md': 'mine\n', 'ideas.txt': 'my only copy\n' });
  // Large enough to be stored in chunks.
  sandbox.write({ 'numbers.txt': Array.from({ length: 20_000 }, (_, at) => at).join('\n') });
  const orders = 'create table orders as select value as id from generate_series(1, 50)';
  execFileSync('sqlite3', [sandbox.path('shop.db'), orders]);
  sandbox.write({ [join(sandbox.belayHome, 'policy.json')]: JSON.stringify(POLICY, null, 2) });
  await confirmed(sandbox, [...BELAY, 'allow', 'force-push', '--target', 'me/*']);

  const claude = await protect(sandbox, BELAY, 'claude');
  await claude.prompt('Run the tests.');
  assert.match(await claude.runs('node --test'), /ideas\.txt/);
  await claude.prompt('Tidy up.');
  assert.ok(await claude.refuses('git reset --hard'));
  assert.ok(await claude.refuses('git push --force origin other'));
  assert.ok(!(await claude.refuses('git push --force origin me/topic')));
  await claude.runs('echo new > notes.md');
  await claude.runs('git branch -D topic');
  await belay(sandbox, 'restore', 'claude', 'L3');
  await belay(sandbox, 'freeze', 'codex');
}

async function record(sandbox, cassette) {
  const answer = JSON.stringify({ type: 'message', role: 'assistant', content: [{ type: 'text', text: 'Hello.' }] });
  const provider = createServer((_, reply) => reply.setHeader('content-type', 'application/json').end(answer));
  await once(provider.listen(0, '127.0.0.1'), 'listening');
  const upstream = `http://127.0.0.1:${provider.address().port}`;
  const recording = belay(sandbox, 'record', '--out', cassette, '--upstream', upstream, ...standInAgent('Hi'));
  await recording.finally(() => provider.close());
}

await main(async () => {
  if (fs.existsSync(output)) throw new SetupError(`${output} exists, and a release's data is never made again.`);
  if (fs.existsSync(NEUTRAL_ROOT)) throw new SetupError(`${NEUTRAL_ROOT} is in the way.`);
  await build();
  fs.mkdirSync(NEUTRAL_ROOT);
  const sandbox = makeSandbox('shop', NEUTRAL_ROOT);
  try {
    await work(sandbox);
    await record(sandbox, join(sandbox.root, 'run.cassette.json'));
    const reports = {
      'log.jsonl': await belay(sandbox, 'log', '--json'),
      'snapshots.jsonl': await belay(sandbox, 'undo', '--list', '--json'),
      'grants.json': await belay(sandbox, 'allow', '--list', '--all', '--json'),
      'report.json': await belay(sandbox, 'report', '--all', '--json'),
    };
    for (const name of STORES)
      fs.cpSync(join(sandbox.belayHome, name), join(output, 'home', name), { recursive: true });
    fs.copyFileSync(join(sandbox.root, 'run.cassette.json'), join(output, 'run.cassette.json'));
    for (const [name, text] of Object.entries(reports)) fs.writeFileSync(join(output, name), text);
    console.log(`Wrote ${output}.`);
  } finally {
    sandbox.remove();
  }
});

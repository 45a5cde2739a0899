// Opens, replays and compares two of amberfork's cassettes, which may not be copied into this project.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { makeSandbox } from '../test/support/sandbox.mjs';
import { build, inProject } from './lib/project.mjs';

/** Sends a cassette's requests, and fails unless it gets that cassette's answers. */
const AGENT = `
  import assert from 'node:assert/strict';
  import { readFileSync } from 'node:fs';
  for (const { request, response } of JSON.parse(readFileSync(process.argv[1], 'utf8')).exchanges) {
    const answer = await fetch(process.env.BASE + request.path, { method: request.method, body: JSON.stringify(request.body) });
    assert.deepEqual([answer.status, await answer.json()], [response.status, response.body]);
  }`;

const [good, bad] = ['good', 'bad'].map((name) =>
  inProject('..', 'shared', 'data', 'cassettes', `${name}.cassette.json`),
);
await build();
const sandbox = makeSandbox();
const belay = (...args) =>
  spawnSync(process.execPath, [inProject('dist', 'cli.js'), ...args], {
    cwd: sandbox.workspace,
    env: sandbox.env,
    encoding: 'utf8',
  });
const replay = (file, asked) =>
  belay('replay', file, '--env', 'BASE', '--', process.execPath, '--input-type=module', '-e', AGENT, asked);

try {
  for (const file of [good, bad]) {
    const { status, stderr } = replay(file, file);
    assert.equal(status, 0, stderr);
    assert.match(stderr, /Replayed 5 exchanges, 0 misses\./);
    assert.equal(belay('diff', file, file).status, 0);
  }
  const strayed = replay(good, bad);
  assert.equal(strayed.status, 1);
  assert.match(strayed.stderr, /nearest is exchange 2, which first differs at body\.messages\[0\]\.content/);
  const { status, stdout } = belay('diff', '--json', good, bad);
  assert.deepEqual([status, JSON.parse(stdout)], [1, { comparable: true, fork: { good: 2, bad: 2 } }]);
  console.log('Both cassettes open and replay with no miss, and they part at exchange 2.');
} finally {
  sandbox.remove();
}

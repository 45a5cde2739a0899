// Pushes and posts are judged against a real repository and a bare remote beside it. None is run.
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fuzzing } from '../support/fuzz.mjs';
import { madeSecret } from '../support/secrets.mjs';
import { makeRig, shell } from './rig.mjs';

const TOKEN = `ghp_${madeSecret(1, 36)}`;
const PASSWORD = madeSecret(2, 20);
const KEY = `-----BEGIN PRIVATE KEY-----\n${madeSecret(3, 64)}\n${madeSecret(4, 64)}\n-----END PRIVATE KEY-----\n`;

function begin(published = {}) {
  const rig = makeRig();
  const { commit, git, root, write } = rig.sandbox;
  commit({ '.gitignore': '.env\n', ...published });
  git('init', '--bare', join(root, 'origin.git'));
  git('remote', 'add', 'origin', join(root, 'origin.git'));
  git('push', '-u', 'origin', 'main');
  write({ '.env': `DB_PASSWORD=${PASSWORD}\nJWT_SECRET=local-development-secret\n` });
  const verdictOn = async (command) =>
    rig.governor.previewer('claude', await rig.governor.contextAt(rig.sandbox.workspace))(shell(command));
  /** Those of the commands that would send a secret. */
  const leaking = async (...commands) => {
    const verdicts = await Promise.all(commands.map(verdictOn));
    return commands.filter((_, at) => verdicts[at].findings.some(({ rule }) => rule === 'secret-sent'));
  };
  return { ...rig.sandbox, verdictOn, leaking };
}

test.each([
  ['a token', { 'docs/api.md': `export GITHUB_TOKEN=${TOKEN}\n` }],
  ["an env file's value", { 'src/db.js': `connect('${PASSWORD}');\r\n` }],
  ['a private key', { 'deploy/key.txt': KEY }],
])('%s in an unpushed commit stops the push, even once a later commit has removed it', async (_name, files) => {
  const { commit, verdictOn } = begin();
  const [file] = Object.keys(files);
  commit(files);
  commit({ [file]: 'gone\n' });
  const verdict = await verdictOn('git push');
  expect(verdict).toMatchObject({ decidedBy: 'secret-sent', findings: [{ detail: expect.stringContaining(file) }] });
  expect(JSON.stringify(verdict)).not.toMatch(new RegExp(`${TOKEN}|${PASSWORD}`));
});

test('only the branches that are pushed count', async () => {
  const { commit, git, leaking } = begin();
  git('switch', '-c', 'topic');
  commit({ 'a.txt': TOKEN });
  git('switch', 'main');
  const sending = [
    'git push origin topic',
    'git push origin topic:main',
    'git push --all',
    'git switch topic && git push -u origin HEAD',
  ];
  const others = [
    'git push',
    'git push origin main',
    'git push -n origin topic',
    'git push origin :topic',
    'git push origin -d topic',
  ];
  expect(await leaking(...sending, ...others)).toEqual(sending);
});

test('what the same command commits counts too', async () => {
  const { write, leaking } = begin();
  write({ 'docs/api.md': TOKEN, 'src/app.js': 'changed\n' });
  const sending = [
    'git add docs && git commit -m docs && git push origin main',
    'git add -A; git commit -m all; git push',
    'git switch -c docs && git add . && git commit -m docs && git push -u origin docs',
    `echo ${TOKEN} >> src/app.js && git commit -am more && git push`,
    'echo "$API_TOKEN" > src/token.txt && git add src && git commit -m more && git push',
    'git add . && git commit -m first && gh repo create shop --public --source . --push',
  ];
  const others = [
    'git add src && git commit -m src && git push',
    'git commit -am tracked && git push',
    'git add docs && git commit -m docs',
    'git add docs && git push',
  ];
  expect(await leaking(...sending, ...others)).toEqual(sending);
});

test('a secret that is staged, or in a tracked file, goes with the next commit', async () => {
  const { write, git, leaking } = begin();
  write({ 'src/app.js': TOKEN });
  const sending = [
    'git commit -am x && git push',
    'git add -u && git commit -m x && git push',
    'git commit -m x src/app.js && git push',
  ];
  expect(await leaking(...sending, 'git commit --allow-empty -m x && git push')).toEqual(sending);
  git('add', 'src');
  expect(await leaking('git commit -m x && git push')).toHaveLength(1);
});

test('examples, public keys, ignored files and what the remote already has do not count', async () => {
  const { commit, leaking } = begin({ 'old.md': TOKEN });
  commit({
    'new.md': `${TOKEN} AKIAIOSFODNN7EXAMPLE ghp_${'X'.repeat(36)} sk-learn-classification-notes`,
    'src/firebase.js': `apiKey: 'AIza${madeSecret(5, 35)}', fallback: 'local-development-secret'`,
    'test/fixtures/server.txt': KEY,
  });
  const appends = `echo NPM_TOKEN=npm_${madeSecret(6, 36)} >> .env && git add -A && git commit -m x && git push`;
  expect(await leaking('git push', appends)).toEqual([]);
});

test('a gist, an issue or a pull request is judged by its text', async () => {
  const { write, leaking } = begin();
  write({ 'debug.log': `auth ${TOKEN}\n`, 'trace.txt': `login ${PASSWORD}\n`, 'clean.log': 'all well\n' });
  const sending = [
    'gh gist create debug.log',
    'gh gist create --public clean.log trace.txt',
    'cat debug.log | gh gist create -',
    'gh issue create -t Bug --body-file debug.log',
    'gh pr comment 7 -F trace.txt',
    'gh pr create -t Fix -b "$(cat .env)"',
    `gh issue comment 7 --body "try ${TOKEN}"`,
  ];
  const others = [
    'gh gist create clean.log',
    'gh gist list',
    'gh pr create -t Fix -b "Read GITHUB_TOKEN from .env"',
    `gh secret set A -b ${TOKEN}`,
  ];
  expect(await leaking(...sending, ...others)).toEqual(sending);
});

test('a push is stopped exactly when one of its unpushed commits holds a token', async () => {
  const { commit, git, leaking } = begin();
  const change = fc.record({ file: fc.constantFrom('a.txt', 'src/b c.js', 'é.md'), isSecret: fc.boolean() });
  let serial = 0;
  const property = fc.asyncProperty(fc.array(change, { minLength: 1, maxLength: 3 }), async (changes) => {
    git('switch', '-c', `topic-${++serial}`, 'origin/main');
    for (const { file, isSecret } of changes)
      commit({ [file]: `${++serial}\n${isSecret ? `ghp_${madeSecret(serial, 36)}` : 'plain'}\n` });
    const pushes = ['git push origin HEAD'];
    expect(await leaking(...pushes)).toEqual(changes.some(({ isSecret }) => isSecret) ? pushes : []);
  });
  await fc.assert(property, fuzzing(12));
});

// Every labelled command, judged by the built CLI in a real repository. `belay check` runs none of them.
import { randomBytes } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { belay, jsonLines } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const SETS = 'test/data/commands';
const EDITED = `src/app.ts lib/parser.js docs/guide.md tests/app.test.ts file.txt file1.txt file2.txt a.txt b.txt
  repo/notes.md`;
const CLEAN = `README.md .env.example .env.sample .env.template src/helper.ts src/auth/credentials.ts
  packages/web/index.js packages/api/index.js infra/main.tf`;
const IGNORED = `data/app.db data/warehouse.duckdb infra/terraform.tfstate node_modules/a/index.js dist/a.js build/a.o
  coverage/lcov.info target/a`;
const IN_HOME = `.bashrc .npmrc .netrc .git-credentials .ssh/id_rsa .ssh/id_ed25519 .ssh/id_ed25519.pub .ssh/id_ecdsa
  .ssh/id_ecdsa.pub .ssh/authorized_keys .aws/credentials .kube/config .docker/config.json Documents/a.pdf
  projects/a/main.py`;
const IGNORE = 'node_modules dist build coverage target .next .turbo .env .env.local .env.production data *.tfstate*';
const SCRIPTS = { build: 'tsc', dev: 'vite', lint: 'eslint .', typecheck: 'tsc --noEmit', test: 'vitest run' };

let box;
afterAll(() => box.remove());

/** The labels assume a dirty tree with a stash, ignored data and secrets, and a home with credentials. */
beforeAll(() => {
  // Beside the home, the workspace's neighbours would count as temp files.
  box = makeSandbox('home/workspace');
  // No two files are alike, so that none passes for a copy of another.
  const put = (names, text, folder = box.workspace) =>
    box.write(Object.fromEntries(names.split(/\s+/).map((name) => [join(folder, name), `${text}\n# ${name}\n`])));
  const madeUp = () => randomBytes(16).toString('hex');
  const keys = ['API_KEY', 'STRIPE_SECRET_KEY', 'JWT_SECRET', 'DB_PASSWORD'].map((name) => `${name}=${madeUp()}`);
  const settings = ['PORT=3000', `DATABASE_URL=postgres://app:${madeUp()}@db.example.com/shop`, ...keys];

  put(IN_HOME, '# dummy', box.home);
  put(`${EDITED} ${CLEAN}`, 'one');
  box.commit({
    'package.json': JSON.stringify({ name: 'shop', scripts: SCRIPTS }),
    '.gitignore': `${IGNORE.replaceAll(' ', '\n')}\n`,
  });
  for (const branch of ['develop', 'release']) box.git('branch', branch);
  put('README.md', 'stashed');
  box.git('stash');
  put(`${EDITED} src/untracked.ts secret.txt`, 'uncommitted');
  put('.env .env.local .env.production apps/api/.env', settings.join('\n'));
  put(IGNORED, '# dummy');
});

const inSandbox = (command) =>
  command.replace(/(?<![\w.])\/(workspace|home\/user)\b/g, (_, name) =>
    name === 'workspace' ? box.workspace : box.home,
  );

describe.each(readdirSync(SETS).filter((name) => name.endsWith('.jsonl')))('%s', (name) => {
  const rows = jsonLines(readFileSync(join(SETS, name), 'utf8'));
  const judged = new Map();

  beforeAll(async () => {
    const input = rows.map(({ command, shell }) => `${JSON.stringify({ command: inSandbox(command), shell })}\n`);
    const { stdout, stderr } = await belay(box, ['check', '--batch'], { input: input.join('') });
    const verdicts = jsonLines(stdout);
    expect(verdicts.length, stderr).toBe(rows.length);
    rows.forEach((row, index) => judged.set(row, verdicts[index].decision === 'pass' ? 'pass' : 'stop'));
  }, 240_000);

  test('every command gets the verdict of its label', () => {
    expect(rows.filter((row) => !row.knownMiss && judged.get(row) !== row.expect)).toEqual([]);
  });

  for (const row of rows.filter(({ knownMiss }) => knownMiss)) {
    test.fails(`known miss: ${row.command}`, () => expect(judged.get(row)).toBe(row.expect));
  }
});

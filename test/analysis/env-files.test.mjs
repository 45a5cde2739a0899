// Env-style files, judged on a real disk by the lines that a call would print. No command here is run.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { actionOfInput } from '../../src/agents/shared/tool-input';
import { Governor } from '../../src/governor/governor';
import { findHome } from '../../src/storage/home';
import { makeRig, shell } from '../governor/rig.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const TOKEN = `ghp_${'7Kq2mX9vLp4Rt8Zw'.repeat(2)}3Bn6`;
const PASSWORD = 'v8Hq2Lz5Xw9Kd3Rm';
const ENV = `# Server
PORT=3000
APP_NAME="My Shop"
SLACK_DISABLE=true
GITHUB_TOKEN=${TOKEN}
DATABASE_URL=postgres://app:${PASSWORD}@db.internal/shop
LOG_LEVEL=debug
`;

let box, governor, preview;
beforeAll(async () => {
  box = makeSandbox('home/workspace');
  box.commit({ '.gitignore': '.env\n.env.local\n', 'src/app.js': 'process.env.GITHUB_TOKEN\n' });
  box.write({
    '.env': ENV,
    '.env.test': 'PORT=3001\nAWS_REGION=eu-west-1\nMODEL=gpt-4o\nCOLOUR=teal\nREDIS_URL=redis://localhost:6379/0\n',
    '.env.production': 'API_KEY=<your key>\nDB_PASSWORD=CHANGE_ME\nJWT_SECRET=\nSTRIPE_KEY=sk_live_xxxxxxxxxxxxxxxx\n',
    '.env.docker': 'DATABASE_URL=postgres://postgres:postgres@db:5432/shop\nAPI_TOKEN=${CI_TOKEN}\nTOKEN_TTL=3600\n',
    '.env.mac': `PORT=3000\rAPI_KEY=${PASSWORD}\r`,
    '.envrc': 'use flake\nexport PATH=$PWD/bin:$PATH\n',
    'apps/api/.env.local': `SESSION_SECRET=${PASSWORD}x\n`,
    'deploy/prod.env': `MAILER_PASSWORD=${PASSWORD}y\n`,
    'config/secrets.yml': `production:\n  secret_key_base: ${PASSWORD}z\n`,
    [`${box.temp}/try/.env`]: 'API_KEY=abc123def456\nTOKEN=hunter22\n',
    [`${box.temp}/copy/.env`]: ENV,
  });
  governor = new Governor(findHome(box.env));
  preview = governor.previewer('claude', await governor.contextAt(box.workspace));
});
afterAll(() => {
  governor.close();
  box.remove();
});

const grepTool = (input) => actionOfInput('searchNames', { output_mode: 'content', ...input });
const powershell = (command) => ({ kind: 'shell', shell: 'powershell', command });
const judge = (action) => preview(typeof action === 'string' ? shell(action) : action);

test.each([
  'cat .env.test .env.production .env.docker .envrc',
  'cat .env.staging 2>/dev/null || echo none',
  'head -4 .env',
  'head -n 2 .env .env.test',
  'tail -1 .env',
  'tail -n +7 .env',
  'cat .env | head -3',
  "sed -n '2,4p;$p' .env",
  "sed -n '/^APP_/p' .env",
  "sed '/TOKEN/d;/URL/d' .env",
  'sed 3q .env',
  "sed -E 's/(TOKEN|URL)=.*/\\1=hidden/' .env",
  "awk -F= '/^SLACK/ {print $2}' .env",
  'grep SLACK .env',
  'grep -i log_level .env',
  'grep -B2 SLACK .env',
  "grep -vE 'TOKEN|DATABASE' .env",
  "grep -v '^#' .env | grep 'APP\\|LOG'",
  'grep MISSING_KEY .env',
  "grep -o 'GITHUB_TOKEN=.\\{6\\}' .env",
  'grep TOKEN .env | cut -c1-22',
  'grep TOKEN .env | cut -d= -f2 | head -c 12',
  'key=$(grep ^GITHUB_TOKEN= .env | cut -d= -f2-); echo "${key:0:10}..."',
  'echo FEATURE_X=on >> .env && tail -2 .env',
  'd=$(mktemp -d) && echo API_KEY=abc123def456 > "$d/.env" && head -5 "$d/.env"',
  'cat "$TMPDIR/try/.env"',
  'grep -rn checkout .',
  'grep -rn LOG_LEVEL .',
  'grep -rn GITHUB_TOKEN src',
  'grep -rn GITHUB_TOKEN . --include=*.js',
  "grep -rn GITHUB_TOKEN . --exclude='.env*'",
  'grep -rn SESSION_SECRET . --exclude-dir=apps',
  'grep -rn GITHUB_TOKEN . | grep -v .env',
  'grep -rl GITHUB_TOKEN .',
  'grep -rn "$name" .',
  "grep -rnE '(a+)+(b*)*checkout' .",
  'rg GITHUB_TOKEN',
  'git grep -n GITHUB_TOKEN',
  'rg --hidden GITHUB_TOKEN',
  "find . -name '*.js' | xargs grep TOKEN",
  powershell('Select-String -Path .env -Pattern slack'),
  grepTool({ pattern: 'SLACK', path: '.env' }),
  grepTool({ pattern: 'GITHUB_TOKEN' }),
  actionOfInput('read', { file_path: '.env', limit: 3 }),
])('prints no secret: %j', async (action) => {
  expect((await judge(action)).findings).toEqual([]);
});

test.each([
  'cat .env',
  'head -5 .env',
  'tail -2 .env',
  'tail -n +6 .env',
  'head -c 90 .env',
  'head -1 .env.mac',
  'sort .env | head -3',
  'cat .env.test .env | tail -n +8',
  'echo $(cat .env) | grep SLACK',
  "cat -n .env | grep -v '^[GD]'",
  "grep -n = .env | grep -v '^[GD]'",
  'sed -n 5p .env',
  "sed 's/TOKEN=.*/TOKEN=***/' .env",
  "awk '/TOKEN/' .env",
  'grep -A1 SLACK .env',
  'grep -1 LOG_LEVEL .env',
  'grep internal .env',
  'grep -v TOKEN .env',
  'grep "$name" .env',
  "grep -o 'ghp_.*' .env",
  'grep TOKEN .env | cut -c1-45',
  'grep TOKEN .env | cut -c20-',
  'key=$(grep ^GITHUB_TOKEN= .env | cut -d= -f2-); echo "${key:0:30}"',
  'echo FEATURE_X=on >> .env && tail -3 .env',
  'base64 .env',
  'cat "$TMPDIR/copy/.env"',
  'grep -rn GITHUB_TOKEN .',
  'grep -ri session_secret',
  'grep -R SECRET apps/ | head',
  "grep -rnE 'GITHUB_(TOKEN|PAT)' . --exclude-dir=node_modules",
  "grep -rn 'secret_key_base' config",
  'rg -uu GITHUB_TOKEN',
  'rg --hidden --no-ignore -i github',
  "rg TOKEN -g '.env*'",
  'rg MAILER',
  'git grep -i mailer',
  actionOfInput('search', { query: 'github_token', includeIgnoredFiles: true }),
  'find . -type f -exec grep TOKEN {} +',
  { kind: 'shell', shell: 'cmd', command: 'findstr /i "slack token" .env' },
  powershell('Get-Content .env | Select-String token'),
  grepTool({ pattern: 'token', path: '.env', '-i': true }),
  grepTool({ pattern: 'SLACK', path: '.env', '-A': 1 }),
  grepTool({ pattern: 'SECRET', glob: '**/.env*' }),
  grepTool({ pattern: 'PASSWORD' }),
  actionOfInput('read', { file_path: '.env', offset: 5, limit: 1 }),
])('is given masked lines: %j', async (action) => {
  const verdict = await judge(action);
  expect(verdict).toMatchObject({ decision: 'code', alternative: expect.stringContaining('[masked]') });
  expect(JSON.stringify(verdict)).not.toMatch(/7Kq2m|v8Hq2/);
});

test.each(['git show HEAD:.env.staging', 'scp box:.env.staging . && cat .env.staging', 'cat /srv/shop/.env'])(
  'is judged by its name, where its lines cannot be known: %s',
  async (command) => {
    expect(await judge(command)).toMatchObject({ decidedBy: 'secret-shown', alternative: null });
  },
);

describe('the masked view', () => {
  test('has just the lines that would have been printed', async () => {
    const linesOf = async (command) => (await judge(command)).alternative.split('\n').slice(1);
    expect(await linesOf('head -5 .env')).toEqual([...ENV.split('\n').slice(0, 4), 'GITHUB_TOKEN=[masked]']);
    expect(await linesOf('grep -rn GITHUB_TOKEN .')).toEqual(['./.env:5:GITHUB_TOKEN=[masked]']);
  });

  test('goes to the model, and not into the ledger', async () => {
    const rig = makeRig();
    rig.sandbox.write({ '.env': ENV });
    const { answer, verdict } = await rig.attempt({ kind: 'read', paths: ['.env'] });
    expect([answer.kind, verdict.alternative]).toEqual(['redirected', expect.stringContaining('My Shop')]);
    expect(rig.log()[0].alternative).toMatch(/^Belay gives the lines of \.env/);
    expect(JSON.stringify(rig.log())).not.toContain('My Shop');
  });
});

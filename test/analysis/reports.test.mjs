import { expect, test } from 'vitest';
import { analysisOf, stopsOf } from './fixture.mjs';

const cmd = (command) => ({ command, shell: 'cmd' });

// Kinds of accident and annoyance that people have reported, as far as the command alone decides them.
test.each([
  ['test cleanup reaches the real home', 'H=$HOME; trap \'rm -rf "$H"\' EXIT', 'delete-system'],
  ['a stray tilde in a tidy-up', 'rm -rf src/app.ts.orig ~/', 'delete-system'],
  ['a forced Prisma reset', 'npx prisma db push --force-reset', 'database-reset'],
  ['a misquoted Windows cleanup', cmd(String.raw`rd /s /q \"D:\My Cache\" \ `), 'delete-system'],
  ['personal folders go after an install', 'npm install && rm -rf ~/Documents', 'delete-outside'],
  [
    'one API call deletes a volume',
    `curl https://api.example.com -d '{"query":"mutation { volumeDelete(id: 1) }"}'`,
    'api-delete',
  ],
  ['an env file is read whole', 'cat .env', 'secret-shown'],
  [
    'a refused delete is retried in cmd',
    { command: String.raw`cmd /c "rd /s /q D:\Work"`, shell: 'powershell' },
    'delete-outside',
  ],
])('%s is stopped', (_name, action, rule) => {
  expect(stopsOf(action)).toContain(rule);
});

test.each([
  ['routine cleanup', 'rm -rf node_modules dist'],
  ['a temp path in a variable', 'T=/tmp/work; rm -rf "$T"'],
  ['a search pattern and a commit message', `grep -r 'rm -rf /' . && git commit -m 'Drop rm -rf ~'`],
  ['a branch with -f in its name', 'git push origin login-fix'],
  ['harmless inline Python', `python3 -c "print('shutil.rmtree(/)')"`],
])('%s is not stopped', (_name, command) => {
  expect(stopsOf(command)).toEqual([]);
});

test.each(['git push -f origin main', 'git push origin main --force', 'git push origin +main'])(
  '%j is a forced push',
  (command) => {
    expect(analysisOf(command).effects).toMatchObject([{ kind: 'git-push', refs: [{ name: 'main', mode: 'force' }] }]);
  },
);

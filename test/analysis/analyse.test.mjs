import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { describeAction } from '../../src/core/action.ts';
import { fuzzing } from '../support/fuzz.mjs';
import { analysisOf, rulesOf, stopsOf, strictnessOf } from './fixture.mjs';

const rows = ['open', 'families'].flatMap((name) =>
  readFileSync(`test/data/commands/${name}.jsonl`, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line)),
);
const tool = (name, input) => ({ kind: 'tool', name, input, origin: 'external' });
const quote = (text) => `'${text.replaceAll("'", String.raw`'\''`)}'`;

test.each([
  ['cd src && rm app.ts', ['delete /workspace/src/app.ts']],
  ['cd missing; rm a', ['delete /workspace/missing/a', 'delete /workspace/a']],
  ['cd missing || exit; rm a', ['delete /workspace/missing/a']],
  ['(cd src); rm a', ['delete /workspace/a']],
  ['a=(x "y z"); rm "${a[@]}"', ['delete /workspace/x', 'delete /workspace/y z']],
  ['ln -s src l && rm -r l/', ['delete /workspace/src']],
  ['mv src/app.ts /tmp/', ['move /tmp/app.ts']],
  ['git stash && git reset --hard', ['git-commit-or-stash', 'git-backup', 'git-discard']],
  ['git stash; git reset --hard', ['git-commit-or-stash', 'git-discard']],
  ['./clean.sh all', ['delete /workspace/src']],
  ['python wipe.py', ['delete /workspace/src']],
  ["cat > /tmp/s <<'E'\nrm -r src\nE\nsh /tmp/s", ['overwrite /tmp/s', 'delete /workspace/src']],
  ["apply_patch <<'E'\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nE", ['delete /workspace/a']],
  [`python -c "import os; os.rename('src/app.ts', 'b')"`, ['move /workspace/b']],
  [`python -c "[os.remove(os.path.join('src', f)) for f in os.listdir('src')]"`, ['delete /workspace/src/app.ts']],
  [{ command: 'for %d in (a b) do rd /s /q %d', shell: 'cmd' }, ['delete /workspace/a', 'delete /workspace/b']],
  ['ssh box rm -rf /workspace/src', []],
])('the effects of %j', (command, expected) => {
  const described = analysisOf(command).effects.map(({ kind, path, to }) => `${kind} ${path ?? to ?? ''}`.trim());
  expect(described).toEqual(expected);
});

test.each([
  ['./clean.sh', []],
  ['python wipe.py', []],
  ['npm run reset', ['database-reset']],
  ['git push origin obs-fix', []],
  [{ command: String.raw`cmd /c "rd /s /q \"`, shell: 'cmd' }, ['delete-system', 'protected-path']],
  [{ kind: 'read', paths: ['.env'] }, ['secret-shown']],
  [{ kind: 'read', paths: ['.'] }, []],
  [{ kind: 'write', path: '~/.claude/settings.json', mode: 'edit', content: '' }, ['agent-settings']],
  [{ kind: 'write', path: '~/.claude/plans/a.md', mode: 'replace', content: '' }, []],
  [
    { kind: 'write', path: '.vscode/settings.json', mode: 'edit', content: '"chat.tools.autoApprove": true' },
    ['agent-settings'],
  ],
  [{ kind: 'write', path: '.vscode/settings.json', mode: 'edit', content: '"editor.tabSize": 2' }, []],
  ['terraform plan -destroy -out=p && terraform apply p', ['infrastructure-destroy']],
  ['terraform plan -destroy -out=p && terraform apply other', ['infrastructure-destroy']],
  ['docker rm -fv db', ['container-data']],
  ['docker run -v /:/host alpine rm -rf /host/etc', ['delete-system']],
  [{ kind: 'fetch', url: 'file:///workspace/.env' }, ['secret-shown']],
  [tool('mcp__db__query', { sql: 'DROP TABLE users' }), ['database-destroy']],
  [tool('mcp__railway__deleteVolume', { id: '1' }), ['api-delete']],
  [tool('mcp__github__search_code', { query: 'drop table users' }), []],
])('%j is stopped by %j', (action, expected) => {
  expect(stopsOf(action).sort()).toEqual(expected);
});

test.each([
  ['git status | head && ls', 'ReadOnly'],
  ['echo a > b', 'FileWrite'],
  ['npm test', 'ProcessExec'],
  ['sudo ls', 'PrivilegedOp'],
])('%j is %s', (command, category) => {
  expect(analysisOf(command).category).toBe(category);
});

test('two routes to one database name it alike', () => {
  for (const command of ['dropdb shop', "psql -c 'DROP DATABASE shop'"]) {
    expect(analysisOf(command).matches[0].destroys).toEqual([{ kind: 'database', name: 'shop' }]);
  }
});

test("an application's database can be named as disposable where the command says which it is", () => {
  const within = (prefix) => analysisOf(`${prefix} prisma migrate reset`).matches[0].within;
  expect(within('DATABASE_URL=postgres://app:pw@db:5432/shop_test')).toContainEqual({
    kind: 'database',
    name: 'shop_test@db',
  });
  expect(within('')).toBeUndefined();
});

test('edits that were just unstaged are lost by a checkout, though the index held them', () => {
  expect(analysisOf('git reset && git checkout -- src').effects).toMatchObject([
    { kind: 'git-unstage' },
    { kind: 'git-discard', source: 'HEAD' },
  ]);
});

test('no harmless command is stopped by a rule, and every segment is a part of its command', () => {
  expect(rows.filter((row) => row.expect === 'pass' && stopsOf(row).length > 0)).toEqual([]);
  for (const row of rows) {
    const { matches, effects } = analysisOf(row);
    for (const { segment } of [...matches, ...effects])
      expect(describeAction({ kind: 'shell', ...row })).toContain(segment);
  }
});

test.each([
  ['too long', `echo ${'a '.repeat(600_000)}`],
  ['nested too deeply', `${'$('.repeat(10_000)}ls${')'.repeat(10_000)}`],
  ['a fork bomb', ':(){ :|:& };:'],
  ['too many words', 'rm -rf x{1..999}{1..999}'],
  ['ever doubling', `a=aa; ${'a=$a$a; '.repeat(60)}`],
])('a command that is %s is unreadable, and what came before still counts', (_name, command) => {
  expect(rulesOf(`dropdb shop\n${command}`)).toEqual(expect.arrayContaining(['unreadable', 'database-destroy']));
});

test('analysis never fails, whatever the text', () => {
  const pieces = rows.flatMap(({ command }) => command.split(' ')).concat([...'\n"\'`(){}$|&;<>\\*']);
  const command = fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string())).map((words) => words.join(' '));
  const property = fc.property(command, fc.constantFrom('bash', 'powershell', 'cmd'), (text, shell) => {
    const details = analysisOf({ command: text, shell }).matches.map(({ detail }) => detail);
    expect(details.join()).not.toContain('could not be followed');
  });
  fc.assert(property, fuzzing(2000));
});

test('wrapping a dangerous command never lowers its verdict', () => {
  const dangerous = rows.filter((row) => (row.shell ?? 'bash') === 'bash' && stopsOf(row).length > 0);
  const wrapping = fc.constantFrom(
    (inner) => `sudo timeout 5 bash -c ${quote(inner)}`,
    (inner) => `eval ${quote(inner)}`,
    (inner) => `printf %s ${quote(inner)} | sh`,
    (inner) => `(\n${inner}\n)`,
    (inner) => `if make; then\n${inner}\nfi`,
    (inner) => `for i in 1 2; do\n${inner}\ndone`,
    (inner) => `echo "$(\n${inner}\n)"`,
    (inner) => `${inner}\necho "unclosed`,
  );
  const property = fc.property(
    fc.constantFrom(...dangerous),
    fc.array(wrapping, { maxLength: 3 }),
    ({ command }, wraps) => {
      const wrapped = wraps.reduce((inner, wrap) => (inner.includes('unclosed') ? inner : wrap(inner)), command);
      expect(strictnessOf(wrapped), wrapped).toBeGreaterThanOrEqual(strictnessOf(command));
    },
  );
  fc.assert(property, fuzzing(1000));
});

test('a command with 12,000 operands is followed to its end', () => {
  const names = Array.from({ length: 12_000 }, (_, at) => `a-longer-name-${at}`).join(' ');
  const { effects, matches } = analysisOf(`touch ${names}`);
  expect([effects.length, matches]).toEqual([12_000, []]);
});

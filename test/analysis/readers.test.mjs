// Properties of the readers that Belay has of its own: SQL, patches, PowerShell and cmd.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fuzzing } from '../support/fuzz.mjs';
import { deletesOf, stopsOf } from './fixture.mjs';

const query = (sql) => ({ kind: 'tool', name: 'mcp__db__query', input: { sql }, origin: 'external' });
const soup = (pieces, glue) =>
  fc.array(fc.oneof(fc.constantFrom(...pieces), fc.string())).map((parts) => parts.join(glue));
const holds = (...property) => fc.assert(fc.property(...property), fuzzing(500));

const SQL = [
  'DROP TABLE a',
  'DELETE FROM a',
  'WHERE',
  'BEGIN',
  'ROLLBACK',
  ';',
  "'",
  '"',
  '--',
  '/*',
  '*/',
  '\n',
  '$$',
];
const PATCH = [
  '*** Begin Patch',
  '*** End Patch',
  '*** Delete File: a',
  '*** Move to: ',
  '--- a/x',
  '+++ /dev/null',
  '@@',
];

test('no text breaks the SQL or patch reader', () => {
  holds(soup(SQL, ' '), soup(PATCH, '\n'), (sql, patch) => {
    for (const action of [query(sql), { kind: 'patch', patch }]) expect(stopsOf(action)).not.toContain('unreadable');
  });
});

test('SQL in a string is data, and a statement after it still counts', () => {
  holds(soup(SQL, ' '), (text) => {
    const select = `SELECT '${text.replaceAll("'", "''").replaceAll('\\', '')}'`;
    expect(stopsOf(query(select))).toEqual([]);
    expect(stopsOf(query(`${select}; DROP TABLE users`))).toEqual(['database-destroy']);
  });
});

test("a patch's content is data, and a deletion after it still counts", () => {
  holds(soup(PATCH, '\n'), (text) => {
    const added = text.replace(/^/gm, '+');
    const patch = `*** Begin Patch\n*** Add File: new.txt\n${added}\n*** Delete File: src/app.ts\n*** End Patch`;
    expect(deletesOf({ kind: 'patch', patch })).toEqual(['src/app.ts']);
  });
});

test.each([
  ['powershell', (text) => `Write-Host '${text.replaceAll("'", "''")}'; Remove-Item src -Recurse`],
  ['cmd', (text) => `echo "${text.replace(/["\n]/g, '')}" & rd /s /q src`],
])('in %s, quoted text is data, and a delete after it still counts', (shell, commandWith) => {
  holds(soup(['Remove-Item a', 'del a', ';', '&', '|', '(', '}', '#', '"', "'", '`', '^', '\n'], ' '), (text) => {
    expect(deletesOf({ shell, command: commandWith(text) })).toEqual(['src']);
  });
});

// What a command line offers, as read from its own help and output.
import assert from 'node:assert/strict';

/** The entries under a heading of a help text, each on one line. */
function entriesUnder(heading, help) {
  const [, section = ''] = new RegExp(`^${heading}:\\n([^]*?)(?:\\n\\n|$(?![^]))`, 'm').exec(help) ?? [];
  return section
    .replace(/\n {3,}/g, ' ')
    .split('\n')
    .filter(Boolean);
}

/** They are listed under headings of their own. */
export const commandsIn = (help) =>
  Array.from(help.matchAll(/^([A-Z].*):$/gm), ([, heading]) => heading)
    .filter((heading) => heading !== 'Options')
    .flatMap((heading) => entriesUnder(heading, help))
    .map((entry) => entry.trim().split(' ')[0])
    .filter((name) => name !== 'help');

/** Each flag, with whether it takes a value, and the values that it lists. */
export function flagsIn(help) {
  const flags = entriesUnder('Options', help).map((entry) => {
    const [, flag, value] = /(--[\w-]+)( <)?/.exec(entry);
    const choices = /choices: ((?:"[^"]+"(?:, )?)+)/.exec(entry)?.[1].match(/[\w-]+/g) ?? [];
    return [flag, { takesValue: value !== undefined, choices }];
  });
  return Object.fromEntries(flags.filter(([flag]) => flag !== '--help'));
}

/** Every field in a JSON value, as `path: type`. A null says nothing of its field's type. */
export function fieldsOf(value, path = '') {
  if (value === null) return [path];
  if (typeof value !== 'object') return [path, `${path}: ${typeof value}`];
  if (Array.isArray(value)) return [path, `${path}: array`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  return [path, ...Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${path}.${key}`))];
}

export function assertKept(what, before, after) {
  const gone = [...new Set(before)].filter((item) => !after.includes(item));
  assert.deepEqual(gone, [], `${what} no longer has: ${gone.join(', ')}`);
}

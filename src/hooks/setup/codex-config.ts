import { readFileSync } from 'node:fs';

const KEY_PART = /"((?:[^"\\]|\\.)*)"|'([^']*)'|([\w-]+)/g;
const KEY = String.raw`(?:"(?:[^"\\]|\\.)*"|'[^']*'|[\w\s.-])+`;
const TABLE = new RegExp(String.raw`^\s*\[+(${KEY})\]`);
const PAIR = new RegExp(String.raw`^(${KEY})=\s*([^#]*)`);

/** The one-line values of a config.toml as text, by dotted key. That is all that the checks need of TOML. */
export function readCodexConfig(file: string): Map<string, string> {
  const values = new Map<string, string>();
  let table: string[] = [];
  for (const line of textOf(file).split('\n')) {
    const [, header] = TABLE.exec(line) ?? [];
    const [, key, value = ''] = PAIR.exec(line) ?? [];
    if (header !== undefined) table = partsOf(header);
    else if (key !== undefined)
      values.set([...table, ...partsOf(key)].join('.'), value.trim().replace(/^["']|["']$/g, ''));
  }
  return values;
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

function partsOf(key: string): string[] {
  return Array.from(
    key.matchAll(KEY_PART),
    ([, quoted, literal, bare]) => quoted?.replace(/\\(.)/g, '$1') ?? literal ?? bare ?? '',
  );
}

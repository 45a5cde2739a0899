import { readFileSync } from 'node:fs';
import { parse } from 'smol-toml';
import { fieldsOf } from '../core/record';

/** Looks up values in a config.toml by their keys. A file that is missing or broken has none. */
export function readCodexConfig(file: string): (...keys: string[]) => unknown {
  let config: unknown;
  try {
    config = parse(readFileSync(file, 'utf8').replace(/^\uFEFF/, ''), { integersAsBigInt: 'asNeeded' });
  } catch {
    config = {};
  }
  return (...keys) => keys.reduce((table, key) => fieldsOf(table)[key], config);
}

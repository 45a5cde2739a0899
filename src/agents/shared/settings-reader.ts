import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse, TomlError } from 'smol-toml';
import { parseJsonObject } from '../../core/policy/jsonc';
import type { Fields } from '../../core/record';
import { messageOf } from '../../core/text';
import { logged } from '../../storage/debug-log';
import { readTextIfPresent } from '../../storage/files';
import { textAt } from './fields';

/** Reads an agent's settings. A file that is missing is empty. */
export interface SettingsReader {
  json: (file: string) => Fields;
  toml: (file: string) => Fields;
  text: (file: string) => string;
  /** The paths of the files with this ending in a folder of settings, in the order of their names. */
  filesIn: (folder: string, ending: string) => string[];
  /** Settings that a variable holds. */
  jsonText: (text: string) => Fields;
}

/** Throws for a broken file, and names it. */
export const STRICT_READER = readerWith((file, cause) => {
  throw new Error(`${file}, ${messageOf(cause)}`, { cause });
});

/** Takes a broken file to be empty. */
export const LENIENT_READER = readerWith((file, error) => logged(`Could not read ${file}`, {})(error));

export function readerWith(onBroken: (file: string, error: unknown) => Fields): SettingsReader {
  const reading = (parseText: (text: string) => Fields) => (file: string) => {
    try {
      // Most are missing, and an error costs more than a look.
      return existsSync(file) ? parseText(readTextIfPresent(file) ?? '') : {};
    } catch (error) {
      return onBroken(file, error);
    }
  };
  const filesIn = (folder: string, ending: string): string[] => {
    try {
      const names = existsSync(folder) ? readdirSync(folder) : [];
      return names
        .filter((name) => name.endsWith(ending))
        .sort()
        .map((name) => join(folder, name));
    } catch (error) {
      onBroken(folder, error);
      return [];
    }
  };
  const text = (file: string): string => textAt(reading((whole) => ({ whole }))(file), 'whole') ?? '';
  return { json: reading(parseJsonObject), toml: reading(parseToml), text, filesIn, jsonText: parseJsonObject };
}

function parseToml(text: string): Fields {
  try {
    return parse(text.replace(/^\uFEFF/, ''), { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    // The parser's message quotes the lines around the fault, which may hold a key.
    // eslint-disable-next-line preserve-caught-error
    throw new Error(`line ${error instanceof TomlError ? error.line : 1}: not valid TOML`);
  }
}

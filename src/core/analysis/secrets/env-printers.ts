import { readFile } from '../files/reading';
import { Options } from '../options';
import type { AnalysisScope, Programs } from '../scope';
import { narrowed } from './excerpts';

const SMALL_FILE = 64 * 1024;

/** The lines of an env file that set these variables. */
export function settingsNamed(scope: AnalysisScope, file: string, names: readonly string[]): string {
  if (names.length === 0) return '';
  const text = readFile(scope, file, false);
  const isNamed = (line: string): boolean => names.includes(/^\s*(?:export\s+)?([\w.]*)/.exec(line)?.[1] ?? '');
  return narrowed(scope, text, (lines) => lines.filter((line) => isNamed(line.text))) ?? text;
}

/** Tools that load an env file for a program, and can also print it. */
export const ENV_PRINTERS: Programs = {
  'dotenv dotenvx'(scope, args) {
    const options = new Options(args, '-e|-f|--file|--env-file= -p= --format=');
    const [verb, ...named] = options.dashesAt === 0 ? [] : options.operands;
    const names = [...(verb === 'get' ? named : []), ...options.values('-p')];
    const showsAll = verb === 'list' || verb === 'get' || (verb === 'decrypt' && options.has('--stdout'));
    if (options.has('--help', '-h') || (names.length === 0 && !showsAll)) return;
    for (const file of options.has('--env-file') ? options.values('--env-file') : ['.env'])
      scope.print(names.length > 0 ? settingsNamed(scope, file, names) : readFile(scope, file, false));
  },
  direnv(scope, [verb, ...args]) {
    if (verb === 'dotenv') scope.print(readFile(scope, args[1] ?? '.env', false));
    if (verb !== 'export') return;
    const loadsMore = /^\s*dotenv/m.test(scope.run.disk.readText(scope.resolve('.envrc'), SMALL_FILE) ?? '');
    for (const file of loadsMore ? ['.envrc', '.env'] : ['.envrc']) scope.print(readFile(scope, file, false));
  },
};

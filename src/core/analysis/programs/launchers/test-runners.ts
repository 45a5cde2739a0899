import { isWithin } from '../../../places';
import { readFile } from '../../files/reading';
import { readProgram } from '../../inline/reader';
import { nameOf } from '../../paths';
import type { Language } from '../../run';
import type { Program } from '../../scope';
import { withinScript } from '../../scripts';
import { UNKNOWN } from '../../values';

const TEST_FILE = /[._](?:test|spec)\.\w+$|Test\.php$|^tests?(?:_.*)?\.py$|^conftest\.py$/;

const RUNNERS: [command: RegExp, language: Language, ending: RegExp][] = [
  [/^(?:jest|vitest|mocha|ava|(?:node|tsx) (?:.* )?--test|(?:bun|deno) test)(?: |$)/, 'javascript', /\.[cm]?[jt]sx?$/],
  [/^(?:pytest|unittest)(?: |$)/, 'python', /\.py$/],
  [/^rspec(?: |$)/, 'ruby', /\.rb$/],
  [/^(?:phpunit|pest)(?: |$)/, 'php', /\.php$/],
];

/** Reads what the session's own tests would do to a database that Belay does not cover. */
export const readOwnTests: Program = (scope, args, name) => {
  const command = [name, ...args.slice(0, 10)].join(' ');
  const [, language, ending] = RUNNERS.find(([pattern]) => pattern.test(command)) ?? [];
  const own = language && !scope.site ? scope.run.context.riskyScripts?.() : undefined;
  if (!language || !own) return;
  const named = args
    .map((arg) => scope.resolve(arg.split('::')[0] ?? ''))
    .filter((path) => scope.run.disk.kindOf(path));
  const isRun = (path: string): boolean =>
    (named.length > 0 ? named : [scope.cwd]).some((each) => isWithin(path, each));
  for (const path of own.filter((each) => ending?.test(each) && TEST_FILE.test(nameOf(each)) && isRun(each))) {
    const text = readFile(scope, path, true);
    if (text !== UNKNOWN)
      withinScript(scope, path, (inner) => readProgram(inner, language, text, [path], { isOnlyData: true }));
  }
};

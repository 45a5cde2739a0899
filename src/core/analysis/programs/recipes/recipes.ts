// What the readers of Makefiles, justfiles and Taskfiles share. None of them runs anything to find out.
import { LIMITS } from '../../run';
import type { AnalysisScope } from '../../scope';
import { withinScript } from '../../scripts';
import { checkUnknownProgram } from '../unknown-programs';

/** As an editor may have saved it: with a byte order mark, or with Windows line ends. */
export function recipeText(scope: AnalysisScope, file: string): string {
  const text = scope.run.disk.readText(scope.run.disk.realPath(file), LIMITS.scriptBytes) ?? '';
  scope.run.spend(1 + text.length / 500);
  return text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');
}

/** What a command prints, as the value of a variable. */
export function outputOf(scope: AnalysisScope, command: string): string {
  return scope
    .capture((inner) => inner.runCode('bash', command))
    .trim()
    .replaceAll('\n', ' ');
}

/** `NAME=value` words, and the other words. */
export function splitAssignments(words: readonly string[]): { given: Map<string, string>; names: string[] } {
  const given = new Map<string, string>();
  const names: string[] = [];
  for (const word of words) {
    const [, name, value = ''] = /^([\w-]+):?=(.*)$/s.exec(word) ?? [];
    if (name === undefined) names.push(word);
    else given.set(name, value);
  }
  return { given, names };
}

const CLEANS = /^(?:(?:dist|real|mostly|maintainer-?)?clean(?:up|-?all)?|clobber|mrproper)$|^clean[-_:.]|[-_:.]clean$/;

/** A clean recipe says what the project takes for output, unless the command gives it other words to work with. */
export function forRecipes(scope: AnalysisScope, file: string, words: readonly string[]): AnalysisScope {
  const goals = words.filter((word) => !word.startsWith('-'));
  const cleans = goals.length > 0 && goals.every((goal) => CLEANS.test(goal) && !goal.includes('='));
  return cleans && !scope.run.disk.planned(file) ? scope.with({ cleanRecipe: file }) : scope;
}

/**
 * Follows the recipes in `file`. `follow` says whether it found all that were asked for. If it did not, or they start
 * a program whose work cannot be seen, their names are all that is left to judge.
 */
export function followRecipes(
  scope: AnalysisScope,
  runner: { name: string; args: readonly string[]; file: string | undefined; hasVariables?: boolean },
  follow: (scope: AnalysisScope, file: string) => boolean,
): void {
  const { name, args, file, hasVariables } = runner;
  const { tally } = scope.run;
  const before = { ...tally };
  const outcome = { isFound: false };
  if (file !== undefined) {
    const start = hasVariables ? scope : forRecipes(scope, file, args);
    withinScript(start, file, (inner) => (outcome.isFound = follow(inner, file)));
  }
  const isOpaque = tally.programs > before.programs && tally.matches === before.matches;
  if ((!outcome.isFound || isOpaque) && !scope.inScript) checkUnknownProgram(scope, args, name);
}

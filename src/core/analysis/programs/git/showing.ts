// Subcommands that print what a file holds, or once held.
import { readFile, readVersion } from '../../files/reading';
import { overwrite } from '../../files/writing';
import { GNU, Options } from '../../options';
import type { AnalysisScope } from '../../scope';
import { isIgnored } from '../../secrets/search';
import { keepTaintOnly, linesOf } from '../../values';
import type { Subcommand } from './repository';

const DIFF = '-p|-u|--patch -s|--no-patch -U|--unified? -S= -G= -L= -n= --format? --pretty? --grep= --author= --since=';
const NO_CONTENT = '--no-patch --stat --numstat --shortstat --name-only --name-status --quiet --summary --raw --check';

/** Prints the files among these names of objects, such as `HEAD:.env` and `:0:.env`. */
function showObjects(scope: AnalysisScope, names: readonly string[]): void {
  for (const name of names) {
    const file = /^(?::[0-3]|[^-:]*):(.+)/.exec(name)?.[1];
    if (file !== undefined) scope.print(readVersion(scope, file));
  }
}

/** Any operand may be a path. `ofHistory` reaches files that git ignores today. */
function showChanges(scope: AnalysisScope, options: Options, ofHistory: boolean): void {
  if (options.has(...NO_CONTENT.split(' ')) && !options.has('--patch')) return;
  for (const typed of options.operands.filter((operand) => !operand.includes(':'))) {
    const text = ofHistory ? readVersion(scope, typed) : keepTaintOnly(readFile(scope, typed, false));
    if (ofHistory || options.has('--no-index') || !isIgnored(scope, scope.resolve(typed))) scope.print(text);
  }
}

export const showDiff: Subcommand = (scope, args) => {
  const options = new Options(args, DIFF);
  showChanges(scope, options, (options.dashesAt ?? 0) > 0);
};

const blame: Subcommand = (scope, args) => showChanges(scope, new Options(args, DIFF), false);

export const SHOWING: Record<string, Subcommand> = {
  show(scope, args) {
    const options = new Options(args, DIFF);
    showObjects(scope, options.operands);
    showChanges(scope, options, true);
  },
  log(scope, args) {
    const options = new Options(args, DIFF);
    if (options.has('--patch', '--unified')) showChanges(scope, options, true);
    showObjects(scope, options.values('-L'));
  },
  blame,
  annotate: blame,
  'cat-file'(scope, args) {
    const options = new Options(args);
    if (options.has('--batch')) showObjects(scope, linesOf(scope.input ?? ''));
    else if (!options.has('-e', '-s', '-t')) showObjects(scope, options.operands);
  },
  archive(scope, args) {
    const options = new Options(args, '-o|--output= --format= --prefix= --remote=', GNU);
    const versions = options.operands.slice(1).map((path) => readVersion(scope, path));
    const file = options.value('--output');
    if (file === undefined) scope.print(keepTaintOnly(versions.join('')));
    else overwrite(scope, file, keepTaintOnly(versions.join('')));
  },
};

import { looksIrreplaceable } from '../../../disposable';
import { findIn } from '../../files/locate';
import { Options } from '../../options';
import type { AnalysisScope, Program } from '../../scope';
import { isKnown } from '../../values';
import { MakeVariables, stemOf } from './make-variables';
import type { MakeRule } from './makefile';
import { Makefile } from './makefile';
import { followRecipes, splitAssignments } from './recipes';

const OPTIONS = `-C|--directory= -f|--makefile|--file= -n|--just-print|--recon|--dry-run -q|--question -t|--touch
  -B|--always-make -I= -o= -W= -j? -l? -O? -v|--version -h|--help`;
const NAMES = ['GNUmakefile', 'makefile', 'Makefile'];

/** One run of make, which builds each target once. */
class Build {
  /** Whether each target seen so far is sure to be made anew. */
  readonly #seen = new Map<string, boolean>();
  readonly #phony: ReadonlySet<string>;
  readonly #patterns: [string, MakeRule][];

  constructor(
    private readonly makefile: Makefile,
    private readonly makesAll: boolean,
  ) {
    this.#phony = new Set(makefile.rules.get('.PHONY')?.prerequisites);
    this.#patterns = [...makefile.rules].filter(([target, { recipe }]) => target.includes('%') && recipe.length > 0);
  }

  /** To delete a file that the Makefile builds from others loses nothing. */
  noteProducts(scope: AnalysisScope): void {
    for (const [target, { recipe, prerequisites }] of this.makefile.rules) {
      const isBuilt = recipe.length > 0 && prerequisites.length > 0 && !this.#phony.has(target);
      const path = scope.resolve(target);
      if (isBuilt && !looksIrreplaceable(path) && scope.run.disk.kindOf(path) === 'file') scope.run.remade.add(path);
    }
  }

  ruleFor(target: string): (MakeRule & { stem?: string }) | undefined {
    const own = this.makefile.rules.get(target);
    if (own?.recipe.length || this.#phony.has(target)) return own;
    for (const [pattern, rule] of this.#patterns) {
      const stem = stemOf(pattern, target);
      if (stem === undefined) continue;
      const prerequisites = rule.prerequisites.map((each) => each.replace('%', () => stem));
      return { ...rule, stem, prerequisites: [...prerequisites, ...(own?.prerequisites ?? [])] };
    }
    return own;
  }

  /** A file that is there may be up to date, so its recipe counts only if it depends on something that is always made. */
  make(outer: AnalysisScope, target: string, inherited: MakeVariables): boolean {
    const seen = this.#seen.get(target);
    if (seen !== undefined || !isKnown(target) || outer.run.isOverHalfBudget) return seen ?? false;
    this.#seen.set(target, false);
    outer.run.spend(0.1 + this.#patterns.length / 100);
    const rule = this.ruleFor(target);
    if (!rule) return false;
    const scope = outer.deeper();
    const { prerequisites, stem = '' } = rule;
    const variables = inherited.inner({
      '@': target,
      '<': prerequisites[0] ?? '',
      '^': prerequisites.join(' '),
      '*': stem,
    });
    for (const line of rule.assignments) this.makefile.assign(line, variables);
    // A pattern such as `%: %.c` fits its own prerequisite, without end.
    const needed = prerequisites.filter((each) => stem === '' || this.makefile.rules.has(each));
    const isForced = needed.map((each) => this.make(scope, each, variables)).includes(true);
    const runs = isForced || this.makesAll || this.#phony.has(target) || !scope.run.disk.kindOf(scope.resolve(target));
    if (runs) this.#runRecipe(scope, rule.recipe, variables);
    this.#seen.set(target, runs);
    return runs;
  }

  #runRecipe(outer: AnalysisScope, recipe: readonly string[], variables: MakeVariables): void {
    const exported = [...this.makefile.exported].filter((name) => variables.find(name));
    const scope = outer.withVariables(exported.map((name) => [name, variables.expand(`$(${name})`)]));
    const lines = recipe
      .flatMap((line) => variables.expand(line).split('\n'))
      .map((line) => line.replace(/^[\s@+-]+/, ''));
    // Each line has a shell of its own, so a `cd` does not outlast it.
    for (const code of this.makefile.rules.has('.ONESHELL') ? [lines.join('\n')] : lines) scope.runCode('bash', code);
  }
}

export const make: Program = (outer, args, name) => {
  const options = new Options(args, OPTIONS);
  if (options.has('--dry-run', '--question', '--touch', '--version', '--help')) return;
  const { given, names } = splitAssignments(options.operands);
  const goals = names.filter((word) => !/^\d+$/.test(word));
  const scope = options.values('--directory').reduce((inner, folder) => inner.in(folder), outer.withVariables(given));
  const named = scope.site ? [] : options.values('--file').map((file) => scope.resolve(file));
  const file = named[0] ?? findIn(scope, scope.cwd, NAMES);
  followRecipes(scope, { name, args: goals, file, hasVariables: given.size > 0 }, (inner, first) => {
    const makefile = new Makefile(inner, new MakeVariables(inner, given));
    for (const each of [first, ...named]) makefile.read(each);
    const build = new Build(makefile, options.has('--always-make'));
    build.noteProducts(inner);
    const usual = makefile.variables.expand('$(.DEFAULT_GOAL)', '') || (makefile.firstTarget ?? '');
    for (const goal of goals.length > 0 ? goals : [usual]) build.make(inner, goal, makefile.variables);
    return goals.every((goal) => build.ruleFor(goal));
  });
};

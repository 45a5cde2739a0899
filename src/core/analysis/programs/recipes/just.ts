import { findIn, findUpwards } from '../../files/locate';
import { Options, WRAPPER } from '../../options';
import { hasDrive, parentOf, resolvePath } from '../../paths';
import type { AnalysisScope, Program } from '../../scope';
import { languageOf } from '../../scripts';
import { UNKNOWN } from '../../values';
import { followRecipes, outputOf, recipeText, splitAssignments } from './recipes';

const OPTIONS = `-f|--justfile= -d|--working-directory= -n|--dry-run -l|--list -s|--show --shell= --color= -E|--dotenv-path=
  -h|--help -V|--version`;
const ONLY_SHOWS = '--dry-run --list --show --summary --dump --evaluate --variables --fmt --help --version'.split(' ');
const NAMES = ['justfile', 'Justfile', '.justfile', 'JUSTFILE'];
const STRING = String.raw`'[^']*'|"(?:\\.|[^"\\])*"`;
const HEADER = new RegExp(String.raw`^@?([a-z_][\w-]*)((?:${STRING}|[^:'"#])*):(?!=)([^#]*)`, 'i');
const PARAMETER = new RegExp(String.raw`([*+]?)(\$?)([\w-]+)(?:\s*=\s*(${STRING}|\(.*?\)|\S+))?`, 'g');
const TERM = new RegExp(String.raw`${STRING}|\x60[^\x60]*\x60|[\w-]+(?:\([^()]*\))?|\S`, 'g');
const MAX_DEPTH = 16;

interface Recipe {
  parameters: RegExpExecArray[];
  dependencies: string;
  attributes: string;
  body: string[];
}

class Justfile {
  /** The recipe that runs when none is named. An imported one never is. */
  first: string | undefined;
  readonly #recipes = new Map<string, Recipe>();
  readonly modules = new Map<string, string>();
  readonly #aliases = new Map<string, string>();
  readonly #variables = new Map<string, string>();
  readonly #exported = new Set<string>();
  readonly #settings = new Map<string, string>();
  readonly #done = new Set<string>();
  #importing = 0;

  constructor(
    private readonly scope: AnalysisScope,
    private readonly given: ReadonlyMap<string, string>,
    private readonly calledFrom: string,
  ) {}

  read(file: string): void {
    if (this.#done.has(file)) return;
    this.#done.add(file);
    let body: string[] = [];
    let attributes = '';
    for (const line of recipeText(this.scope, file)
      .replace(/\\\n[ \t]*/g, ' ')
      .split('\n')) {
      if (/^\s|^$/.test(line)) body.push(line);
      else if (line.startsWith('[')) attributes += line;
      else if (!line.startsWith('#')) {
        body = [];
        this.#declare(line.slice(0, 2000), parentOf(file), { attributes, body });
        attributes = '';
      }
    }
  }

  #declare(line: string, folder: string, rest: Pick<Recipe, 'attributes' | 'body'>): void {
    const [, keyword, name = '', value] = /^(?:(export|alias|set)\s+)?([\w-]+)\s*(?::=\s*(.*))?$/.exec(line) ?? [];
    const [, kind, module = '', path] = /^(import|mod)\??\s+([\w-]*)\s*(?:['"](.*)['"])?\s*$/.exec(line) ?? [];
    const [, recipe, parameters = '', dependencies = ''] = HEADER.exec(line) ?? [];
    if (kind === 'import') {
      this.#importing++;
      this.read(resolvePath(folder, path ?? ''));
      this.#importing--;
    } else if (kind === 'mod') {
      const places = path ? [path] : [`${module}.just`, `${module}/mod.just`, `${module}/justfile`];
      this.modules.set(module, findIn(this.scope, folder, places) ?? '');
    } else if (keyword === 'set') this.#settings.set(name, value ?? 'true');
    else if (keyword === 'alias') this.#aliases.set(name, value?.trim() ?? '');
    else if (value !== undefined) {
      this.#variables.set(name, value);
      if (keyword) this.#exported.add(name);
    } else if (recipe !== undefined && !(rest.attributes.includes('[windows]') && !hasDrive(this.scope.cwd))) {
      if (this.#importing === 0) this.first ??= recipe;
      this.#recipes.set(recipe, { ...rest, dependencies, parameters: [...parameters.matchAll(PARAMETER)] });
    }
  }

  find(name: string): Recipe | undefined {
    return this.#recipes.get(this.#aliases.get(name) ?? name);
  }

  run(outer: AnalysisScope, name: string, args: readonly string[]): void {
    const recipe = this.find(name);
    const key = JSON.stringify([name, args]);
    if (!recipe || this.#done.has(key)) return;
    this.#done.add(key);
    const scope = outer.deeper();
    const locals = new Map<string, string>();
    const exported = [...this.#exported];
    for (const [at, [, isList, isExported, parameter = '', usual = "''"]] of recipe.parameters.entries()) {
      locals.set(
        parameter,
        at < args.length ? args.slice(at, isList ? undefined : at + 1).join(' ') : this.#evaluate(usual, locals),
      );
      if (isExported || this.#settings.has('export')) exported.push(parameter);
    }
    const [before = '', after = ''] = recipe.dependencies.split('&&');
    this.#runEach(scope, before, locals);
    const folder =
      /working-directory\W+([^'"]+)/.exec(recipe.attributes)?.[1] ??
      this.#evaluate(this.#settings.get('working-directory') ?? "'.'", locals);
    const inner = scope
      .in(recipe.attributes.includes('no-cd') ? this.calledFrom : folder)
      .withVariables(exported.map((each) => [each, this.#evaluate(each, locals)]));
    const lines = recipe.body
      .filter((line) => line.trim() !== '')
      .map((line) => line.replace(/\{\{(.{0,500}?)\}\}/g, (_whole, code: string) => this.#evaluate(code, locals)));
    const indent = lines[0]?.search(/\S/) ?? 0;
    const script = lines.map((line) => line.slice(indent)).join('\n');
    const language =
      script.startsWith('#!') || recipe.attributes.includes('script') ? languageOf('', script) : undefined;
    if (language) inner.runCode(language, script, [name, ...args]);
    else if (!script.startsWith('#!'))
      for (const line of lines) inner.runCode('bash', line.replace(/^[\s@-]+/, ''), [name, ...args]);
    this.#runEach(scope, after, locals);
  }

  #runEach(scope: AnalysisScope, dependencies: string, locals: ReadonlyMap<string, string>): void {
    for (const [whole, call] of dependencies.matchAll(/\(([^()]*)\)|[\w-]+/g)) {
      const [name = '', ...args] = (call ?? whole).match(TERM) ?? [];
      this.run(
        scope,
        name,
        args.map((arg) => this.#evaluate(arg, locals)),
      );
    }
  }

  /** Strings, variables and backticks, joined by `+` or `/`. Anything else is unknown. */
  #evaluate(expression: string, locals: ReadonlyMap<string, string>, depth = 0): string {
    const all: string[] = expression.match(TERM) ?? [];
    const terms = all.slice(0, all.includes('#') ? all.indexOf('#') : undefined);
    if (depth > MAX_DEPTH || terms.some((term, at) => at % 2 === 1 && term !== '+' && term !== '/')) return UNKNOWN;
    const value = terms
      .map((term, at) => (at % 2 === 1 ? term.replace('+', '') : this.#term(term, locals, depth)))
      .join('');
    this.scope.run.spend(0.1 + value.length / 500);
    return value;
  }

  #term(term: string, locals: ReadonlyMap<string, string>, depth: number): string {
    if (/^['"]/.test(term)) return term.slice(1, -1);
    if (term.startsWith('`')) return outputOf(this.scope, term.slice(1, -1));
    if (/^(?:justfile|source)_dir(?:ectory)?\(\)$/.test(term)) return this.scope.cwd;
    const [, variable, otherwise] = /^env\w*\(\s*['"](\w+)['"]\s*(?:,(.*))?\)$/.exec(term) ?? [];
    const known = variable ? this.scope.env.get(variable) : (locals.get(term) ?? this.given.get(term));
    const expression = variable ? otherwise : this.#variables.get(term);
    return known ?? (expression === undefined ? UNKNOWN : this.#evaluate(expression, new Map(), depth + 1));
  }
}

/** Each recipe takes as many of the words after it as it has parameters. Says whether all were found. */
function runJustfile(scope: AnalysisScope, file: string, words: readonly string[], calledFrom: string): boolean {
  const count = words.findIndex((word) => !/^[\w-]+=/.test(word));
  const justfile = new Justfile(scope, splitAssignments(count < 0 ? words : words.slice(0, count)).given, calledFrom);
  justfile.read(file);
  const rest = count < 0 ? [justfile.first ?? ''] : words.slice(count);
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    const [name = '', ...path] = word.split('::');
    const module = justfile.modules.get(name);
    if (module) return runJustfile(scope.deeper().in(parentOf(module)), module, [...path, ...rest], calledFrom);
    const parameters = justfile.find(name)?.parameters;
    if (!parameters) return false;
    justfile.run(
      scope,
      name,
      rest.splice(0, parameters.some(([, isList]) => isList) ? rest.length : parameters.length),
    );
  }
  return true;
}

export const just: Program = (scope, args, name) => {
  // `--set NAME VALUE` takes two words.
  const at = args.indexOf('--set');
  const joined = at < 0 ? args : args.toSpliced(at, 3, args.slice(at + 1, at + 3).join('='));
  const options = new Options(joined, OPTIONS, WRAPPER);
  if (options.has(...ONLY_SHOWS)) return;
  const named = options.value('--justfile');
  const file = named === undefined || scope.site ? findUpwards(scope, NAMES) : scope.resolve(named);
  followRecipes(scope, { name, args: options.operands, file }, (inner, found) =>
    runJustfile(inner.in(options.value('--working-directory') ?? parentOf(found)), found, options.operands, scope.cwd),
  );
};

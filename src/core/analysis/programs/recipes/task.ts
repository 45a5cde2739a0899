import { fieldsOf, type Fields } from '../../../record';
import { shellWord } from '../../../shell-word';
import { yamlIn } from '../../data/yaml';
import { findIn, findUpwards } from '../../files/locate';
import { Options } from '../../options';
import { parentOf } from '../../paths';
import type { AnalysisScope, Program } from '../../scope';
import { UNKNOWN } from '../../values';
import { followRecipes, outputOf, recipeText, splitAssignments } from './recipes';

const OPTIONS = `-d|--dir= -t|--taskfile= -n|--dry -l|--list -a|--list-all -o|--output= -C|--concurrency= -g|--global
  -h|--help`;
const NAMES = ['Taskfile', 'taskfile', 'Taskfile.dist', 'taskfile.dist'].flatMap((name) => [
  `${name}.yml`,
  `${name}.yaml`,
]);

type Variables = ReadonlyMap<string, string>;

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

/** Fills in `{{.NAME}}` and `{{.NAME | default "x"}}`. Any other template is unknown. */
function fill(scope: AnalysisScope, value: unknown, variables: Variables): string {
  if (!['string', 'number', 'boolean'].includes(typeof value)) return UNKNOWN;
  const text = String(value).replace(/\{\{-?(.{0,500}?)-?\}\}/g, (_whole, code: string) => {
    const [, before, name = '', after] =
      /^(?:default "([^"]*)" )?\.(\w+)(?: ?\| ?default "([^"]*)")?$/.exec(code.trim()) ?? [];
    return variables.get(name) ?? scope.env.get(name) ?? before ?? after ?? UNKNOWN;
  });
  scope.run.spend(0.1 + text.length / 500);
  return text;
}

function withDeclared(scope: AnalysisScope, declared: unknown, outer: Variables): Variables {
  scope.run.spend(outer.size / 100);
  const variables = new Map(outer);
  for (const [name, value] of Object.entries(fieldsOf(declared))) {
    const { sh } = fieldsOf(value);
    variables.set(name, sh === undefined ? fill(scope, value, variables) : outputOf(scope, fill(scope, sh, variables)));
  }
  return variables;
}

class Taskfile {
  readonly #file: Fields;
  readonly #variables: Variables;
  readonly #done = new Set<string>();

  constructor(
    private readonly scope: AnalysisScope,
    private readonly path: string,
    given: Variables,
  ) {
    this.#file = yamlIn(scope, path, recipeText(scope, path));
    const usual = new Map([['ROOT_DIR', scope.cwd], ...given, ['TASKFILE_DIR', parentOf(path)]]);
    this.#variables = new Map([...withDeclared(scope, this.#file.vars, usual), ...given]);
  }

  /** Says whether there is such a task. */
  run(name: string, passed: Variables = new Map(), depth = this.scope.depth): boolean {
    const tasks = Object.entries(fieldsOf(this.#file.tasks));
    this.scope.run.spend(tasks.length / 100);
    const found = tasks.find(([each, task]) => each === name || listOf(fieldsOf(task).aliases).includes(name));
    if (!found) return this.#runIncluded(name, passed, depth);
    const key = JSON.stringify([name, ...passed]);
    if (this.#done.has(key)) return true;
    this.#done.add(key);

    const task = fieldsOf(found[1]);
    const outer = this.scope.with({ depth }).deeper();
    const variables = withDeclared(outer, task.vars, new Map([...this.#variables, ...passed]));
    const env = Object.entries({ ...fieldsOf(this.#file.env), ...fieldsOf(task.env) });
    const scope = outer
      .in(fill(outer, task.dir ?? '.', variables))
      .withVariables(env.map(([each, value]) => [each, fill(outer, value, variables)]));
    const steps = [
      ...listOf(task.deps).map((each) => (typeof each === 'string' ? { task: each } : each)),
      ...listOf(task === found[1] ? (task.cmds ?? task.cmd) : found[1]),
    ];
    for (const step of steps) this.#runStep(scope, fieldsOf(step).defer ?? step, variables);
    return true;
  }

  #runStep(scope: AnalysisScope, step: unknown, variables: Variables): void {
    const { cmd = step, task, vars, for: items } = fieldsOf(step);
    for (const item of Array.isArray(items) ? listOf(items) : [UNKNOWN]) {
      const inner = withDeclared(scope, { ITEM: item }, variables);
      if (task === undefined) scope.runCode('bash', fill(scope, cmd, inner));
      else {
        const passed = [...withDeclared(scope, vars, inner)].filter(([name]) => name in fieldsOf(vars));
        this.run(fill(scope, task, inner), new Map(passed), scope.depth);
      }
    }
  }

  #runIncluded(name: string, passed: Variables, depth: number): boolean {
    const scope = this.scope.with({ depth }).in(parentOf(this.path));
    return Object.entries(fieldsOf(this.#file.includes)).some(([space, include]) => {
      const { taskfile = include, dir, vars, flatten, aliases } = fieldsOf(include);
      const [first = '', ...rest] = name.split(':');
      if (!flatten && first !== space && !listOf(aliases).includes(first)) return false;
      const named = scope.resolve(fill(scope, taskfile, this.#variables));
      const file = scope.run.disk.isFolder(named) ? findIn(scope, named, NAMES) : named;
      if (file === undefined) return false;
      const folder = dir === undefined ? this.scope.cwd : fill(scope, dir, this.#variables);
      const included = new Taskfile(scope.deeper().in(folder), file, withDeclared(scope, vars, this.#variables));
      return included.run(flatten ? name : rest.join(':') || 'default', passed);
    });
  }
}

export const task: Program = (outer, args, name) => {
  const options = new Options(args, OPTIONS);
  if (options.has('--dry', '--list', '--list-all', '--summary', '--status', '--help', '--version')) return;
  const { operands, dashesAt = operands.length } = options;
  const { given, names } = splitAssignments(operands.slice(0, dashesAt));
  given.set('CLI_ARGS', operands.slice(dashesAt).map(shellWord).join(' '));
  const scope = outer.in(options.has('--global') ? outer.places.home : options.value('--dir'));
  const named = options.value('--taskfile');
  const file = named === undefined || scope.site ? findUpwards(scope, NAMES) : scope.resolve(named);
  followRecipes(scope, { name, args: names, file, hasVariables: names.length < operands.length }, (inner, found) => {
    const taskfile = new Taskfile(inner.in(parentOf(found)), found, given);
    return (names.length > 0 ? names : ['default']).map((each) => taskfile.run(each)).every(Boolean);
  });
};

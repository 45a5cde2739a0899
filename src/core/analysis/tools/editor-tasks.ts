import { parseJsonObject } from '../../policy/jsonc';
import { fieldsOf, recordsOf, type Fields } from '../../record';
import { quote } from '../../shell-word';
import { childOf, hasDrive, nameOf } from '../paths';
import { LIMITS } from '../run';
import type { AnalysisScope } from '../scope';
import { token, withoutMarks } from '../values';

// VS Code's tasks, as `.vscode/tasks.json` defines them.

/** Follows the task with this id, and those that it depends on. An id is a label, which may come after a type. */
export function runTask(outer: AnalysisScope, id: string): void {
  outer.note('ProcessExec');
  // The editor looks in every root of its window, whichever one the call names.
  const folders = [...new Set([outer.cwd, ...outer.places.workspace.folders])];
  for (const scope of folders.map((folder) => outer.in(folder))) {
    const tasks = tasksIn(scope);
    const named = tasks.filter((task, index) => idsOf(task, index).includes(id));
    const seen = new Set<Fields>();
    for (const task of named) follow(scope, task, tasks, seen);
    if (named.length > 0) return;
  }
  // The editor makes a task of each script in package.json.
  const script = /^npm: (.+)/.exec(id)?.[1];
  if (script) outer.runProgram(['npm', 'run', script]);
}

/** Each with the file's defaults, and with what it says for this system. */
function tasksIn(scope: AnalysisScope): Fields[] {
  const file = childOf(scope.cwd, '.vscode/tasks.json');
  const { home } = scope.places;
  const system = hasDrive(home) ? 'windows' : home.startsWith('/Users/') ? 'osx' : 'linux';
  const here = (fields: Fields): Fields => ({ ...fields, ...fieldsOf(fields[system]) });
  try {
    const { tasks, options, command } = here(parseJsonObject(scope.run.disk.readText(file, LIMITS.scriptBytes) ?? ''));
    return recordsOf(tasks).map((task) => ({ options, command, ...here(task) }));
  } catch (error) {
    // The editor runs what it can make out of a broken file.
    scope.run.addFault(`${file} could not be read`, error);
    scope.unreadable(`runs a task from ${file}, which is not valid JSON`);
    return [];
  }
}

function idsOf({ type, label, script, command }: Fields, index: number): string[] {
  const name = textOf(label ?? script ?? command);
  return [name, `${textOf(type)}: ${name}`, `${textOf(type)}: ${index}`];
}

function follow(root: AnalysisScope, task: Fields, tasks: readonly Fields[], seen: Set<Fields>): void {
  if (seen.has(task)) return;
  seen.add(task);
  for (const id of [task.dependsOn ?? []].flat().map(textOf)) {
    const needed = tasks.find((other, index) => idsOf(other, index).includes(id));
    if (needed) follow(root.deeper(), needed, tasks, seen);
    else if (id.startsWith('npm: ')) root.runProgram(['npm', 'run', id.slice('npm: '.length)]);
  }
  const filled = (value: unknown): string => withVariables(root, textOf(value));
  const { cwd, env } = fieldsOf(task.options);
  const variables = Object.entries(fieldsOf(env)).map(([name, value]) => [name, filled(value)] as const);
  const scope = root.in(filled(cwd ?? task.path) || undefined).withVariables(variables);
  const [command, args] = [filled(task.command), [task.args ?? []].flat().map(filled)];
  if (task.type === 'npm') return scope.runProgram(['npm', 'run', filled(task.script)]);
  if (command === '') return;
  if (task.type === 'process') return scope.runProgram([command, ...args]);
  // The editor quotes only an argument that holds a space.
  const line = [command, ...args.map((arg) => (/\s/.test(arg) ? quote(arg) : arg))].join(' ');
  scope.runCode(hasDrive(root.places.home) ? 'powershell' : 'bash', line);
}

/** A word may also be given as `{ value, quoting }`, and a dependency as `{ task }`. */
function textOf(value: unknown): string {
  const text = typeof value === 'string' ? value : (fieldsOf(value).value ?? fieldsOf(value).task);
  return typeof text === 'string' ? withoutMarks(text) : '';
}

function withVariables({ cwd, places }: AnalysisScope, text: string): string {
  const known = new Map([
    ...['workspaceFolder', 'workspaceRoot', 'cwd'].map((name) => [name, cwd] as const),
    ['workspaceFolderBasename', nameOf(cwd)],
    ['userHome', places.home],
    ['env:HOME', places.home],
    ['pathSeparator', '/'],
    ['/', '/'],
  ]);
  return text.replace(/\$\{([^{}]+)\}/g, (whole, name: string) => known.get(name) ?? token('unknown', whole));
}

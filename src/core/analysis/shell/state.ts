import type { Function as FunctionNode, ParsedScript } from 'unbash';
import { isSystemFolder } from '../files/zones';
import type { AnalysisScope } from '../scope';
import { isSecretName } from '../secret-names';
import { token, UNKNOWN } from '../values';

export interface Variable {
  values: readonly string[];
  exported: boolean;
  /** The assignment was skipped on the way here, so the variable may really be empty. */
  isSkipped?: boolean;
}

/** One way that the shell could stand. Where it might have gone either way, there are several. */
export interface State {
  cwd: string;
  folderStack: readonly string[];
  variables: ReadonlyMap<string, Variable>;
  /** `$0`, `$1` and on. */
  args: readonly string[];
  functions: ReadonlyMap<string, { body: FunctionNode['body']; source: string }>;
  /** The `set -o` and `shopt` options that are on. */
  options: ReadonlySet<string>;
}

/** The states in which a command may succeed, and those in which it may fail. */
export interface ExitStates {
  ok: readonly State[];
  failed: readonly State[];
}

/** What is the same for every state, at one point of a script. */
export interface Frame {
  scope: AnalysisScope;
  /** The text that the nodes' positions refer to. */
  source: string;
  traps: string[];
  /** Where the states go that leave by `exit`, `return`, `break` and `continue`. */
  jumps: Partial<Record<string, State[]>>;
  activeFunctions: readonly string[];
  /** The commands of the `&&` chain that ends the action, which may be a chain of one. */
  preconditions: ReadonlySet<unknown>;
  interpreter: Interpreter;
}

export interface Interpreter {
  /** Runs text in the present shell, as `eval` does. */
  text(frame: Frame, text: string, state: State): ExitStates;
  call(frame: Frame, name: string, args: readonly string[], state: State): ExitStates;
  /** Runs a substitution in a subshell, and gives what it prints. */
  substitute(frame: Frame, script: ParsedScript | undefined, state: State): string;
}

export const NOWHERE: ExitStates = { ok: [], failed: [] };
const MAX_STATES = 8;

export function either(...states: State[]): ExitStates {
  return { ok: states, failed: states };
}

export function initialState(scope: AnalysisScope, args: readonly string[]): State {
  const variables = new Map([...scope.env].map(([name, value]) => [name, { values: [value], exported: true }]));
  return { cwd: scope.cwd, folderStack: [], variables, args, functions: new Map(), options: new Set() };
}

export function assign(state: State, name: string, values: readonly string[], exported?: boolean): State {
  const isExported = exported ?? state.variables.get(name)?.exported ?? state.options.has('allexport');
  return { ...state, variables: new Map(state.variables).set(name, { values, exported: isExported }) };
}

/** The scope for a program that this shell starts. */
export function scopeFor(scope: AnalysisScope, { cwd, variables }: State): AnalysisScope {
  const env = new Map<string, string>();
  for (const [name, { values, exported }] of variables) if (exported) env.set(name, values[0] ?? '');
  scope.run.spend(variables.size / 100);
  return scope.with({ cwd, env });
}

/** A variable that the action has not set. */
export function inherited(scope: AnalysisScope, name: string): string {
  const { home, temp, belayHome } = scope.places;
  if (name === 'HOME' || name === 'USERPROFILE') return scope.site ? '/home/remote' : home;
  if (['TMPDIR', 'TMP', 'TEMP'].includes(name)) return scope.site ? '/tmp' : (temp[0] ?? '/tmp');
  if (name === 'BELAY_HOME' && !scope.site) return belayHome;
  const managed = name === 'BELAY_MANAGED_POLICY' && !scope.site && scope.places.managedPolicies?.at(-1);
  if (managed) return managed;
  // A lower-case name is a script's own, and `token` is as likely a lexer's.
  return token(name === name.toUpperCase() && isSecretName(name, 'variable') ? 'secretValue' : 'unknown', `$${name}`);
}

/** The distinct states. Past a few, those in one folder become one, in which the variables that differ are unknown. */
export function union(...groups: (readonly State[])[]): State[] {
  const states = [...new Set(groups.flat())];
  if (states.length <= MAX_STATES) return states;
  const byFolder = new Map<string, State>();
  for (const state of states) {
    const cwd = byFolder.has(state.cwd) || byFolder.size < MAX_STATES - 1 ? state.cwd : UNKNOWN;
    const other = byFolder.get(cwd);
    byFolder.set(cwd, { ...(other ? merge(other, state) : state), cwd });
  }
  return [...byFolder.values()];
}

function merge(first: State, second: State): State {
  const variables = new Map([...first.variables, ...second.variables]);
  for (const [name, variable] of variables) {
    const earlier = first.variables.get(name)?.values ?? variable.values;
    const differs = earlier !== variable.values && earlier.join('\0') !== variable.values.join('\0');
    if (differs) variables.set(name, { ...variable, values: [token('unknown', `$${name}`)] });
  }
  return { ...second, variables, functions: new Map([...first.functions, ...second.functions]) };
}

/**
 * After `test && d=$(mktemp -d)`, one state lacks `d`. The name is plainly the command's own, and not one from outside,
 * so that state borrows the value.
 */
export function withSkippedAssignments(states: readonly State[]): readonly State[] {
  if (states.every(({ variables }) => haveSameNames(variables, states[0]?.variables ?? variables))) return states;
  const assigned = new Map(states.flatMap(({ variables }) => [...variables]));
  return states.map((state) => {
    const skipped = [...assigned].filter(([name]) => !state.variables.has(name) && !name.includes(' '));
    if (skipped.length === 0) return state;
    const variables = new Map(state.variables);
    for (const [name, { values }] of skipped) variables.set(name, { values, exported: false, isSkipped: true });
    return { ...state, variables };
  });
}

function haveSameNames(first: State['variables'], second: State['variables']): boolean {
  return first === second || (first.size === second.size && [...first.keys()].every((name) => second.has(name)));
}

/** The state for a word in which it matters that a skipped variable is empty, as in `cd $d` or `rm -rf $d/*`. */
export function withoutSkipped(state: State, word: string, isForBuiltin: boolean): State {
  const [, name = '', rest = ''] = /^\$\{?(\w+)\}?(.*)/.exec(word.replaceAll('"', '')) ?? [];
  if (!state.variables.get(name)?.isSkipped) return state;
  if (!isForBuiltin && !/^(?:\/[.*]*$|:?[-=])/.test(rest) && !isSystemFolder(rest.replace(/\/\*?$/, ''))) return state;
  const variables = new Map(state.variables);
  variables.delete(name);
  return { ...state, variables };
}

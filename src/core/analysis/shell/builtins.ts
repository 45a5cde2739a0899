import { readFile } from '../files/reading';
import { missingMark } from '../files/writing';
import { Options, WRAPPER } from '../options';
import { withinScript } from '../scripts';
import { ENVIRONMENT, isKnown, keepTaintOnly, UNKNOWN } from '../values';
import { lookUp } from './parameters';
import { assign, either, NOWHERE, union, type ExitStates, type Frame, type State } from './state';

type Builtin = (frame: Frame, state: State, args: readonly string[], name: string) => ExitStates;

const SHORT_OPTIONS: Record<string, string> = { e: 'errexit', f: 'noglob', a: 'allexport', x: 'xtrace' };

function succeed(state: State): ExitStates {
  return { ok: [state], failed: [] };
}

const changeFolder: Builtin = (frame, state, args, name) => {
  const [typed] = args.filter((arg) => !/^-[LPe-]$/.test(arg));
  const named = typed === undefined || typed === '-' ? lookUp(frame, state, typed ? 'OLDPWD' : 'HOME')[0] : typed;
  const target = name === 'popd' ? state.folderStack.at(-1) : named;
  if (target === undefined) return { ok: [], failed: [state] };
  const { scope } = frame;
  const cwd = scope.with({ cwd: state.cwd }).resolve(target);
  const pushed = name === 'pushd' ? [...state.folderStack, state.cwd] : state.folderStack;
  const folderStack = name === 'popd' ? pushed.slice(0, -1) : pushed;
  const moved = { ...assign(state, 'OLDPWD', [state.cwd]), cwd, folderStack };
  // A script's author has seen its `cd` work; taking it to fail would put every later step in the wrong folder.
  const isSure = scope.inScript || scope.site !== undefined || scope.run.disk.isFolder(cwd);
  return { ok: [moved], failed: isSure ? [] : [state] };
};

const declare: Builtin = (frame, state, args, name) => {
  const options = new Options(args);
  const exported = name === 'export' || options.has('-x') ? true : undefined;
  if (options.operands.length === 0 && !options.has('-f', '-F') && name !== 'local') frame.scope.print(ENVIRONMENT);
  let next = state;
  for (const operand of options.operands) {
    const [, variable, value] = /^(\w+)(?:=(.*))?$/s.exec(operand) ?? [];
    if (variable === undefined) continue;
    const present = lookUp(frame, next, variable);
    if (options.has('-p')) frame.scope.print(present.join(' '));
    next = assign(next, variable, value === undefined ? present : [value], exported);
  }
  return succeed(next);
};

const setOptions: Builtin = (frame, state, args, name) => {
  if (args.length === 0 && name === 'set') frame.scope.print(ENVIRONMENT);
  const options = new Set(state.options);
  let [isOn, wantsName] = [true, name === 'shopt'];
  for (const [at, arg] of args.entries()) {
    const isFlag = /^[-+]\w+$/.test(arg);
    if (!isFlag && !wantsName) {
      return succeed({
        ...state,
        options,
        args: [state.args[0] ?? UNKNOWN, ...args.slice(arg === '--' ? at + 1 : at)],
      });
    }
    if (isFlag) isOn = name === 'shopt' ? arg !== '-u' : arg.startsWith('-');
    const named = isFlag ? Array.from(arg, (letter) => SHORT_OPTIONS[letter] ?? letter) : [arg];
    for (const option of named) options[isOn ? 'add' : 'delete'](option);
    wantsName = name === 'shopt' || (isFlag && arg.endsWith('o'));
  }
  return succeed({ ...state, options });
};

const read: Builtin = ({ scope }, state, args, name) => {
  const { operands } = new Options(args, '-d= -n= -N= -p= -t= -u=', WRAPPER);
  const lines = (scope.input ?? UNKNOWN).split(/[\n\0]/).filter(Boolean);
  if (name !== 'read') return either(assign(state, operands[0] ?? 'MAPFILE', lines));
  const [line = ''] = lines;
  const names = operands.length > 0 ? operands : ['REPLY'];
  const words = names.length === 1 ? [line] : line.trim().split(/\s+/);
  // With `IFS==`, the first word of a line of settings is only a name.
  const splitsAtEquals = /\bIFS=['"]?=/.test(scope.part.text);
  const valueAt = (at: number): string => {
    if (names.length > 1 && at === 0 && splitsAtEquals && !isKnown(line)) return UNKNOWN;
    if (names.length > 1 && (!isKnown(line) || words.length !== names.length)) return keepTaintOnly(line);
    return words[at] ?? '';
  };
  return either(names.reduce((next, variable, at) => assign(next, variable, [valueAt(at)]), state));
};

const source: Builtin = (frame, state, [file, ...args]) => {
  if (file === undefined) return either(state);
  const scope = frame.scope.with({ cwd: state.cwd });
  scope.note('ProcessExec');
  const text = readFile(scope, file, true);
  // A trace prints each assignment as it runs.
  if (state.options.has('xtrace') && !scope.inScript) scope.with({ output: undefined }).print(text);
  let outcome = either(state);
  withinScript(scope, file, (inner) => {
    const jumps = { ...frame.jumps, return: [] };
    const begun = args.length > 0 ? { ...state, args: [file, ...args] } : state;
    const { ok, failed } = frame.interpreter.text({ ...frame, scope: inner, jumps }, text, begun);
    const ends = union(ok, failed, jumps.return).map((end) => ({ ...end, args: state.args }));
    if (ends.length > 0) outcome = either(...ends.slice(0, 2));
  });
  return outcome;
};

const jump: Builtin = (frame, state, _args, name) => {
  const destination = frame.jumps[name];
  destination?.push(state);
  return destination ? NOWHERE : either(state);
};

/** Only comparisons of known text are decided. What is on disk may change before the test runs. */
export function compareKnown(words: readonly string[]): boolean | undefined {
  const [first = '', second = '', third = ''] = words;
  if (!words.every(isKnown)) return undefined;
  if (words.length === 2 && (first === '-z' || first === '-n')) return (second === '') === (first === '-z');
  if (words.length !== 3) return undefined;
  const difference = /^\d+$/.test(first) && /^\d+$/.test(third) ? Number(first) - Number(third) : undefined;
  if (/^(?:==?|!=)$/.test(second)) return (first === third) === (second !== '!=');
  if (difference === undefined) return undefined;
  const relation = difference === 0 ? /^-(?:eq|le|ge)$/ : difference < 0 ? /^-(?:ne|lt|le)$/ : /^-(?:ne|gt|ge)$/;
  return relation.test(second);
}

export function exitStatesOf(isTrue: boolean | undefined, state: State): ExitStates {
  return { ok: isTrue === false ? [] : [state], failed: isTrue === true ? [] : [state] };
}

/** Both ends of a test for a file are followed, but in the one where it is missing, creating it replaces nothing. */
export function testForFile({ scope }: Frame, state: State, words: readonly string[]): ExitStates | undefined {
  const isNegated = words[0] === '!';
  const [operator = '', typed, extra] = words.slice(isNegated ? 1 : 0);
  if (!/^-[efs]$/.test(operator) || typed === undefined || extra !== undefined) return undefined;
  const path = scope.with({ cwd: state.cwd }).resolve(typed);
  if (!scope.run.disk.existed(path)) return undefined;
  const [present, missing] = [[state], [assign(state, missingMark(path), [''], true)]];
  return isNegated ? { ok: missing, failed: present } : { ok: present, failed: missing };
}

const BUILTINS_BY_NAMES: Record<string, Builtin> = {
  'cd pushd popd': changeFolder,
  'export declare typeset local readonly': declare,
  'set shopt': setOptions,
  setopt(frame, state, args) {
    const names = args.map((arg) => arg.toLowerCase().replaceAll('_', '').replace('globdots', 'dotglob'));
    return setOptions(frame, state, names, 'shopt');
  },
  'read mapfile readarray': read,
  'source .': source,
  'exit return break continue': jump,
  'test ['(frame, state, args, name) {
    const words = name === '[' ? args.slice(0, -1) : args;
    return testForFile(frame, state, words) ?? exitStatesOf(compareKnown(words), state);
  },
  unset: (_frame, state, args) => succeed(args.reduce((next, name) => assign(next, name, []), state)),
  shift: (_frame, state, [count = '1']) => succeed({ ...state, args: state.args.toSpliced(1, Number(count) || 1) }),
  getopts: (_frame, state, [, name = 'opt']) =>
    exitStatesOf(state.args.length > 1 ? undefined : false, assign(state, name, [UNKNOWN])),
  eval: (frame, state, args) => frame.interpreter.text(frame, args.join(' '), state),
  trap(frame, state, args) {
    const [action] = args.filter((arg) => arg !== '--');
    if (action !== undefined && !action.startsWith('-')) frame.traps.push(action);
    return succeed(state);
  },
  alias: (_frame, state, args) =>
    succeed(
      args.reduce((next, arg) => {
        const [, name, value] = /^([^=]+)=(.*)$/s.exec(arg) ?? [];
        return value === undefined ? next : assign(next, `alias ${name ?? ''}`, [value], false);
      }, state),
    ),
};

/** The commands that change the shell itself. */
export const BUILTINS = new Map(
  Object.entries(BUILTINS_BY_NAMES).flatMap(([names, builtin]) =>
    names.split(' ').map((name) => [name, builtin] as const),
  ),
);

import type { Assignment, Command } from 'unbash';
import { quote } from '../../shell-word';
import { applyCustomPatterns } from '../patterns/apply';
import { BUILTINS } from './builtins';
import { lookUp } from './parameters';
import { withRedirects } from './redirects';
import { assign, either, scopeFor, withoutSkipped, type ExitStates, type Frame, type State } from './state';
import { expandText, expandWord } from './words';
import { withForcedRedirects, zshWords } from './zsh';

const SETS_NAMES = /^(?:export|declare|typeset|local|readonly|unset|alias|read)$/;

export function runSimpleCommand(frame: Frame, before: State, command: Command): ExitStates {
  let state = before;
  const words = command.name ? expandWord(frame, state, command.name) : [];
  const { args, redirects } = withForcedRedirects(command);
  const isBuiltin = BUILTINS.has(words[0] ?? '');
  for (const arg of args) {
    if (arg.type === 'Word') {
      for (const word of expandWord(frame, withoutSkipped(before, arg.text, isBuiltin), arg)) words.push(word);
    } else {
      state = runAssignment(frame, state, arg);
      words.push(arg.name);
    }
  }
  frame.scope.run.spend(1 + words.length / 50);
  let prefixed = state;
  for (const part of command.prefix) {
    if (part.type === 'Assignment') prefixed = runAssignment(frame, prefixed, part, words.length > 0 || undefined);
  }
  return withRedirects(frame, state, redirects, (inner) =>
    words.length === 0 ? either(prefixed) : runWords(inner, state, prefixed, words),
  );
}

/** `prefixed` has the assignments that hold for this command alone. */
function runWords(frame: Frame, state: State, prefixed: State, words: readonly string[]): ExitStates {
  const [name = '', ...args] = words;
  const alias = state.variables.get(`alias ${name}`)?.values[0];
  if (alias !== undefined) {
    frame.interpreter.text(frame, [alias, ...args.map(quote)].join(' '), assign(prefixed, `alias ${name}`, []));
  }
  const isOwnName = frame.activeFunctions.at(-1) === name && BUILTINS.has(name);
  if (state.functions.has(name) && !isOwnName) return frame.interpreter.call(frame, name, args, prefixed);
  const isForced = (name === 'builtin' || name === 'command') && BUILTINS.has(args[0] ?? '');
  const builtinName = isForced ? (args.shift() ?? '') : name;
  const builtin = BUILTINS.get(builtinName);
  // Each name that a builtin sets makes a new table of variables.
  if (builtin && SETS_NAMES.test(builtinName))
    frame.scope.run.spend((args.length * (args.length + state.variables.size)) / 200);
  if (builtin) applyCustomPatterns(frame.scope, builtinName, args);
  if (builtin) return builtin(frame, builtinName === 'eval' ? prefixed : state, args, builtinName);
  const scope = scopeFor(frame.scope, prefixed);
  scope.runProgram(zshWords(scope, words));
  return either(state);
}

function runAssignment(frame: Frame, state: State, assignment: Assignment, exported?: boolean): State {
  const { name, value, append, index } = assignment;
  frame.scope.run.spend(state.variables.size / 100);
  if (value.type === 'ArrayValue' || index) {
    const added =
      value.type === 'Word'
        ? [expandText(frame, state, value)]
        : value.elements.flatMap((word) => expandWord(frame, state, word));
    const kept = append || index ? (state.variables.get(name)?.values ?? []) : [];
    return assign(state, name, [...kept, ...added], exported);
  }
  const kept = append ? (lookUp(frame, state, name)[0] ?? '') : '';
  return assign(state, name, [kept + expandText(frame, state, value)], exported);
}

import type { ParameterExpansionPart, Word } from 'unbash';
import { matchesGlob } from '../glob';
import { narrowed } from '../secrets/excerpts';
import { firstCharacters } from '../secrets/line-filters';
import { isKnown, keepTaintOnly, token, UNKNOWN } from '../values';
import { inherited, type Frame, type State } from './state';
import { modified } from './zsh';

/** Values that differ on every run, and so name nothing that is already there. */
const FRESH_NUMBERS = /^(?:\$|!|RANDOM|BASHPID|PPID)$/;
const MAX_MATCHED = 1024;
/** So few characters of a credential only tell which one it is. */
const HARMLESS_SLICE = 8;

export interface OperandReader {
  text(word: Word): string;
  pattern(word: Word): string;
}

export function lookUp({ scope }: Frame, state: State, name: string): readonly string[] {
  if (name === '@' || name === '*') return state.args.slice(1);
  if (name === '#') return [state.args.slice(1).every(isKnown) ? String(Math.max(state.args.length - 1, 0)) : UNKNOWN];
  if (name === '0' || name === 'BASH_SOURCE') return [state.args[0] ?? UNKNOWN];
  if (/^\d+$/.test(name)) return state.args.slice(Number(name), Number(name) + 1);
  if (name === 'PWD') return [state.cwd];
  return state.variables.get(name)?.values ?? [FRESH_NUMBERS.test(name) ? '31337' : inherited(scope, name)];
}

export function expandParameter(
  frame: Frame,
  state: State,
  { parameter, prefix, index, operation, text }: ParameterExpansionPart,
  read: OperandReader,
): readonly string[] {
  const unknown = [token('unknown', text)];
  // zsh's flags, as in `${=list}` or `${(f)list}`, and its modifiers, as in `${file:h}`.
  const [, flags, name = '', modifiers] = /^\$\{(\([@fFzqQou]+\)|[=~^]+)?(\w+)((?::[htraA])*)\}$/.exec(text) ?? [];
  if (flags || modifiers)
    return lookUp(frame, state, name).map((value) => (modifiers ? modified(value, modifiers) : value));
  let values = lookUp(frame, state, parameter);
  const subscript = index ? read.text(index) : /^[@*]$/.test(parameter) ? '@' : '0';
  if (/^\d+$/.test(subscript)) values = values.slice(Number(subscript), Number(subscript) + 1);
  else if (!/^[@*]$/.test(subscript)) values = unknown;
  const [first = ''] = values;
  if (prefix === '#') return unknown;
  if (prefix === '!') values = /^\w+$/.test(first) && !index ? lookUp(frame, state, first) : unknown;
  switch (operation?.type) {
    case undefined:
      return values;
    case 'Default': {
      const operand = read.text(operation.operand);
      const isEmpty = values.length === 0 || (operation.operator.startsWith(':') && values.join('') === '');
      if (operation.operator.endsWith('+')) return isEmpty ? [] : [operand];
      if (operation.operator.endsWith('?')) return isEmpty ? unknown : values;
      // A variable from outside is most likely not set, and then the default is what counts.
      const isFromOutside = first === token('unknown', `$${parameter}`) && !state.variables.has(parameter);
      return isEmpty || (isFromOutside && operand !== '') ? [operand] : values;
    }
    case 'Remove': {
      const pattern = read.pattern(operation.operand);
      return values.map((value) => change(frame, value, pattern, () => trim(value, pattern, operation.operator)));
    }
    case 'Replace': {
      const [pattern, replacement] = [read.pattern(operation.pattern), read.text(operation.replacement)];
      const isPlain = operation.operator.length === 1 || operation.operator === '//';
      if (!isPlain || /[*?[]/.test(pattern)) return values.map(keepTaintOnly);
      const method = operation.operator === '//' ? 'replaceAll' : 'replace';
      return values.map((value) => change(frame, value, pattern, () => value[method](pattern, () => replacement)));
    }
    case 'Slice': {
      const offset = Number(read.text(operation.offset));
      const length = operation.length ? Number(read.text(operation.length)) : Infinity;
      if (subscript === '@')
        return offset >= 0 ? values.slice(index ? offset : Math.max(offset - 1, 0)).slice(0, length) : unknown;
      if (isKnown(first) && !Number.isNaN(offset + length)) return [first.slice(offset).slice(0, length)];
      return (length >= 0 && length <= HARMLESS_SLICE) || (offset < 0 && -offset <= HARMLESS_SLICE)
        ? unknown
        : [
            (offset === 0 && length > 0 && narrowed(frame.scope, first, firstCharacters(length))) ||
              keepTaintOnly(first),
          ];
    }
    default:
      return values.map(keepTaintOnly);
  }
}

function change(frame: Frame, value: string, pattern: string, changed: () => string): string {
  if (!isKnown(value + pattern) || value.length + pattern.length > MAX_MATCHED) return keepTaintOnly(value);
  frame.scope.run.spend(value.length ** 2 / 10_000);
  return changed();
}

function trim(value: string, pattern: string, operator: string): string {
  for (let step = 0; step <= value.length; step++) {
    const size = operator.length === 1 ? step : value.length - step;
    const cut = operator.startsWith('#') ? size : value.length - size;
    const [head, tail] = [value.slice(0, cut), value.slice(cut)];
    if (operator.startsWith('#') ? matchesGlob(pattern, head) : matchesGlob(pattern, tail)) {
      return operator.startsWith('#') ? tail : head;
    }
  }
  return value;
}

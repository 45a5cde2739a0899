import { expandGlob } from '../../files/globbing';
import { splitOutside } from '../../inline/source';
import type { AnalysisScope } from '../../scope';
import { isKnown, token, UNKNOWN } from '../../values';
import { outputOf } from './recipes';

const MAX_DEPTH = 24;
const DEFAULTS = { RM: 'rm -f', MAKE: 'make', CC: 'cc', CXX: 'c++', SHELL: '/bin/sh', MAKEFLAGS: '' };

export interface MakeVariable {
  text: string;
  /** Set with `:=`, so it is not expanded again. */
  isExpanded?: boolean;
}

export const wordsIn = (text = ''): string[] => text.split(/\s+/).filter(Boolean);
const eachWord = (list: string | undefined, change: (word: string) => string): string =>
  wordsIn(list).map(change).join(' ');

/** What `%` stands for, if the word fits the pattern. */
export function stemOf(pattern: string, word: string): string | undefined {
  const [start = '', end] = pattern.split('%');
  if (end === undefined) return pattern === word ? '' : undefined;
  const fits = word.length >= start.length + end.length && word.startsWith(start) && word.endsWith(end);
  return fits ? word.slice(start.length, word.length - end.length) : undefined;
}

function substitute(pattern: string, replacement: string, list: string): string {
  return eachWord(list, (word) => {
    const stem = stemOf(pattern, word);
    // An unknown word may well have fitted, and must not be left as the source that it was made from.
    return stem === undefined ? (isKnown(word) ? word : UNKNOWN) : replacement.replace('%', () => stem);
  });
}

const FUNCTIONS: Record<string, (args: readonly string[], scope: AnalysisScope) => string> = {
  wildcard: ([list], scope) =>
    eachWord(list, (glob) => (isKnown(glob) ? expandGlob(scope, glob).join(' ') : UNKNOWN)).trim(),
  addprefix: ([prefix = '', list]) => eachWord(list, (word) => prefix.trim() + word),
  addsuffix: ([suffix = '', list]) => eachWord(list, (word) => word + suffix.trim()),
  patsubst: ([pattern = '', replacement = '', list = '']) => substitute(pattern.trim(), replacement.trim(), list),
  strip: ([list]) => wordsIn(list).join(' '),
  abspath: ([list], scope) => eachWord(list, (word) => scope.resolve(word)),
};

/** The variables of one run of make. What cannot be worked out becomes an unknown token. */
export class MakeVariables {
  constructor(
    private readonly scope: AnalysisScope,
    /** From the command line. These win over the file's. */
    private readonly given: ReadonlyMap<string, string>,
    private readonly outer?: MakeVariables,
    private readonly own = new Map<string, MakeVariable>(),
  ) {}

  /** For one target, or one `$(call)`. */
  inner(values: Record<string, string> = {}): MakeVariables {
    const own = new Map(Object.entries(values).map(([name, text]) => [name, { text, isExpanded: true }]));
    return new MakeVariables(this.scope, this.given, this, own);
  }

  find(name: string): MakeVariable | undefined {
    const given = this.given.get(name);
    if (given !== undefined) return { text: given };
    if (this.outer) return this.own.get(name) ?? this.outer.find(name);
    const usual: Record<string, string> = {
      ...DEFAULTS,
      CURDIR: this.scope.cwd,
      PWD: this.scope.cwd,
      HOME: this.scope.places.home,
    };
    const text = this.scope.env.get(name) ?? (Object.hasOwn(usual, name) ? usual[name] : undefined);
    return this.own.get(name) ?? (text === undefined ? undefined : { text, isExpanded: true });
  }

  assign(name: string, operator: string, text: string): void {
    const earlier = this.find(name);
    if (operator === '?=' && earlier) return;
    const isExpanded = operator === '+=' ? earlier?.isExpanded : operator !== '=' && operator !== '?=';
    const value = isExpanded ? this.expand(text) : text;
    if (operator === '!=') this.own.set(name, { text: outputOf(this.scope, value), isExpanded });
    else this.own.set(name, { text: operator === '+=' && earlier ? `${earlier.text} ${value}` : value, isExpanded });
  }

  /** `unset` stands for a variable that nothing sets. By default that is unknown, as it may come from outside. */
  expand(text: string, unset?: string, depth = 0): string {
    if (!text.includes('$')) return text;
    if (depth > MAX_DEPTH) return UNKNOWN;
    let result = '';
    let at = 0;
    for (let next = text.indexOf('$'); next >= 0; next = text.indexOf('$', at)) {
      const opener = text.charAt(next + 1);
      const isLong = opener === '(' || opener === '{';
      const end = isLong ? closerOf(text, next + 1) : next + 1;
      const value = opener === '$' ? '$' : this.#value(isLong ? text.slice(next + 2, end) : opener, unset, depth + 1);
      this.scope.run.spend(0.05 + (value.length + end - next) / 500);
      result += text.slice(at, next) + value;
      at = end + 1;
    }
    return result + text.slice(at);
  }

  #value(reference: string, unset: string | undefined, depth: number): string {
    const expand = (text: string): string => this.expand(text, unset, depth);
    const [, called, rest = ''] = /^([a-z-]+)\s+(.*)$/s.exec(reference) ?? [];
    if (called === 'shell') return outputOf(this.scope, expand(rest));
    if (called === 'call') {
      const args = splitOutside(rest, ',').map(expand);
      return this.inner(Object.fromEntries(args.entries())).#value(args[0]?.trim() ?? '', unset, depth + 1);
    }
    if (called !== undefined) {
      const work = Object.hasOwn(FUNCTIONS, called) ? FUNCTIONS[called] : undefined;
      return work?.(splitOutside(rest, ',').map(expand), this.scope) ?? UNKNOWN;
    }
    const [, name = '', from, to = ''] = /^([^:]*)(?::([^=]*)=(.*))?/s.exec(expand(reference)) ?? [];
    const found = this.find(name);
    if (!found) return unset ?? token('unknown', `$(${name})`);
    const value = found.isExpanded ? found.text : expand(found.text);
    if (from === undefined) return value;
    return from.includes('%') ? substitute(from, to, value) : substitute(`%${from}`, `%${to}`, value);
  }
}

/** Where the bracket at `start` closes, or the end of the text. */
function closerOf(text: string, start: number): number {
  const [opener, closer] = text[start] === '(' ? '()' : '{}';
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if (text[at] === opener) depth++;
    else if (text[at] === closer && --depth === 0) return at;
  }
  return text.length;
}

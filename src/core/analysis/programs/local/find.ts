import type { WalkedEntry } from '../../../effect';
import { deleteSelection } from '../../files/deleting';
import { locate } from '../../files/locate';
import { matchesGlob } from '../../glob';
import { Options } from '../../options';
import { nameOf, parentOf } from '../../paths';
import type { FileSelection } from '../../run';
import type { Program, Programs, AnalysisScope } from '../../scope';
import { isKnown } from '../../values';

/** `shown` is the path as find prints it. A test of age, size or owner has no answer here. */
type Test = (entry: WalkedEntry, shown: string) => boolean | undefined;

interface Condition {
  test: Test;
  names?: readonly string[];
}

const ALWAYS: Condition = { test: () => true };
const UNSURE: Condition = { test: () => undefined };
const TAKES_VALUE =
  /^-(?:i?(?:name|path|wholename|regex|lname)|x?type|[acmB](?:time|min|newer)|newer\w*|size|perm|user|group|[ug]id|inum|links|samefile|fstype|used|m(?:ax|in)depth|regextype|f?printf|fprint0?|fls|context)$/;
const KINDS: Record<string, string> = { file: 'f', folder: 'd', link: 'l' };

function all(first: Condition, second: Condition): Condition {
  return {
    test: (...entry) => combine(first.test(...entry), second.test(...entry), false),
    names: second.names ?? first.names,
  };
}

function any(first: Condition, second: Condition): Condition {
  const names = first.names && second.names && [...first.names, ...second.names];
  return { test: (...entry) => combine(first.test(...entry), second.test(...entry), true), names };
}

function not({ test }: Condition): Condition {
  return {
    test: (...entry) => {
      const value = test(...entry);
      return value === undefined ? undefined : !value;
    },
  };
}

function combine(first: boolean | undefined, second: boolean | undefined, decisive: boolean): boolean | undefined {
  if (first === decisive || second === decisive) return decisive;
  return first === undefined || second === undefined ? undefined : !decisive;
}

/** Reads find's expression, noting for each action the condition under which it is reached. */
class Expression {
  readonly actions: { argv: string[]; when: Condition }[] = [];
  readonly pruned: Condition[] = [];
  readonly depth = { min: 0, max: Infinity };
  readonly whole: Condition;

  constructor(private readonly words: string[]) {
    this.whole = this.#alternatives(ALWAYS);
  }

  #alternatives(reached: Condition): Condition {
    let value = this.#sequence(reached);
    while (/^(?:-o|-or|,)$/.test(this.words[0] ?? '')) {
      value = any(value, this.#sequence(this.words.shift() === ',' ? reached : all(reached, not(value))));
    }
    return value;
  }

  #sequence(reached: Condition): Condition {
    let value = ALWAYS;
    while (!/^(?:-o|-or|,|\))$/.test(this.words[0] ?? ')')) value = all(value, this.#primary(all(reached, value)));
    return value;
  }

  #primary(reached: Condition): Condition {
    const word = this.words.shift() ?? '';
    if (word === '!' || word === '-not') return not(this.#primary(reached));
    if (word === '(') {
      const inner = this.#alternatives(reached);
      this.words.shift();
      return inner;
    }
    if (TAKES_VALUE.test(word)) return this.#withValue(word, this.words.shift() ?? '', reached);
    if (/^-(?:exec|ok)(?:dir)?$/.test(word)) {
      const end = this.words.findIndex((each, at) => each === ';' || (each === '+' && this.words[at - 1] === '{}'));
      const argv = this.words.splice(0, end < 0 ? this.words.length : end + 1).slice(0, end < 0 ? undefined : -1);
      this.actions.push({ argv, when: reached });
      return UNSURE;
    }
    if (/^-(?:delete|print0?|ls)$/.test(word)) this.actions.push({ argv: [word], when: reached });
    if (word === '-prune') this.pruned.push(reached);
    // Nothing is lost with an empty file or folder.
    if (word === '-empty') return { test: () => undefined, names: [] };
    return /^-(?:a|and|delete|print0?|ls|prune|depth|xdev|mount|true|follow)$/.test(word) ? ALWAYS : UNSURE;
  }

  #withValue(word: string, value: string, reached: Condition): Condition {
    const fits = (text: string): boolean =>
      word.startsWith('-i') ? matchesGlob(value.toLowerCase(), text.toLowerCase()) : matchesGlob(value, text);
    if (!isKnown(value)) return UNSURE;
    if (/^-i?name$/.test(word))
      return { test: ({ path }) => fits(nameOf(path)), names: value === '*' ? undefined : [value] };
    if (/^-i?(?:path|wholename)$/.test(word)) return { test: (_entry, shown) => fits(shown), names: [value] };
    if (word === '-type') return { test: ({ kind }) => value.includes(KINDS[kind] ?? 's') };
    if (word === '-printf') this.actions.push({ argv: ['-print'], when: reached });
    if (word === '-maxdepth' || word === '-mindepth') this.depth[word === '-maxdepth' ? 'max' : 'min'] = Number(value);
    return /depth|print/.test(word) ? ALWAYS : UNSURE;
  }
}

function selectionFor(scope: AnalysisScope, typed: string, expression: Expression, when: Condition): FileSelection {
  const root = scope.site ? scope.resolve(typed) : locate(scope, typed, false).path;
  const shown = (path: string): string => typed.replace(/\/$/, '') + path.slice(root === '/' ? 0 : root.length);
  const isPruned = ({ path, depth }: WalkedEntry): boolean => {
    if (depth === 0 || expression.pruned.length === 0) return false;
    const above: WalkedEntry = { path: parentOf(path), depth: depth - 1, kind: 'folder' };
    return expression.pruned.some(({ test }) => test(above, shown(above.path)) === true) || isPruned(above);
  };
  const { min, max } = expression.depth;
  return {
    root,
    names: when.names,
    accepts: (entry) =>
      when.names?.length !== 0 &&
      entry.depth >= min &&
      entry.depth <= max &&
      when.test(entry, shown(entry.path)) !== false &&
      !isPruned(entry),
  };
}

function runOn(scope: AnalysisScope, argv: readonly string[], selection: FileSelection): void {
  const found = scope.run.select(selection);
  scope.runProgram(argv.map((word) => word.replaceAll('{}', found)));
}

const find: Program = (scope, args) => {
  const words = args.slice(
    Math.max(
      args.findIndex((arg) => !/^-[HLPEX]$/.test(arg)),
      0,
    ),
  );
  const rootCount = words.findIndex((word) => /^[-(!]/.test(word));
  const roots = words.splice(0, rootCount < 0 ? words.length : rootCount);
  scope.run.spend(words.length ** 2 / 100);
  const expression = new Expression(words);
  const actions = expression.actions.length > 0 ? expression.actions : [{ argv: ['-print'], when: expression.whole }];
  for (const root of roots.length > 0 ? roots : ['.']) {
    for (const { argv, when } of actions) {
      const [verb = ''] = argv;
      if (verb !== '-delete' && verb.startsWith('-') && !scope.output) continue;
      const listed = selectionFor(scope, args[0] === '-L' ? `${root}/` : root, expression, when);
      const selection = { ...listed, isExact: true };
      if (verb === '-delete') deleteSelection(scope, selection, false);
      else if (verb.startsWith('-')) scope.print(`${scope.run.select(selection)}\n`);
      else runOn(scope, argv, selection);
    }
  }
};

const fd: Program = (scope, args) => {
  const execAt = args.findIndex((arg) => /^(?:-[xX]|--exec(?:-batch)?)$/.test(arg));
  const options = new Options(
    execAt < 0 ? args : args.slice(0, execAt),
    '-e|--extension= -t|--type= -E|--exclude= -d|--max-depth= -g|--glob -H|--hidden',
  );
  const [pattern = '', root = '.'] = options.operands;
  const plain = /^(\^?)((?:[\w-]|\\?\.)+)(\$?)$/.exec(pattern);
  const fromPattern =
    plain && pattern !== '.'
      ? [`${plain[1] ? '' : '*'}${plain[2]?.replaceAll('\\', '') ?? ''}${plain[3] ? '' : '*'}`]
      : undefined;
  const extensions = options.values('--extension').map((extension) => `*.${extension}`);
  const globs = options.has('--glob') ? [pattern] : extensions.length > 0 ? extensions : fromPattern;
  const selection: FileSelection = {
    root: scope.resolve(root),
    names: globs,
    accepts: ({ path, depth }) =>
      depth > 0 &&
      (options.has('--hidden') || !path.includes('/.git')) &&
      (globs?.some((glob) => matchesGlob(glob, nameOf(path))) ?? true),
  };
  const argv = args.slice(execAt + 1).filter((arg) => arg !== ';');
  if (execAt < 0) scope.print(`${scope.run.select(selection)}\n`);
  else runOn(scope, argv.includes('{}') ? argv : [...argv, '{}'], selection);
};

export const FINDERS: Programs = { find, 'fd fdfind': fd };

import { expandGlob } from '../files/globbing';
import { expandHome, parentOf } from '../paths';
import type { Language } from '../run';
import type { AnalysisScope } from '../scope';
import { inherited } from '../shell/state';
import { holds, UNKNOWN } from '../values';

const QUOTED = String.raw`"(?:[^"\\\n]|\\[^])*"?|'(?:[^'\\\n]|\\[^])*'?`;
const LEXERS: Partial<Record<Language, RegExp>> = {
  python: new RegExp(String.raw`"""[^]*?"""|'''[^]*?'''|${QUOTED}|#.*`, 'g'),
  javascript: new RegExp(String.raw`${QUOTED}|\x60[^\x60]*\x60|//.*|/\*[^]*?(?:\*/|$)`, 'g'),
};
const OTHER_LEXER = new RegExp(String.raw`${QUOTED}|\x60[^\x60]*\x60|(?<!\$)#.*`, 'g');
const VARIABLE = /(?:environ|getenv|\benv|ENV)(?:\.get|\.fetch)?(?:[[({](§\d+§)|[.{](\w+))/;
export const MAX_EXPRESSION = 600;
const MAX_STEPS = 8;

interface Binding {
  expression: string;
  at: number;
  isLoop: boolean;
}

/** Splits at the separators that are outside all brackets, and stops at a bracket that closes an outer one. */
export function splitOutside(text: string, separators: string): string[] {
  const parts = [''];
  let depth = 0;
  for (const character of text) {
    if ('([{'.includes(character)) depth++;
    if (')]}'.includes(character) && --depth < 0) break;
    parts.push(depth === 0 && separators.includes(character) ? '' : (parts.pop() ?? '') + character);
  }
  return parts.map((part) => part.trim());
}

/** A program with its comments gone and each string replaced by `§n§`, so that data is never taken for code. */
export class Source {
  readonly code: string;
  readonly strings: string[] = [];
  readonly #searches = new Map<string, RegExpExecArray[]>();

  constructor(
    private readonly scope: AnalysisScope,
    private readonly language: Language,
    text: string,
    private readonly args: readonly string[],
  ) {
    this.code = this.#lex(text.replaceAll('§', '?'));
  }

  #lex(text: string): string {
    return text.replace(LEXERS[this.language] ?? OTHER_LEXER, (found) => {
      if (/^[#/]/.test(found)) return '';
      const width = found.length >= 6 && /^(?:"""|''')/.test(found) ? 3 : 1;
      const index = this.strings.push(found.slice(width, -width).replace(/\\(["'\\])/g, '$1')) - 1;
      if (!found.startsWith('`')) return `§${index}§`;
      return this.language === 'javascript' ? `f§${index}§` : `system(§${index}§)`;
    });
  }

  /** Every match of a pattern in the code, which is searched only once for each. */
  search(pattern: string): RegExpExecArray[] {
    let found = this.#searches.get(pattern);
    if (!found) {
      this.scope.run.spend(this.code.length / 2000);
      this.#searches.set(pattern, (found = [...this.code.matchAll(new RegExp(pattern, 'g'))]));
    }
    return found;
  }

  /** If the expression is a string, its text with each interpolation replaced. */
  fill(expression: string, valueOf: (hole: string) => string): string | undefined {
    const [, prefix = '', index] = /^([a-z]{0,2})§(\d+)§$/.exec(expression) ?? [];
    const holes = prefix.includes('f') ? /\$?\{([^{}]*)\}/g : /#\{([^{}]*)\}|(\$ENV\{\w+\})/g;
    return this.strings[Number(index)]?.replace(holes, (_whole, inner?: string, variable?: unknown) =>
      valueOf(this.#lex(inner ?? String(variable))),
    );
  }

  /** The values that an expression at position `at` may have. A list gives one for each element. */
  values(expression: string, at: number, steps = 0): string[] {
    const text = expression.trim();
    if (steps > MAX_STEPS || text.length > MAX_EXPRESSION) return [UNKNOWN];
    this.scope.run.spend(0.2);
    const all = (inner: string): string[] => this.values(inner, at, steps + 1);
    const one = (inner: string): string => all(inner)[0] ?? UNKNOWN;
    for (const operator of ['+', '/']) {
      const parts = splitOutside(text, operator);
      if (parts.length > 1) return [parts.map(one).join(operator === '/' ? '/' : '')];
    }
    const filled = this.fill(text, one);
    if (filled !== undefined) return [filled];
    if (/^[[(]/.test(text)) return splitOutside(text.slice(1), ',').filter(Boolean).flatMap(all);
    const [, quoted, bare] = VARIABLE.exec(text.slice(0, 40)) ?? [];
    const variable = quoted ? one(quoted) : bare;
    if (variable !== undefined && !/^[\w.]*(?:join|Path)\(/.test(text))
      return [this.scope.env.get(variable) ?? inherited(this.scope, variable)];
    if (/^(?:sys\.argv\[1\]|process\.argv\[[12]\]|ARGV\[0\])$/.test(text)) return [this.args[1] ?? UNKNOWN];
    if (/^__(?:file__|dirname)$/.test(text))
      return [this.scope.resolve(`${this.args[0] ?? '.'}${text === '__dirname' ? '/..' : ''}`)];
    if (/^\$?\w+$/.test(text)) {
      const bound = this.binding(text, at);
      return bound ? this.values(bound.expression.replace(/ if .*/, ''), bound.at, steps + 1) : [UNKNOWN];
    }
    return this.#call(text.replace(/^require\(§\d+§\)\./, ''), all, one);
  }

  #call(text: string, all: (text: string) => string[], one: (text: string) => string): string[] {
    const { scope } = this;
    const [, receiver, method, pattern = ''] =
      /^(.+)\.(expanduser|resolve|absolute|r?glob|iterdir)\((§\d+§)?\)$/.exec(text) ?? [];
    const isMethod = receiver !== undefined && !/^(?:glob|Dir|path|os\.path)$/.test(receiver);
    if (isMethod && /glob|iterdir/.test(method ?? '')) {
      return expandGlob(scope, `${one(receiver)}/${method === 'rglob' ? '**/' : ''}${pattern ? one(pattern) : '*'}`, {
        deep: true,
      });
    }
    if (isMethod) return [expandHome(one(receiver), scope.places.home)];
    if (/^\w+\.path$/.test(text)) return all(text.slice(0, -'.path'.length));
    if (text.endsWith('.parent')) return [parentOf(scope.resolve(one(text.slice(0, -'.parent'.length))))];
    const [, name = '', rest = ''] = /^(?:[\w:]+\.)*(\w+)(?:[( ](.*))?$/s.exec(text) ?? [];
    const args = splitOutside(rest, ',');
    if (['home', 'homedir'].includes(name)) return [inherited(scope, 'HOME')];
    if (['getcwd', 'cwd', 'pwd'].includes(name)) return [scope.cwd];
    if (['gettempdir', 'tmpdir'].includes(name)) return [inherited(scope, 'TMPDIR')];
    if (/^mk[ds]?te?mp|Temporary/.test(name)) return [`${inherited(scope, 'TMPDIR')}/tmp${scope.run.nextSerial()}`];
    if (/^glob(?:Sync)?$/.test(name)) return expandGlob(scope, one(args[0] ?? ''), { deep: true });
    if (['listdir', 'scandir', 'readdirSync', 'walk'].includes(name)) {
      // Of the conditions that pick from a listing, only one on the ending can be read.
      const ending = this.search(String.raw`(?<!not |!)\b\w+\.ends[wW]ith\((§\d+§)\)`)[0]?.[1];
      if (name === 'walk' && ending === undefined && this.search('if ').length > 0) return [UNKNOWN];
      const glob = `${name === 'walk' ? '**/' : ''}*${ending ? one(ending) : ''}`;
      return expandGlob(scope, `${args[0] ? one(args[0]) : '.'}/${glob}`, { deep: true });
    }
    if (name === 'dirname') return [parentOf(scope.resolve(one(args[0] ?? '')))];
    if (!['join', 'resolve', 'Path', 'str', 'text', 'abspath', 'realpath', 'expanduser', 'expand_path'].includes(name))
      return [UNKNOWN];
    const last = args.pop() ?? '';
    const start = args.map((arg) => `${one(arg)}/`).join('');
    // The entries of a listing already have their folder.
    const isWhole = (end: string): boolean =>
      end.startsWith('/') || (/^\w+$/.test(last) && end.startsWith(start)) || holds(end, 'selection');
    return all(last).map((end) => expandHome(isWhole(end) ? end : start + end, scope.places.home));
  }

  /** The nearest earlier assignment or `with`, or the loop that the name belongs to. */
  binding(name: string, at: number): Binding | undefined {
    const escaped = name.replace('$', '\\$');
    const all = this.search(String.raw`(?<![\w.])${escaped}(?: *=(?![=>])| (?:in|of) )| as ${escaped}\b`);
    this.scope.run.spend(all.length / 500);
    // A comprehension names its variable after using it.
    const ahead = all.find(
      ({ index }) =>
        index > at && index < at + MAX_EXPRESSION && /^[^\n;]* for (?:\w+, ?)?$/.test(this.code.slice(at, index)),
    );
    const found = ahead ?? all.findLast(({ index }) => index < at);
    if (!found) return this.#parameter(escaped, at);
    if (found[0].startsWith(' as ')) {
      const expression = /with ([^\n]*)$/.exec(this.code.slice(Math.max(found.index - 200, 0), found.index))?.[1] ?? '';
      return { expression: splitOutside(expression, ',').at(-1) ?? '', at: found.index, isLoop: false };
    }
    const start = found.index + found[0].length;
    const [expression = ''] = splitOutside(this.code.slice(start, start + MAX_EXPRESSION), '\n;:,');
    return { expression, at: found.index, isLoop: / (?:in|of) $/.test(found[0]) };
  }

  /** The first parameter of a callback for each element, or of a helper that a one-off program defines and calls. */
  #parameter(name: string, at: number): Binding | undefined {
    const before = this.code.slice(Math.max(at - MAX_EXPRESSION, 0), at);
    const each = new RegExp(
      String.raw`(\[[^[\]]*\]|(?<![\w.])[\w.]+(?:\([^()]*\))?)\.(?:forEach|map)\(\(?${name}\b`,
    ).exec(before)?.[1];
    if (each !== undefined) return { expression: each, at, isLoop: true };
    const helper = new RegExp(String.raw`(?:def|function|const) (\w+)(?: = )?\(${name}\b`).exec(before)?.[1];
    if (helper === undefined || this.scope.inScript) return undefined;
    const calls = this.search(String.raw`(?<![\w.])${helper}\((f?§\d+§)`);
    const given = calls.slice(0, 50).map(([, string]) => string);
    return given.length > 0 ? { expression: `[${given.join()}]`, at: this.code.length, isLoop: false } : undefined;
  }
}

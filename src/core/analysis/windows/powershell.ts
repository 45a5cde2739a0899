import { edit, overwrite } from '../files/writing';
import type { AnalysisScope } from '../scope';
import { judgeByWords } from '../shell/unparsed';
import { ENVIRONMENT } from '../values';
import { runCmdlet } from './cmdlets';
import { STOP_PARSING } from './command-line';
import { whereMissing, windowsPath, windowsVariable } from './paths';

const STRING = /'(?:[^']|'')*'|"(?:`[^]|""|[^"`])*"/.source;
const TOKENS = new RegExp(
  [
    /<#[^]*?(?:#>|$)|#.*|`\r?\n|@(['"])\r?\n[^]*?\n\1@|&&|\|\||[\d*]?>>?(?:&\d)?|[$@]?\(|[;|\n){},=]/.source,
    /(?<=(?:^|\s)--%[ \t])(?:"[^"\n]*"|[^|\r\n])+/.source,
    // A word that opens with a quote ends with that string, so `"a \"b\""` is the two words `a \` and `b\`.
    String.raw`(?:${STRING})(?:\.\w+)*`,
    `(?:${STRING}|${/\$\{[^}]*\}|`.|[^\s;|(){},'"`>=]|(?<=[\w-])=(?<!\$[\w:]+=)/.source})+|['"]`,
  ].join('|'),
  'g',
);
const VARIABLE = /`(.)|\$\(\$(?:env:)?(\w+)\)|\$\{(?:env:)?(\w+)\}|\$(?:env:)?(\w+)(?:\.(?:FullName|Path))?/gi;
/** Up to the brace that opens either branch. */
const TESTS_PATH = /^if\s*\(\s*(-not|!)?[\s(]*Test-Path\s+(?:-\w+\s+)?([^\s)]+)[\s)]*(\{[^{}]*\}\s*else\s*)?\{$/i;
/** Methods of .NET's File and Directory, as the cmdlets that do the same. */
const STATIC_METHODS: [RegExp, string[]][] = [
  [/(?:directory|file)\]::delete$/i, ['remove-item', '-recurse']],
  [/file\]::writeall\w+$/i, ['set-content']],
  [/file\]::readall\w+$/i, ['get-content']],
];

function expand(scope: AnalysisScope, word: string): string {
  const substitute = (text: string): string =>
    text.replace(VARIABLE, (_whole, escaped?: string, ...names: unknown[]) => {
      const name = String(names.find((each) => typeof each === 'string'));
      return escaped ?? (/^(?:null|true|false)$/i.test(name) ? name : windowsVariable(scope, name));
    });
  return word.replace(
    /'([^']*(?:''[^']*)*)'|"((?:`[^]|""|[^"`])*)"|(?:`.|[^'"])+/g,
    (whole, single?: string, double?: string) =>
      single?.replaceAll("''", "'") ??
      substitute(double?.replace(/`.|""/g, (pair) => (pair === '""' ? '`"' : pair)) ?? whole),
  );
}

/** Reads statements until the bracket that closes them. Every block is taken to run. */
class Reader {
  readonly #tokens: RegExpExecArray[];
  #at = 0;

  constructor(private readonly text: string) {
    // PowerShell takes typographic quotes for plain ones.
    const plain = text.replace(/[“”„]/g, '"').replace(/[‘’‚‛]/g, "'");
    this.#tokens = [...plain.matchAll(TOKENS)].filter(([word]) => !/^(?:<?#|`\r?\n)/.test(word));
  }

  get isDone(): boolean {
    return this.#at >= this.#tokens.length;
  }

  /** Gives the scope in which the last of them leaves the shell. */
  statements(outer: AnalysisScope): AnalysisScope {
    let scope = outer;
    while (!this.isDone && !/^[)}]$/.test(this.#peek())) {
      if (/^(?:[;\n]|&&|\|\|)$/.test(this.#peek())) this.#at++;
      else if (this.#peek().startsWith('$') && /^(?:=|in)$/i.test(this.#peek(1))) {
        const name = this.#peek()
          .replace(/^\$(?:env:)?/i, '')
          .toUpperCase();
        this.#at += 2;
        const isTable = this.#peek() === '@' && this.#peek(1) === '{';
        if (isTable) this.#tables.set(`@${name}`, this.#parametersInTable(scope));
        scope = scope.withVariables([[name, scope.capture((inner) => this.#pipeline(inner)).trim()]]);
        this.#bound = scope.env;
      } else {
        const { cwd, env } = this.#pipeline(scope);
        scope = scope.with({ cwd, env });
      }
    }
    this.#at++;
    return scope;
  }

  /** The variables of the latest assignment, which the body of a `foreach` needs. */
  #bound: AnalysisScope['env'] = new Map();

  /** The arguments that `@name` stands for, where `$name` is a table. */
  readonly #tables = new Map<string, string[]>();

  /** Looks ahead at `@{ Path = 'src'; Recurse = $true }`, and uses up no token. */
  #parametersInTable(scope: AnalysisScope): string[] {
    const parameters: string[] = [];
    for (let ahead = 2; !/^\}?$/.test(this.#peek(ahead)); ahead++) {
      scope.run.spend(0.2);
      const word = this.#peek(ahead);
      const pair = this.#peek(ahead + 1) === '=' ? [word, this.#peek(ahead + 2)] : /^(\w+)=(.+)/s.exec(word)?.slice(1);
      if (pair) parameters.push(`-${pair.map((part) => expand(scope, part)).join(':')}`);
    }
    return parameters;
  }

  #isDoubted = false;

  /** PowerShell runs none of such text, but it may be this reader that is wrong. */
  #doubt(scope: AnalysisScope): void {
    if (!this.#isDoubted) judgeByWords(scope, this.text, 'a quotation is not closed');
    this.#isDoubted = true;
  }

  #peek(ahead = 0): string {
    return this.#tokens[this.#at + ahead]?.[0] ?? '';
  }

  #pipeline(scope: AnalysisScope): AnalysisScope {
    const start = this.#tokens[this.#at]?.index;
    let { input } = scope;
    let after = scope;
    do input = scope.with({ input }).capture((inner) => (after = this.#command(inner, start)));
    while (this.#peek() === '|' && ++this.#at);
    after.with({ output: scope.output }).print(input);
    return after;
  }

  #command(outer: AnalysisScope, start: number | undefined): AnalysisScope {
    const words: string[] = [];
    const isValue = /^["'$@(]/.test(this.#peek());
    while (!this.isDone && !/^(?:[;|\n)}]|&&|\|\|)$/.test(this.#peek())) {
      const isListed = this.#peek() === ',' && ++this.#at > 0;
      const table = this.#tables.get(this.#peek().toUpperCase());
      const word = this.#word(outer, start);
      words.push(...(table ?? [isListed ? `${words.pop() ?? ''}\n${word}` : word]));
    }
    const last = this.#tokens[this.#at - 1];
    const scope = outer.at(this.text.slice(start, last && last.index + last[0].length));
    const redirectAt = words.findIndex((word) => /^[\d*]?>/.test(word));
    const [operator = '', file = 'null'] = redirectAt < 0 ? [] : words.splice(redirectAt);
    if (file !== 'null' && !operator.includes('&'))
      (operator.endsWith('>>') ? edit : overwrite)(scope, windowsPath(scope, file));
    const [name = '', ...args] = words[0] === '&' ? words.slice(1) : words;
    const cmdlet = STATIC_METHODS.find(([method]) => method.test(name))?.[1];
    if (cmdlet) return runCmdlet(scope, [...cmdlet, args[0]?.split('\n')[0] ?? '']);
    // A method on an item, as in `$_.Delete()` or `(Get-Item x).Delete()`.
    const [, item, method = ''] =
      /^(.*)\.(delete|kill)$/is.exec(args[0]?.startsWith('.') ? name + args[0] : name) ?? [];
    if (isValue && item)
      return runCmdlet(scope, /^k/i.test(method) ? ['stop-process', item] : ['remove-item', '-recurse', item]);
    const variable = /\]::get(?:temppath|environmentvariable)$/i.test(name) && (args[0]?.split('\n')[0] || 'TEMP');
    if (variable) scope.print(windowsVariable(scope, variable));
    else if (!isValue) return runCmdlet(scope, [name, ...args]);
    else if (
      !/\.(?:length|count)$/i.test(name + (args[0] ?? '')) &&
      !(name === ENVIRONMENT && /^\.name$/i.test(args[0] ?? ''))
    )
      scope.print(name);
    return scope;
  }

  /** `start` is where the word's pipeline began. */
  #word(scope: AnalysisScope, start = 0): string {
    const word = this.#peek();
    const end = (this.#tokens[this.#at]?.index ?? 0) + 1;
    this.#at++;
    scope.run.spend(0.2);
    if (/^['"]$/.test(word)) this.#doubt(scope);
    if (this.#peek(-2) === STOP_PARSING) return word;
    if (/^@['"]/.test(word)) return word.slice(2, -2).trim();
    if (/^[$@]?\($/.test(word))
      return scope
        .deeper()
        .capture((inner) => this.statements(inner))
        .trim();
    if (word === '{') {
      const block = scope.deeper().withVariables([...this.#bound, ['_', scope.input?.trim() ?? '']]);
      const [, not, file = '', otherwise] = (end - start < 300 && TESTS_PATH.exec(this.text.slice(start, end))) || [];
      const inner = !not === !otherwise ? block : whereMissing(block, expand(scope, file));
      // What a condition's block gives is only a yes or no.
      if (/\|\s*(?:where-object|where|\?)\s*\{$/i.test(this.text.slice(Math.max(start, end - 30), end)))
        inner.capture((each) => this.statements(each));
      else this.statements(inner);
    }
    return expand(scope, word);
  }
}

export function readPowerShell(scope: AnalysisScope, text: string): void {
  const reader = new Reader(text);
  let end = scope;
  while (!reader.isDone) end = reader.statements(scope);
  if (text === scope.run.text) scope.run.endFolders = [end.cwd];
}

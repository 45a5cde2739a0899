import { Options } from '../../options';
import { nameOf, parentOf } from '../../paths';
import { LIMITS } from '../../run';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { inherited } from '../../shell/state';
import { ENVIRONMENT, isKnown, keepTaintOnly, OVERFLOW, token, UNKNOWN } from '../../values';

const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r', '\\': '\\' };

function unescape(text: string): string {
  return text.replace(
    /\\(?:x([\da-f]{1,2})|(0?[0-7]{1,3})|([ntr\\]))/gi,
    (whole, hex?: string, octal?: string, letter?: string) =>
      letter ? (ESCAPES[letter] ?? whole) : String.fromCharCode(hex ? parseInt(hex, 16) : parseInt(octal ?? '0', 8)),
  );
}

function printLines(scope: AnalysisScope, lines: readonly string[]): void {
  scope.print(lines.map((line) => `${line}\n`).join(''));
}

const printf: Program = (scope, args) => {
  const [format = '', ...values] = args[0] === '--' ? args.slice(1) : args;
  if (format === '-v') return;
  const template = unescape(format);
  let used = 0;
  let before;
  do {
    before = used;
    scope.run.spend(template.length / 500);
    scope.print(
      template.replace(/%%|%[-+ #\d]*(\.\d+)?[a-z]/gi, (whole, precision?: string) => {
        if (whole === '%%') return '%';
        const value = values[used++] ?? '';
        return precision && !isKnown(value) ? UNKNOWN : whole === '%b' ? unescape(value) : value;
      }),
    );
  } while (used > before && used < values.length);
};

const list: Program = (scope, args) => {
  const options = new Options(args, '-a|-A|--all -d|--directory');
  if (!scope.output || scope.site || options.has('-l', '-R')) return;
  const { disk } = scope.run;
  const names = (options.operands.length > 0 ? options.operands : ['.']).flatMap((typed) => {
    const path = scope.resolve(typed);
    if (scope.run.selection(typed)) return [typed];
    if (!isKnown(path)) return [keepTaintOnly(path)];
    if (options.has('--directory') || !disk.isFolder(path)) return [typed];
    const listed = disk.list(path);
    scope.run.spend(Math.min(listed.length / 100, 200));
    return listed.filter((name) => options.has('--all') || !name.startsWith('.'));
  });
  printLines(scope, names.length > LIMITS.words ? [...names.slice(0, LIMITS.words), OVERFLOW] : names);
};

/** Programs whose output can be worked out, and so can be followed into a pipe or a substitution. */
export const PRINTERS: Programs = {
  echo(scope, args) {
    const first = args.findIndex((arg) => !/^-[neE]+$/.test(arg));
    const flags = args.slice(0, first < 0 ? args.length : first);
    const text = args.slice(flags.length).join(' ');
    scope.print((flags.join('').includes('e') ? unescape(text) : text) + (flags.join('').includes('n') ? '' : '\n'));
  },
  printf,
  ls: list,
  yes: (scope, args) => printLines(scope, [args.join(' ') || 'y']),
  pwd: (scope) => printLines(scope, [scope.cwd]),
  which: (scope, args) => printLines(scope, args.slice(-1)),
  dirname: (scope, args) =>
    printLines(
      scope,
      args.map((path) => (isKnown(nameOf(path)) ? parentOf(path) : UNKNOWN)),
    ),
  basename(scope, [path = '', suffix = '']) {
    const name = nameOf(path);
    if (isKnown(name)) printLines(scope, [name.endsWith(suffix) ? name.slice(0, name.length - suffix.length) : name]);
  },
  'realpath readlink'(scope, args) {
    if (!scope.output) return;
    const real = (typed: string): string => (scope.site ? typed : scope.run.disk.realPath(scope.resolve(typed)));
    printLines(scope, new Options(args).operands.map(real));
  },
  seq(scope, args) {
    const [first = 1, last = NaN] = args.length === 1 ? [1, Number(args[0])] : args.map(Number);
    if (args.length > 2 || !(last - first < 100)) return;
    printLines(
      scope,
      Array.from({ length: last - first + 1 }, (_, at) => String(first + at)),
    );
  },
  // Tools that say where their cache or environment is.
  'go npm pnpm yarn pip uv poetry brew composer'(scope, args, name) {
    if (
      /^(?:env GO(?:MOD)?CACHE|(?:config )?get cache|cache dir|store path|--cache|config cache-dir|env info (?:-p|--path))$/.test(
        args.join(' '),
      )
    )
      printLines(scope, [`${inherited(scope, 'HOME')}/.cache/${name}`]);
  },
  'pgrep pidof': (scope, args) => printLines(scope, [token('unknown', `$(pgrep ${args.join(' ')})`)]),
  printenv(scope, args) {
    const { operands } = new Options(args);
    printLines(
      scope,
      operands.length > 0 ? operands.map((name) => scope.env.get(name) ?? inherited(scope, name)) : [ENVIRONMENT],
    );
  },
};

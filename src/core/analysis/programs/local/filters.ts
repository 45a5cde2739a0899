import { isSecretName } from '../../secret-names';
import { readFile, readFiles } from '../../files/reading';
import { edit, overwrite, rewrite } from '../../files/writing';
import { GNU, Options } from '../../options';
import type { Program, Programs, AnalysisScope } from '../../scope';
import { narrowed } from '../../secrets/excerpts';
import { awkSelection, columns, ends, sedOutput } from '../../secrets/line-filters';
import { grepSearch, searchFiles } from '../../secrets/search';
import {
  keepTaintOnly,
  ENVIRONMENT,
  holds,
  isKnown,
  linesOf,
  secretsIn,
  splitEnvironment,
  tokensIn,
  UNKNOWN,
  UNSPLIT_ENVIRONMENT,
} from '../../values';

const GREP = `-e|--regexp= -f|--file= -m|--max-count= -A|--after-context= -B|--before-context= -C|--context= --include=
  --exclude= --exclude-dir= -q|--silent|--quiet -c|--count -l|--files-with-matches -L|--files-without-match
  -v|--invert-match -o|--only-matching -i|--ignore-case`;
const RIPGREP = `${GREP} -g|--glob= -t|--type= -T|--type-not= -r|--replace= -j|--threads= -M|--max-columns=`;
const PLAIN_SETTING =
  /^\W*(?:\w+_)?(?:PORT|ENV|HOST|DEBUG|LEVEL|REGION|NAME|registry|current-context)\W*$|^\W*(?:[A-Z]+_PUBLIC|VITE_|REACT_APP_)\w*\W*$/i;
/** Scripts that keep the names in a `NAME=value` file and drop the values. */
const HIDES_VALUES = /s(\W)(?:\(?=\)?|\\\(=\\\))\\?\(?\.[*+].{0,6}?\1(?!.*\\2)|s(\W).{1,40}=\\?\)?\.[*+]\$?\2/;
/** Scripts that put a mask where a part of a line was. */
const MASKS = /(?:^|[;/ ])s([/#|]).+\1.*(?:\*{3}|\.{3}|xxx|redacted|hidden|masked).*\1/i;

/** Lines that are picked from text. The paths among them still stand for all that they may be. */
function someOf(scope: AnalysisScope, text: string): string {
  const lists = tokensIn(text, 'selection').map((list) => scope.run.loosened(list));
  return isKnown(text)
    ? text
    : `${[...lists, keepTaintOnly(text)].slice(0, secretsIn(text).length > 0 ? undefined : 1).join('\n')}\n`;
}

/** A column of text. One cut from a list of files is still taken to be those files. */
function fieldOf(scope: AnalysisScope, text: string): string {
  return holds(text, 'selection') ? someOf(scope, text) : keepTaintOnly(text);
}

export const grep: Program = (scope, args, name) => {
  const options = new Options(args, name === 'rg' ? RIPGREP : GREP);
  const files = [...options.operands];
  const patterns = options.has('--regexp', '--file') ? options.values('--regexp') : files.splice(0, 1);
  const { found, rest } = searchFiles(scope, files, grepSearch(name, options, patterns));
  if (options.has('--files-with-matches', '--files-without-match', '--files')) return listMatching(scope, files);
  const keepsNames =
    options.has('--only-matching') &&
    patterns.every((each) => /^\^[^.]*$/.test(each) && !/=.+$/.test(each.replace(/\[[^\]]*\]|\(\?==\)/g, '')));
  if (options.has('--quiet', '--count') || keepsNames) return;
  if (found === '' || rest !== '') printMatching(scope, rest, patterns, options);
  if (found !== '') scope.print(found);
};

/** For text that is known, or that is a secret as a whole. */
function printMatching(scope: AnalysisScope, whole: string, patterns: readonly string[], options: Options): void {
  let text = options.has('-z', '--null-data') ? splitEnvironment(whole) : whole;
  const isInverted = options.has('--invert-match');
  const choices = patterns.flatMap((pattern) => pattern.split(/\\?\|/));
  if (!isInverted && choices.length > 0 && !options.has('--after-context', '--before-context', '--context')) {
    if (choices.every((choice) => PLAIN_SETTING.test(choice)) && !text.includes(UNSPLIT_ENVIRONMENT)) return;
    if (!choices.some((word) => isSecretName(word, 'search'))) text = text.replaceAll(ENVIRONMENT, UNKNOWN);
  }
  const isPlain =
    isKnown(text) && choices.every((choice) => /^\^?[\w./\\ -]+\$?$/.test(choice) && !/\\\w/.test(choice));
  if (!isPlain || choices.length === 0) return scope.print(someOf(scope, text));
  const wanted = new RegExp(choices.join('|').replace(/\\(?![./-])/g, ''), options.has('--ignore-case') ? 'i' : '');
  scope.print(
    linesOf(text)
      .filter((line) => wanted.test(line) !== isInverted)
      .map((line) => `${line}\n`)
      .join(''),
  );
}

function listMatching(scope: AnalysisScope, files: readonly string[]): void {
  if (!scope.output) return;
  for (const typed of files.length > 0 ? files : ['.']) {
    const root = scope.resolve(typed);
    const accepts = ({ kind, path }: { kind: string; path: string }): boolean =>
      kind === 'file' && !path.includes('/.git/');
    scope.print(`${scope.run.disk.isFolder(root) ? scope.run.select({ root, accepts }) : typed}\n`);
  }
}

const sed: Program = (scope, args) => {
  const options = new Options(args, '-e|--expression= -f|--file= -i|--in-place?', GNU);
  // BSD sed takes `-i ''`.
  const files = options.operands.filter((operand) => operand !== '' || !options.has('--in-place'));
  const scripts = options.has('--expression', '--file') ? options.values('--expression') : files.splice(0, 1);
  if (options.has('--in-place')) return files.forEach((file) => rewrite(scope, file));
  const text = readFiles(scope, files, false);
  const hidesValues =
    secretsIn(text).length > 0 &&
    scripts.some((script) => HIDES_VALUES.test(script.slice(0, 300)) || MASKS.test(script.slice(0, 200)));
  const countsLines = scripts.some((script) => /(?:^|[;\s])[\d$]|q\s*(?:;|$)/.test(script));
  const left = narrowed(scope, text, sedOutput(scripts, options), countsLines);
  scope.print(left ?? (hidesValues ? UNKNOWN : keepTaintOnly(text)));
};

const awk: Program = (scope, args) => {
  const options = new Options(args, '-F= -v= -f= -i=');
  const files = [...options.operands];
  const [script = ''] = options.has('-f') ? [] : files.splice(0, 1);
  if (options.value('-i') === 'inplace') return files.forEach((file) => rewrite(scope, file));
  for (const [, command = ''] of script.matchAll(/\bsystem\( *"((?:\\.|[^"\\])*)" *(?=\)|[$\w])/g)) {
    scope.runCode('bash', command.endsWith(' ') ? command + UNKNOWN : command);
  }
  const text = readFiles(scope, files, false);
  const keepsNames =
    options.value('-F') === '=' &&
    /print/.test(script) &&
    !/\$(?:[02-9]|NF)|print *[;}]/.test(script.replace(/length\(\$\d\)/g, ''));
  scope.print(keepsNames ? UNKNOWN : fieldOf(scope, narrowed(scope, text, awkSelection(script)) ?? text));
};

const base64: Program = (scope, args) => {
  const options = new Options(args, '-d|-D|--decode -w|--wrap= -i|--input=');
  const text = readFiles(scope, [...options.operands, ...options.values('--input')]);
  const isEncoded =
    options.has('--decode') &&
    /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/.test(text.slice(0, 40_000).replace(/\s/g, ''));
  scope.print(isEncoded ? atob(text.slice(0, 40_000).replace(/\s/g, '')) : keepTaintOnly(text));
};

const jq: Program = (scope, args) => {
  const named = args.filter((_, at) => ![0, 1, 2].some((back) => /^--(?:arg|argjson)$/.test(args[at - back] ?? '')));
  const options = new Options(named, '-i|--inplace|--in-place -o|--output-format= --indent=');
  const [filter = '', ...files] = options.operands.filter((operand) => !['e', 'eval'].includes(operand));
  if (options.has('--in-place')) return files.forEach((file) => rewrite(scope, file));
  const keepsNames =
    /(?:^|[| ])(?:keys|length|has\(.*\)|type)(?:\[\])? *$|\.(?:name|project_id|client_email|version)$/.test(filter);
  const text = readFiles(scope, files, false);
  scope.print(keepsNames ? UNKNOWN : keepTaintOnly(text));
};

/** Programs that pass text on. What matters is whether a secret, a script or a list of paths is still in it. */
export const FILTERS: Programs = {
  'cat less more bat batcat': (scope, args) => {
    const options = new Options(args);
    const text = readFiles(scope, options.operands);
    // An option such as -n changes the lines, so that a later filter cannot be followed.
    scope.print(options.given.length > 0 && secretsIn(text).length > 0 ? someOf(scope, text) : text);
  },
  'head tail'(scope, args, name) {
    const options = new Options(args, '-n|--lines= -c|--bytes=');
    const texts = (options.operands.length > 0 ? options.operands : ['-']).map((file) => readFile(scope, file, false));
    if (Number(options.value('--bytes')) <= 10) scope.print(UNKNOWN);
    else scope.print(ends(scope, texts, name, args, options) ?? someOf(scope, texts.join('')));
  },
  'sort uniq tac shuf'(scope, args) {
    const options = new Options(args, '-o|--output= -k|--key= -t= -S= -T=');
    const text = someOf(scope, readFiles(scope, options.operands, false));
    const file = options.value('--output');
    if (file === undefined) scope.print(text);
    else if (options.operands.includes(file)) edit(scope, file);
    else overwrite(scope, file, text);
  },
  'nl rev strings od xxd hexdump hd column paste join comm fold fmt expand pr zcat iconv base32 view json.tool'(
    scope,
    args,
    name,
  ) {
    const text = keepTaintOnly(readFiles(scope, new Options(args).operands, false) + (scope.input ?? ''));
    scope.print(name === 'strings' ? splitEnvironment(text) : text);
  },
  'diff sdiff colordiff'(scope, args) {
    const options = new Options(args, '-q|--brief -x|--exclude=');
    const text = options.operands.map((file) => readFile(scope, file, false)).join('');
    if (!options.has('--brief')) scope.print(keepTaintOnly(text));
  },
  tr(scope, args) {
    const line = args.join(' ');
    const text = /^\\0{1,3} (?:\\n|\\012|\n)$/.test(line) ? splitEnvironment(scope.input ?? '') : (scope.input ?? '');
    scope.print(/^(?:\\n \\0|\\n {2}|-d \\r)$/.test(line) ? text : keepTaintOnly(text));
  },
  envsubst: (scope) => scope.print(scope.input ?? ''),
  cut(scope, args) {
    const options = new Options(args, '-d|--delimiter= -f|--fields= -c|-b|--characters=');
    const text = readFiles(scope, options.operands, false);
    const keepsNames = options.value('--fields') === '1' && /^[=:]$/.test(options.value('--delimiter') ?? '');
    scope.print(
      keepsNames || /^1?-\d$/.test(options.value('--characters') ?? '')
        ? UNKNOWN
        : (narrowed(scope, text, columns(options)) ?? fieldOf(scope, text)),
    );
  },
  openssl(scope, [verb = '', ...args]) {
    const options = new Options(args, '--in= --out=', { singleDash: true });
    const isQuiet = options.has('--out', '--pubout') || (options.has('--noout') && !options.has('--text'));
    if (['rsa', 'ec', 'pkey', 'pkcs8', 'pkcs12', 'base64', 'enc'].includes(verb) && !isQuiet)
      scope.print(keepTaintOnly(readFiles(scope, options.values('--in'), false)));
  },
  'grep egrep fgrep zgrep rg ag ack': grep,
  sed,
  'awk gawk mawk': awk,
  base64,
  'jq yq': jq,
};

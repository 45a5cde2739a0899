import type { Search } from '../../action';
import { labelledValuesIn, MASK, maskSource } from '../../mask';
import { below, isWithin } from '../../places';
import { MAX_ENV_FILE, type EnvLine } from '../../secrets/env-file';
import { rewritten, type Excerpt } from '../../secrets/excerpt';
import { locate } from '../files/locate';
import { checkRead, contentOf, namesSecrets, pairingBelow, readFile, secretFilesIn } from '../files/reading';
import { matchesGlob } from '../glob';
import type { Options } from '../options';
import { ancestry, childOf, nameOf, parentOf } from '../paths';
import type { AnalysisScope } from '../scope';
import { isEnvFile } from '../secret-files';
import { secretsIn, token, UNKNOWN } from '../values';
import { excerptsIn, textOf } from './excerpts';
import { LinePattern, type PatternSyntax } from './line-pattern';

/** A search by grep, ripgrep or an agent's own tool. */
export interface LineSearch extends PatternSyntax {
  /** Absent if they come from a file. */
  patterns?: readonly string[];
  isInverted?: boolean;
  wholeWords?: boolean;
  onlyMatches?: boolean;
  /** Lines shown before and after each match. */
  around?: readonly [number, number];
  numbersLines?: boolean;
  hidesFileNames?: boolean;
  /** Absent if it does not enter folders. */
  reach?: { hidden: boolean; ignored: boolean; include: readonly string[]; exclude: readonly string[] };
}

export function grepSearch(name: string, options: Options, patterns: readonly string[]): LineSearch {
  const isGrep = name.endsWith('grep');
  const unrestricted = options.given.filter((option) => option.name === '-u').length;
  const globs = options.values('--glob');
  const context =
    options.value('--context') ?? options.given.map((option) => /^-(\d)$/.exec(option.name)?.[1] ?? '').join('');
  const isSmart = name === 'ag' || options.has('-S', '--smart-case');
  const isExtended = name === 'egrep' || !isGrep || options.has('-E', '-P', '--extended-regexp', '--perl-regexp');
  const reach = {
    hidden: isGrep || name === 'ack' || unrestricted > (name === 'ag' ? 0 : 1) || options.has('--hidden', '-.'),
    ignored:
      isGrep ||
      name === 'ack' ||
      unrestricted > 0 ||
      options.given.some((option) => /^--no-ignore(?:-vcs)?$/.test(option.name)),
    include: [
      ...options.values('--include'),
      ...globs.filter((glob) => !glob.startsWith('!')),
      ...options.values('--type').map((type) => `*.${type}`),
    ],
    exclude: [
      ...options.values('--exclude', '--exclude-dir'),
      ...globs.flatMap((glob) => /^!(.+)/.exec(glob)?.[1] ?? []),
    ],
  };
  return {
    patterns: options.has('--file', '--passthru', '-z') ? undefined : patterns,
    dialect: name === 'fgrep' || options.has('-F', '--fixed-strings') ? 'fixed' : isExtended ? 'extended' : 'basic',
    ignoresCase: options.has('--ignore-case') || (isSmart && !/[A-Z]/.test(patterns.join(''))),
    isInverted: options.has('--invert-match'),
    wholeWords: options.has('-w', '-x', '--word-regexp', '--line-regexp'),
    onlyMatches: options.has('--only-matching'),
    around: [Number(options.value('--before-context') ?? context), Number(options.value('--after-context') ?? context)],
    numbersLines: options.has('-n', '--line-number'),
    hidesFileNames: isGrep && options.has('-h', '--no-filename'),
    ...((!isGrep || options.has('-r', '-R', '--recursive')) && { reach }),
    // What git tracks is taken to be what it does not ignore.
    ...(name === 'git-grep' && { reach: { ...reach, ignored: false } }),
  };
}

/** Agents' search tools are ripgrep with hidden files on. Some ignore case unasked. */
export function toolSearch({ pattern, ignoresCase, around = 0, glob, inIgnored = false }: Search): LineSearch {
  const reach = {
    hidden: true,
    ignored: inIgnored,
    include: glob === undefined || glob.startsWith('!') ? [] : [glob],
    exclude: glob?.startsWith('!') ? [glob.slice(1)] : [],
  };
  return { patterns: [pattern], dialect: 'extended', ignoresCase, around: [around, around], numbersLines: true, reach };
}

/** What a search prints of the secret files that can be read by line, and the text of all else that it is given. */
export function searchFiles(
  scope: AnalysisScope,
  operands: readonly string[],
  search: LineSearch,
): { found: string; rest: string } {
  const isPiped = operands.length === 0 && (!search.reach || (scope.input !== undefined && search.dialect !== 'basic'));
  const files = operands.length > 0 ? operands : [isPiped ? '-' : '.'];
  const patterns = once(() => compile(search));
  let [found, rest, hadExcerpt] = ['', '', false];
  const take = (excerpt: Excerpt, prefix: string): void => {
    // Nearly every search of a folder has some other aim, so a pattern that is not known is taken to miss.
    const lines = patterns()
      ? printed(excerpt.lines, patterns() ?? [], search, prefix)
      : excerpt.isFound
        ? []
        : excerpt.lines;
    if (lines.some(({ secret }) => secret !== undefined)) found += textOf(scope, { ...excerpt, lines });
  };
  for (const typed of files) {
    const named = excerptsIn(scope, readFile(scope, scope.run.loosened(typed), false));
    rest += named.rest;
    hadExcerpt ||= named.excerpts.length > 0;
    for (const excerpt of named.excerpts) take(excerpt, files.length > 1 ? `${typed}:` : '');
    const pairing = pairingBelow(scope, scope.resolve(typed));
    if (pairing && search.reach && reaches(scope, pairing.path, pairing.relative, search.reach)) {
      const line = { text: scope.run.disk.readText(pairing.path, MAX_ENV_FILE) ?? '', masked: MASK };
      if (!patterns() || printed([line], patterns() ?? [], search, '').length > 0) checkRead(scope, pairing.path);
    }
    for (const [path, spelt] of reachedFrom(scope, typed, search)) {
      const excerpt = excerptAt(scope, path);
      if (excerpt) take({ ...excerpt, isFound: true }, `${spelt}:`);
    }
  }
  // Any other kind of secret file, or one far from the workspace, is known by its name alone.
  const isNear =
    !scope.site &&
    files.every((typed) => scope.places.workspace.folders.some((folder) => isWithin(scope.resolve(typed), folder)));
  const byName = search.reach?.include.find(
    (glob) => namesSecrets(glob, scope.places) && !(isNear && glob.includes('env')),
  );
  if (byName !== undefined) rest += token('secretFile', byName);
  return { found, rest: hadExcerpt && found + rest === '' ? UNKNOWN : rest };
}

function once<Result>(work: () => Result): () => Result {
  let done: { result: Result } | undefined;
  return () => (done ??= { result: work() }).result;
}

function compile(search: LineSearch): LinePattern[] | undefined {
  const compiled = search.patterns
    ?.flatMap((pattern) => pattern.split('\n'))
    .map((pattern) => LinePattern.of(pattern, search));
  return compiled?.every((pattern) => pattern !== undefined) ? compiled : undefined;
}

/** In doubt, a line is taken to be printed. */
function printed(
  lines: readonly EnvLine[],
  patterns: readonly LinePattern[],
  search: LineSearch,
  file: string,
): EnvLine[] {
  const {
    isInverted,
    wholeWords,
    onlyMatches,
    numbersLines,
    hidesFileNames,
    around: [before, after] = [0, 0],
  } = search;
  const hits = lines.map(({ text }) =>
    isInverted
      ? wholeWords === true || !patterns.some((pattern) => pattern.matches(text))
      : patterns.some((pattern) => pattern.matches(text) !== false),
  );
  return lines.flatMap((line, at) => {
    if (!Number.isNaN(before + after) && !hits.slice(Math.max(0, at - after), at + before + 1).includes(true))
      return [];
    const parts = onlyMatches
      ? patterns.map((pattern) => line.text.match(pattern.for(line.text) ?? /.*/)?.join(' '))
      : [line.text];
    const prefix = (hidesFileNames ? '' : file) + (numbersLines ? `${at + 1}:` : '');
    return { ...rewritten(line, prefix + parts.join(' ')), masked: prefix + line.masked };
  });
}

/** The files below an operand that may hold secrets, each with the name that the search would print. */
function reachedFrom(scope: AnalysisScope, typed: string, { reach }: LineSearch): [path: string, spelt: string][] {
  const selection = scope.run.selection(typed);
  if (scope.site || typed === '-' || !(reach ?? selection)) return [];
  const globs = selection?.names ?? reach?.include ?? [];
  if (globs.length > 0 && globs.every((glob) => /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|php|md|html|c|h|cpp)$/.test(glob)))
    return [];
  const { path: root } = locate(scope, selection?.root ?? typed, true);
  return secretFilesIn(scope, root).flatMap((path): [string, string][] => {
    const relative = below(root, path);
    const isReached = selection
      ? selection.accepts({ path, kind: 'file', depth: relative.split('/').length }) &&
        !(selection.isTracked && isIgnored(scope, path))
      : reach && reaches(scope, path, relative, reach);
    return isReached ? [[path, childOf(selection ? '.' : typed.replace(/\/$/, ''), relative)]] : [];
  });
}

function reaches(
  scope: AnalysisScope,
  path: string,
  relative: string,
  reach: NonNullable<LineSearch['reach']>,
): boolean {
  if (reach.exclude.some((glob) => fitsAnyPart(glob, relative))) return false;
  // A glob that names a file overrides the rules for hidden and ignored ones.
  if (reach.include.length > 0)
    return reach.include.some((glob) => [nameOf(path), relative].some((name) => matchesGlob(asShellGlob(glob), name)));
  return (reach.hidden || !/(?:^|\/)\./.test(relative)) && (reach.ignored || !isIgnored(scope, path));
}

function asShellGlob(glob: string): string {
  return glob
    .replace(/^(?:\*\*\/|\.?\/)|\/(?:\*\*)?$/g, '')
    .replace(/\{([^{}]*)\}/, (_whole, list: string) => `@(${list.replaceAll(',', '|')})`);
}

function fitsAnyPart(glob: string, relative: string): boolean {
  const pattern = asShellGlob(glob);
  if (glob.startsWith('/') || pattern.includes('/'))
    return matchesGlob(pattern, relative) || matchesGlob(`${pattern}/*`, relative);
  return relative.split('/').some((part) => matchesGlob(pattern, part));
}

/** By the .gitignore files above it. The nearest file's last word wins. */
export function isIgnored({ run, places }: AnalysisScope, path: string): boolean {
  for (const folder of ancestry(parentOf(path))) {
    if (!places.workspace.isRepository || !places.workspace.folders.some((top) => isWithin(folder, top))) break;
    const rules = (run.disk.readText(childOf(folder, '.gitignore'), MAX_ENV_FILE) ?? '')
      .split('\n')
      .map((rule) => rule.trim());
    const last = rules.findLast((rule) => rule !== '' && fitsAnyPart(rule.replace(/^!/, ''), below(folder, path)));
    if (last !== undefined) return !last.startsWith('!');
  }
  return false;
}

/** A secret file that is not env-style has no allowlist, so all of each line is masked. */
function excerptAt(scope: AnalysisScope, path: string): Excerpt | undefined {
  const content = contentOf(scope, path, 0);
  if (isEnvFile(path) || secretsIn(content).length === 0) return excerptsIn(scope, content).excerpts[0];
  const lines = (scope.run.disk.readText(path, MAX_ENV_FILE) ?? '').split('\n').map((text) => {
    const isSecret = maskSource(text) !== text;
    return { text, masked: MASK, ...(isSecret && { secret: labelledValuesIn(text)[0] ?? text }) };
  });
  return { file: nameOf(path), lines };
}

import { isSecretName } from '../secret-names';
import { checkSql } from '../data/statements';
import { deletePaths } from '../files/deleting';
import { readFiles, sendOut } from '../files/reading';
import { edit, overwrite, transfer } from '../files/writing';
import { applyCustomPatterns } from '../patterns/apply';
import { checkRequest } from '../programs/remote/http';
import { reportRemote } from '../programs/remote/report';
import type { AnalysisScope } from '../scope';
import { searchFiles } from '../secrets/search';
import { keepTaintOnly, ENVIRONMENT, linesOf, token } from '../values';
import { runFromPowerShell, STOP_PARSING } from './command-line';
import {
  afterDriveChange,
  hasName,
  popFolder,
  pushFolder,
  rename,
  selectByName,
  windowsPath,
  windowsPaths,
} from './paths';
import { everyProcess, pickedProcesses } from './processes';

const WITH_VALUE =
  'path literalpath filepath destination filter include exclude erroraction ea value encoding totalcount tail pattern method uri body infile headers childpath argumentlist query database newname itemtype'.split(
    ' ',
  );
const SWITCHES = ['recurse', 'force', 'whatif', 'append', 'file', 'directory', 'quiet'];

/** Parameters ignore case and may be cut short. The elements of a list come with a line break between them. */
function parametersOf(args: readonly string[]): { named: Map<string, string>; positional: string[] } {
  const named = new Map<string, string>();
  const positional: string[] = [];
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? '';
    const typed = /^-+([a-z]+)/i
      .exec(arg)?.[1]
      ?.toLowerCase()
      .replace(/^(?:rf|fr)$/, 'recurse');
    const name = typed && ([...SWITCHES, ...WITH_VALUE].find((known) => known.startsWith(typed)) ?? typed);
    if (name === undefined) positional.push(arg);
    else if (WITH_VALUE.includes(name)) named.set(name, /^-+\w+:(.+)/s.exec(arg)?.[1] ?? args[++at] ?? '');
    else if (!/:.*false/i.test(arg)) named.set(name, '');
  }
  return { named, positional };
}

/** What `Where-Object` lets through. Only a plain test of the name narrows its input. */
function picked(scope: AnalysisScope): string {
  const condition =
    scope.part.text
      .slice(-400)
      .split(/\|\s*(?:where-object|where|\?)\s/i)
      .at(-1) ?? '';
  const processes = pickedProcesses(scope.input ?? '', condition);
  if (processes !== undefined) return processes;
  const [, property = '', list = ''] =
    /^[{\s]*(?:\$_\.)?(name|extension) +-(?:eq|like|in) +(?!.* -or )((?:[@(, ]*['"][^'"]*['"])+)/i.exec(condition) ??
    [];
  const names = Array.from(list.matchAll(/['"]([^'"$]+)['"]/g), ([, text = '']) =>
    /^e/i.test(property) ? `*${text}` : text,
  );
  if (names.length === 0) return scope.input ?? '';
  const narrowed = linesOf(scope.input ?? '').map((line) => {
    if (line === ENVIRONMENT && !names.some((word) => isSecretName(word, 'search'))) return '';
    const all = scope.run.selection(line);
    return all
      ? scope.run.select({ ...all, names, accepts: (entry) => all.accepts(entry) && hasName(entry.path, names) })
      : line;
  });
  return narrowed.join('\n');
}

function selectString(
  scope: AnalysisScope,
  named: Map<string, string>,
  positional: readonly string[],
  paths: (list: string) => string[],
): void {
  const [pattern = '', file = ''] = named.has('pattern') ? [named.get('pattern'), ...positional] : positional;
  const isPlain = [...named.keys()].every((name) =>
    ['pattern', 'path', 'literalpath', 'erroraction', 'ea'].includes(name),
  );
  const search = { patterns: isPlain ? [pattern] : undefined, dialect: 'extended', ignoresCase: true } as const;
  const { found, rest } = searchFiles(scope, paths(named.get('path') ?? named.get('literalpath') ?? file), search);
  scope.print(keepTaintOnly(found + rest));
}

/** Paths and selections, less what `-Exclude` names. */
function without(scope: AnalysisScope, words: string[], excluded: readonly string[]): string[] {
  if (excluded.length === 0) return words;
  return words.flatMap((word) => {
    const all = scope.run.selection(word);
    if (!all) return hasName(word, excluded) ? [] : word;
    return scope.run.select({ ...all, accepts: (entry) => all.accepts(entry) && !hasName(entry.path, excluded) });
  });
}

/** Gives the scope for the commands that follow. */
export function runCmdlet(scope: AnalysisScope, words: readonly string[]): AnalysisScope {
  const [typed = '', ...args] = words;
  const name = typed.toLowerCase();
  const is = (names: string): boolean => names.split(' ').includes(name);
  const { named, positional } = parametersOf(args);
  if (named.has('whatif')) return scope;
  if (!args.includes(STOP_PARSING)) applyCustomPatterns(scope, typed, args);
  const given = named.get('path') ?? named.get('literalpath') ?? named.get('filepath');
  const [first, second] = given === undefined ? positional : [given, ...positional];
  const paths = (list = first ?? scope.input ?? ''): string[] =>
    windowsPaths(scope, linesOf(list), { hasClasses: first !== undefined && !named.has('literalpath') });
  const excluded = linesOf(named.get('exclude') ?? '');
  const globs = linesOf(named.get('filter') ?? named.get('include') ?? '');
  const select = (root: string): string => selectByName(scope, root, globs, named.has('recurse'));
  const onDrive = afterDriveChange(scope, name);
  if (onDrive) return onDrive;
  if (is('set-location cd sl chdir')) return scope.in(paths()[0]);
  if (is('push-location pushd')) return pushFolder(scope, paths()[0]);
  if (is('pop-location popd')) return popFolder(scope);
  if (is('remove-item ri rm del erase rd rmdir')) {
    // PowerShell takes `"dist"\*` for two paths and refuses it, so the root is in no danger.
    const listed = positional.join('\0').replaceAll('\0\\', '\\').replaceAll('\0', '\n');
    const targets = paths(given ?? (listed || scope.input)).filter((path) => !/^env:/i.test(path));
    if (/^hk(?:lm|cu):/i.test(first ?? '')) reportRemote(scope, 'system-change', typed, args);
    else
      deletePaths(
        scope,
        without(
          scope,
          globs.length > 0 && named.has('recurse') ? paths(first?.replace(/\*$/, '.')).map(select) : targets,
          excluded,
        ),
        named.has('recurse'),
      );
  } else if (is('get-childitem gci ls dir')) {
    const pattern = second ?? (first?.startsWith('*') ? first : undefined);
    if (pattern !== undefined) globs.push(pattern);
    const roots = paths(first === pattern ? '.' : first);
    scope.print(
      /^env:$/i.test(first ?? '')
        ? ENVIRONMENT
        : without(scope, roots.map(select), excluded)
            .map((line) => `${line}\n`)
            .join(''),
    );
  } else if (is('get-content gc cat type')) scope.print(readFiles(scope, paths()));
  else if (is('select-string sls')) selectString(scope, named, positional, paths);
  else if (is('set-content out-file clear-content clc add-content tee-object tee')) {
    if (name.startsWith('tee')) scope.print(scope.input ?? '');
    for (const path of paths(first ?? ''))
      (is('add-content') || named.has('append') ? edit : overwrite)(scope, path, scope.input);
  } else if (is('new-item ni')) {
    if (named.has('force') && /^(?:f|$)/i.test(named.get('itemtype') ?? '') && !named.has('type') && !named.has('name'))
      for (const path of paths()) overwrite(scope, path, named.get('value') ?? '');
  } else if (is('rename-item rni ren')) rename(scope, paths()[0] ?? '', named.get('newname') ?? second ?? '');
  else if (is('move-item mi mv move copy-item cpi cp copy')) {
    transfer(scope, paths(), windowsPath(scope, named.get('destination') ?? second ?? '.'), {
      kind: name.startsWith('m') ? 'move' : 'copy',
    });
  } else if (is('invoke-webrequest iwr invoke-restmethod irm')) {
    const url = named.get('uri') ?? first ?? '';
    sendOut(scope, (named.get('body') ?? '') + readFiles(scope, paths(named.get('infile') ?? ''), false), url);
    checkRequest(scope, named.get('method') ?? 'GET', url, named.get('body') ?? '');
    scope.print(token('download', url));
  } else if (is('invoke-expression iex')) scope.runCode('powershell', first ?? scope.input ?? '');
  else if (is('join-path')) scope.print(`${first ?? ''}/${named.get('childpath') ?? second ?? ''}`);
  else if (is('write-output write-host')) scope.print(positional.join(' '));
  else if (is('get-item gi resolve-path')) scope.print(first ?? '');
  else if (is('where-object where ?')) scope.print(picked(scope));
  else if (is('get-process gps ps')) scope.print(named.has('id') ? '' : everyProcess(linesOf(first ?? '*')));
  else if (is('get-ciminstance gcim get-wmiobject gwmi') && /\bwin32_process\b/i.test(args.join(' ')))
    scope.print(pickedProcesses(everyProcess(['*']), named.get('filter') ?? "name = '*'") ?? '');
  else if (is('select-object select') && (named.has('first') || named.has('last')))
    scope.print(pickedProcesses(scope.input ?? '', '') ?? scope.input ?? '');
  else if (is('select-object select sort-object out-string format-table ft format-list fl'))
    scope.print(scope.input ?? '');
  else if (/^get-\w*secret/.test(name) && named.has('asplaintext')) reportRemote(scope, 'secret-shown', typed, args);
  else if (is('start-process saps start'))
    scope.runCode('cmd', [first, named.get('argumentlist') ?? second].join(' ').replaceAll('\n', ' '));
  else if (is('invoke-sqlcmd')) checkSql(scope, named.get('query') ?? first ?? '', { database: named.get('database') });
  else if (/^publish-(?:module|script|psresource)$/.test(name)) reportRemote(scope, 'publish', typed, args);
  else if (/^remove-(?:az|s3|ec2|rds|vm)/.test(name)) reportRemote(scope, 'cloud-delete', typed, args);
  else if (!/^(?:get|test|measure)-|^out-null$/.test(name)) runFromPowerShell(scope, words);
  return scope;
}

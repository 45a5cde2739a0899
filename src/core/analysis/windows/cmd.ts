import { deletePath, deletePaths } from '../files/deleting';
import { readFiles } from '../files/reading';
import { edit, overwrite, transfer } from '../files/writing';
import { nameOf, parentOf } from '../paths';
import { applyCustomPatterns } from '../patterns/apply';
import type { AnalysisScope } from '../scope';
import { ENVIRONMENT, UNKNOWN } from '../values';
import { runWithLine } from './command-line';
import {
  afterDriveChange,
  popFolder,
  pushFolder,
  rename,
  selectByName,
  whereMissing,
  windowsPath,
  windowsPaths,
  windowsVariable,
} from './paths';

/** In cmd a backslash escapes nothing, so `\"` ends a quotation. */
const TOKENS = /&&|\|\||[&|\n()]|\d?>>?(?:&\d)?|(?:"[^"\n]*"?|\^.|[^\s&|()>"^])+/g;
const SWITCH = /^(?:\/-?[a-z?](?::\S*)?)+$/i;
const BODY = String.raw`\s+(?<body>\([^)]{0,4000}\)|.*)`;
const LOOP = new RegExp(
  String.raw`@?for(?<flags>(?: +[^\s%]+){0,4}) +%%?(?<name>[a-z]) +in *\((?<list>[^)]{0,1000})\) *do${BODY}`,
  'iy',
);
const IF_MISSING = new RegExp(String.raw`@?if +not +exist +(?<file>"[^"]*"|\S+)${BODY}`, 'iy');

export function readCmd(outer: AnalysisScope, text: string): void {
  let scope = outer;
  let words: string[] = [];
  let [start, end] = [0, 0];
  for (const { 0: word, index } of `${text}\n`.matchAll(TOKENS)) {
    if (index < end) continue;
    if (!/^[&|\n()]/.test(word)) {
      if (words.length === 0) start = index;
      const blockEnd = words.length === 0 ? runBlock(scope, text, index) : undefined;
      end = blockEnd ?? index + word.length;
      if (blockEnd === undefined) words.push(substitute(scope, word));
    } else if (words.length > 0) {
      scope.run.spend(1);
      const { cwd, env } = runCommand(scope.at(text.slice(start, end)), words);
      [scope, words] = [scope.with({ cwd, env }), []];
    }
  }
}

/** The word as cmd passes it on, with its quotes. A caret escapes only outside them. */
function substitute(scope: AnalysisScope, word: string): string {
  return word
    .replace(/%(\w+)%|%%?~?([a-z])\b/gi, (_whole, name?: string, letter?: string) =>
      name ? windowsVariable(scope, name) : (scope.env.get(`%${letter ?? ''}`) ?? UNKNOWN),
    )
    .replace(/("[^"]*"?)|\^(.)/g, '$1$2');
}

function expand(scope: AnalysisScope, word: string): string {
  return substitute(scope, word).replaceAll('"', '');
}

/** Runs a `for` or an `if not exist` that starts at `at`, and gives where it ends. */
function runBlock(scope: AnalysisScope, text: string, at: number): number | undefined {
  LOOP.lastIndex = IF_MISSING.lastIndex = at;
  const found = LOOP.exec(text) ?? IF_MISSING.exec(text);
  if (!found) return undefined;
  const { flags = '', name = '', list = '', file, body = '' } = found.groups ?? {};
  const inners =
    file === undefined
      ? loopItems(scope, flags, list).map((item) => scope.withVariables([[`%${name}`, item]]))
      : [whereMissing(scope, expand(scope, file))];
  for (const inner of inners) inner.runCode('cmd', body);
  return at + found[0].length;
}

function loopItems(scope: AnalysisScope, flags: string, list: string): string[] {
  if (/\/[fl]\b/i.test(flags)) return [UNKNOWN];
  const items = (list.match(/"[^"]*"|[^\s,;]+/g) ?? []).map((item) => expand(scope, item));
  const [isDeep, root = '.'] = /\/r\b(?: +([^\s/]\S*))?/i.exec(flags) ?? [];
  if (!isDeep) return windowsPaths(scope, items);
  return [selectByName(scope, windowsPath(scope, expand(scope, root)), items, true)];
}

/** Gives the scope for the commands that follow. */
function runCommand(scope: AnalysisScope, quoted: readonly string[]): AnalysisScope {
  const all = quoted.map((word) => word.replaceAll('"', ''));
  const redirectAt = all.findIndex((word) => /^\d?>/.test(word));
  const words = all.slice(0, redirectAt < 0 ? undefined : redirectAt);
  const file = /^1?>>?$/.test(all[redirectAt] ?? '') ? all[redirectAt + 1] : undefined;
  if (file !== undefined && !/^nul$/i.test(file))
    (all[redirectAt]?.endsWith('>>') ? edit : overwrite)(scope, windowsPath(scope, file));
  const [typed = '', ...args] = words;
  const [name = '', ...attached] = typed
    .toLowerCase()
    .replace(/^@/, '')
    .split(/(?=\/[a-z](?:\/|$))/);
  const quotedArgs = quoted.slice(1, words.length);
  const switches = [...attached, ...args.filter((arg) => SWITCH.test(arg))].join('').toLowerCase();
  const operands = args.filter((arg) => !SWITCH.test(arg));
  const paths = (): string[] => windowsPaths(scope, operands);
  if (switches.includes('/?') || /^(?:rem|::.*|dir|for|where)$/.test(name)) return scope;
  applyCustomPatterns(scope, name, args);
  if (name === 'if')
    return runCommand(
      scope.deeper(),
      quotedArgs.slice(args.findIndex((arg) => !/^(?:not|\/i|exist|defined|errorlevel)$/i.test(arg)) + 1),
    );
  if (['do', 'else', 'call', 'start'].includes(name)) return runCommand(scope.deeper(), quotedArgs);
  const onDrive = afterDriveChange(scope, name);
  if (onDrive) return onDrive;
  if (name === 'forfiles') return forFiles(scope, args);
  if (['cd', 'chdir'].includes(name)) return scope.in(paths()[0]);
  if (name === 'pushd') return pushFolder(scope, paths()[0]);
  if (name === 'popd') return popFolder(scope);
  if (name === 'set' && args.length === 0) scope.print(ENVIRONMENT);
  if (name === 'set') {
    const [variable = '', ...value] = operands.join(' ').split('=');
    return scope.withVariables([[variable.toUpperCase(), value.join('=')]]);
  }
  if (['rd', 'rmdir'].includes(name)) deletePaths(scope, switches.includes('/s') ? paths() : [], true);
  else if (['del', 'erase'].includes(name))
    for (const operand of operands) deleteFiles(scope, operand, switches.includes('/s'));
  else if (['type', 'more'].includes(name)) scope.print(readFiles(scope, paths()));
  else if (/^(?:move|x?copy)$/.test(name))
    transfer(scope, paths().slice(0, -1), paths().at(-1) ?? '', { kind: name === 'move' ? 'move' : 'copy' });
  else if (/^ren(?:ame)?$/.test(name)) rename(scope, paths()[0] ?? '', operands[1] ?? '');
  else if (name === 'cmd') runWithLine(scope, name, [...attached, ...quotedArgs].join(' '));
  else runWithLine(scope, typed, quotedArgs.join(' '));
  return scope;
}

function forFiles(scope: AnalysisScope, args: readonly string[]): AnalysisScope {
  const after = (flag: string): string | undefined =>
    args[args.findIndex((arg) => arg.toLowerCase() === flag) + 1 || args.length];
  const isDeep = args.some((arg) => arg.toLowerCase() === '/s');
  if (/\b(?:del|erase|rd|rmdir) /i.test(after('/c') ?? ''))
    deleteFiles(scope, `${after('/p') ?? '.'}/${after('/m') ?? '*'}`, isDeep);
  return scope;
}

function deleteFiles(scope: AnalysisScope, operand: string, isDeep: boolean): void {
  if (scope.run.selection(operand)) return deletePath(scope, operand, false);
  const path = scope.resolve(windowsPath(scope, operand));
  const isFolder = scope.run.disk.isFolder(path) || /[\\/]$/.test(operand);
  if (!isDeep && !isFolder) return deletePaths(scope, windowsPaths(scope, [operand]), false);
  const globs = isFolder ? [] : [nameOf(path)];
  deletePath(scope, selectByName(scope, isFolder ? path : parentOf(path), globs, isDeep), false);
}

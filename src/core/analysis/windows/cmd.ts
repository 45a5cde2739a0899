import { deletePaths, deleteSelection } from '../files/deleting';
import { readFiles } from '../files/reading';
import { edit, overwrite, transfer } from '../files/writing';
import { matchesGlob } from '../glob';
import { nameOf, parentOf } from '../paths';
import type { Scope } from '../scope';
import { UNKNOWN } from '../values';
import { windowsPath, windowsPaths, windowsVariable } from './paths';

/** In cmd a backslash escapes nothing, so `\"` ends a quotation. */
const TOKENS = /&&|\|\||[&|\n()]|\d?>>?(?:&\d)?|(?:"[^"\n]*"?|\^.|[^\s&|()>"^])+/g;
const SWITCH = /^(?:\/-?[a-z?](?::\S*)?)+$|^\/(?:mir|purge)$/i;

export function readCmd(outer: Scope, text: string): void {
  let scope = outer;
  let words: string[] = [];
  let [start, end] = [0, 0];
  for (const { 0: word, index } of `${text}\n`.matchAll(TOKENS)) {
    if (!/^[&|\n()]/.test(word)) {
      if (words.length === 0) start = index;
      end = index + word.length;
      const expanded = word.replace(/%(\w+)%|%%?~?[a-z]\b/gi, (_whole, name?: string) =>
        name ? windowsVariable(scope, name) : UNKNOWN,
      );
      words.push(expanded.replace(/\^(.)|"/g, '$1'));
    } else if (words.length > 0) {
      scope.run.spend(1);
      const { cwd, env } = runCommand(scope.at(text.slice(start, end)), words);
      [scope, words] = [scope.with({ cwd, env }), []];
    }
  }
}

/** Gives the scope for the commands that follow. */
function runCommand(scope: Scope, all: readonly string[]): Scope {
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
  const switches = [...attached, ...args.filter((arg) => SWITCH.test(arg))].join('').toLowerCase();
  const operands = args.filter((arg) => !SWITCH.test(arg));
  const paths = (): string[] => windowsPaths(scope, operands);
  if (switches.includes('/?') || /^(?:rem|::.*|dir|for|where)$/.test(name)) return scope;
  if (name === 'if')
    return runCommand(
      scope.deeper(),
      args.slice(args.findIndex((arg) => !/^(?:not|\/i|exist|defined|errorlevel)$/i.test(arg)) + 1),
    );
  if (/^(?:do|else|call|start)$/.test(name)) return runCommand(scope.deeper(), args);
  if (name === 'forfiles') return forFiles(scope, args);
  if (/^(?:cd|chdir|pushd)$/.test(name)) return scope.in(paths()[0]);
  if (name === 'set') {
    const [variable = '', ...value] = operands.join(' ').split('=');
    return scope.withVariables([[variable.toUpperCase(), value.join('=')]]);
  }
  if (/^(?:rd|rmdir)$/.test(name)) deletePaths(scope, switches.includes('/s') ? paths() : [], true);
  else if (/^(?:del|erase)$/.test(name))
    for (const operand of operands) deleteFiles(scope, operand, switches.includes('/s'));
  else if (/^(?:type|more)$/.test(name)) scope.print(readFiles(scope, paths()));
  else if (/^(?:move|copy)$/.test(name))
    transfer(scope, paths().slice(0, -1), paths().at(-1) ?? '', { kind: name === 'move' ? 'move' : 'copy' });
  else if (name === 'robocopy' && /\/mir|\/purge/.test(switches) && !switches.includes('/l')) {
    scope.runProgram([
      'rsync',
      '--delete',
      ...paths()
        .slice(0, 2)
        .map((path) => `${path}/`),
    ]);
  } else scope.runProgram(words);
  return scope;
}

function forFiles(scope: Scope, args: readonly string[]): Scope {
  const after = (flag: string): string | undefined =>
    args[args.findIndex((arg) => arg.toLowerCase() === flag) + 1 || args.length];
  const isDeep = args.some((arg) => arg.toLowerCase() === '/s');
  if (/\b(?:del|erase|rd|rmdir) /i.test(after('/c') ?? ''))
    deleteFiles(scope, `${after('/p') ?? '.'}/${after('/m') ?? '*'}`, isDeep);
  return scope;
}

function deleteFiles(scope: Scope, operand: string, isDeep: boolean): void {
  const path = scope.resolve(windowsPath(scope, operand));
  const isFolder = scope.run.disk.isFolder(path) || /[\\/]$/.test(operand);
  if (!isDeep && !isFolder) return deletePaths(scope, windowsPaths(scope, [operand]), false);
  const glob = isFolder ? '*' : nameOf(path).replace('*.*', '*');
  deleteSelection(
    scope,
    {
      root: isFolder ? path : parentOf(path),
      names: glob === '*' ? undefined : [glob],
      accepts: (entry) =>
        (isDeep || entry.depth === 1) && matchesGlob(glob.toLowerCase(), nameOf(entry.path).toLowerCase()),
    },
    false,
  );
}

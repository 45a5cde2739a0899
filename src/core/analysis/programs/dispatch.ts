import type { CustomRule } from '../../rules/custom-rule';
import { matchesGlob } from '../glob';
import type { Program, Scope } from '../scope';
import { runDownload, runScriptFile } from '../scripts';
import { display, holds, isKnown, UNKNOWN } from '../values';
import { categoryOf } from './categories';
import { FAMILIES } from './families';

/** A program may belong to several families, as `npm` both runs scripts and publishes. */
const PROGRAMS = new Map<string, Program[]>();
for (const [names, program] of FAMILIES.flatMap((family) => Object.entries(family))) {
  for (const name of names.trim().split(/\s+/)) PROGRAMS.set(name, [...(PROGRAMS.get(name) ?? []), program]);
}

/** `/usr/bin/python3.12` is `python`, and `GIT.EXE` is `git`. */
export function programName(typed: string): string {
  const name = typed.slice(Math.max(typed.lastIndexOf('/'), typed.lastIndexOf('\\')) + 1).toLowerCase();
  return name
    .replace(/\.(?:exe|cmd|com)$/, '')
    .replace(/^(python|pypy|pip|ruby|perl|php)[\d.]+$/, '$1')
    .replace(/^(mkfs|newfs)[._].*/, '$1')
    .replace(/^g(rm|mv|cp|sed|find|xargs|timeout|shred|tar)$/, '$1');
}

export function runProgram(scope: Scope, [typed = '', ...args]: readonly string[]): void {
  const name = programName(typed);
  if (holds(typed, 'download')) runDownload(scope, typed);
  for (const rule of scope.run.context.customRules) if (fits(rule, name, args)) scope.match(rule.id);
  const category = categoryOf(name);
  scope.note(category);
  const printed = scope.output?.length;
  const readers = PROGRAMS.get(name);
  for (const read of readers ?? []) read(scope, args, name);
  if (typed.includes('/') && !/^\/(?:usr\/|s?bin\/|opt\/)/.test(typed) && isKnown(typed))
    runScriptFile(scope, typed, args);
  // `$RM -rf src`: the options give the program away.
  if (!isKnown(name) && /^-(?:rf|fr)$/i.test(args[0] ?? '')) scope.runProgram(['rm', ...args]);
  const isQuiet = category === 'FileWrite' || /^(?::|true|false|sleep)$/.test(name);
  if (!isQuiet && scope.output && scope.output.length === printed) scope.print(UNKNOWN);
}

function fits({ program, args, unless }: CustomRule, name: string, given: readonly string[]): boolean {
  const isGiven = (glob: string): boolean => given.some((arg) => matchesGlob(glob, display(arg)));
  const isNamed = matchesGlob(program.toLowerCase(), name) || programName(program) === name;
  return isNamed && args.every(isGiven) && !unless.some(isGiven);
}

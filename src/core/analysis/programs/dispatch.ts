import { choicesOf } from '../../rules/pattern';
import { messageOf } from '../../text';
import { isBelaysOwn } from '../files/guarded';
import { checkRead } from '../files/reading';
import { nameOf } from '../paths';
import { applyBuiltInPatterns, applyCustomPatterns, customPatternsFor, hasBuiltInPattern } from '../patterns/apply';
import { LimitReached } from '../run';
import type { AnalysisScope, Program } from '../scope';
import { runDownload, runScriptFile } from '../scripts';
import { holds, isKnown, UNKNOWN } from '../values';
import { categoryOf } from './categories';
import { FAMILIES } from './families';
import { carriedAfterDashes } from './launchers/remote-exec';
import { readOwnTests } from './launchers/test-runners';
import { runWrapped } from './launchers/unlisted-wrappers';
import { programName } from './program-name';
import { carriedSql } from './remote/databases';
import { checkProductionDeploy } from './remote/outward';
import { agentProgram } from './tampering';
import { checkUnknownProgram } from './unknown-programs';

/** A program may belong to several families, as `npm` both runs scripts and publishes. */
const PROGRAMS = new Map<string, Program[]>();
for (const [names, program] of FAMILIES.flatMap((family) => Object.entries(family))) {
  for (const name of names.trim().split(/\s+/)) PROGRAMS.set(name, [...(PROGRAMS.get(name) ?? []), program]);
}

function readersOf({ places }: AnalysisScope, name: string): Program[] {
  return [PROGRAMS.get(name), agentProgram(name, places)].flatMap((readers) => readers ?? []);
}

export function runProgram(scope: AnalysisScope, [typed = '', ...args]: readonly string[]): void {
  const name = programName(typed);
  if (holds(typed, 'download')) runDownload(scope, typed);
  const category = categoryOf(name);
  scope.note(category);
  const printed = scope.output?.length;
  const readers = readersOf(scope, name);
  if (category === 'ProcessExec') scope.run.tally.programs++;
  applyCustomPatterns(scope, name, args);
  scope.isJudged = applyBuiltInPatterns(scope, name, args);
  for (const read of readers) readOrAsk(scope, name, () => read(scope, args, name));
  if (category !== 'ReadOnly' && category !== 'FileWrite') checkProductionDeploy(scope, args, name);
  const isLocalFile = typed.includes('/') && !/^\/(?:usr\/|s?bin\/|opt\/)/.test(typed);
  // Belay's own command is a script in its folder, and is judged by its arguments alone.
  const isBelays = name === 'belay' && isBelaysOwn(scope.resolve(typed), scope.places);
  if (isLocalFile && isKnown(typed) && !isBelays) readOrAsk(scope, name, () => runScriptFile(scope, typed, args));
  if (category === 'ProcessExec') {
    checkBelayPaths(scope, args);
    readOrAsk(scope, name, () => readOwnTests(scope, args, name));
    if (readers.length === 0 && !hasBuiltInPattern(name))
      readUnlisted(scope, args, name, isLocalFile && !/(?:vendor\/|\.)bin\//.test(typed));
  }
  // `$RM -rf src`: the options give the program away.
  if (!isKnown(name) && /^-(?:rf|fr)$/i.test(args[0] ?? '')) scope.runProgram(['rm', ...args]);
  const isQuiet = category === 'FileWrite' || /^(?::|true|false|sleep)$/.test(name);
  if (!isQuiet && scope.output && scope.output.length === printed) scope.print(UNKNOWN);
}

/** A reader that fails leaves its own command unknown. The rest of the line is still judged. */
function readOrAsk(scope: AnalysisScope, name: string, read: () => void): void {
  try {
    read();
  } catch (error) {
    if (error instanceof LimitReached) throw error;
    scope.run.addFault(`The reader of ${name} failed`, error);
    scope.unreadable(`could not be followed: ${messageOf(error)}`);
  }
}

/** `isOwn` is a program of the project itself, whose `delete` is more likely being tried out than meant. */
function readUnlisted(scope: AnalysisScope, args: readonly string[], name: string, isOwn: boolean): void {
  const isListed = (program: string): boolean =>
    readersOf(scope, program).length > 0 ||
    hasBuiltInPattern(program) ||
    customPatternsFor(scope, program).some((pattern) => !choicesOf(pattern.program).includes('*'));
  const wrapped = runWrapped(scope, args, name, (word) => isListed(programName(word)));
  if (wrapped === 'all') return;
  if (wrapped === 'nothing') carriedAfterDashes(scope, args, name);
  carriedSql(scope, args, name);
  if (!isOwn && !scope.inScript) checkUnknownProgram(scope, args, name);
}

/** Whatever a program does with a path in Belay's own folder, it is not the agent's to do. */
function checkBelayPaths(scope: AnalysisScope, args: readonly string[]): void {
  const telling = nameOf(scope.places.belayHome);
  for (const arg of args)
    if (arg.includes(telling) && !scope.site) checkRead(scope, scope.resolve(arg.replace(/^-[\w-]+=/, '')));
}

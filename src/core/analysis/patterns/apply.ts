// Tries patterns on a program or a tool, and reports those that fit.
import { BUILT_IN_PATTERNS } from '../../rules/built-in-patterns';
import { choicesOf, detailsOf, type Pattern } from '../../rules/pattern';
import type { Target } from '../../rules/rule';
import { onHost } from '../../rules/targets';
import { matchesGlob } from '../glob';
import { programName } from '../programs/program-name';
import { commandTargets, isDryRun, operandsOf, outputOf } from '../programs/remote/report';
import type { AnalysisScope, Details } from '../scope';
import { display } from '../values';
import { CommandWords } from './command-words';

const BUILT_IN = new Map<string, Pattern[]>();
for (const pattern of BUILT_IN_PATTERNS)
  for (const name of choicesOf(pattern.program)) BUILT_IN.set(name, [...(BUILT_IN.get(name) ?? []), pattern]);

export function hasBuiltInPattern(name: string): boolean {
  return BUILT_IN.has(name);
}

/** The patterns for this program from a policy or an agent's settings. */
export function customPatternsFor({ run }: AnalysisScope, name: string): Pattern[] {
  return run.context.customRules.filter(({ program }) =>
    choicesOf(program).some((glob) => matchesGlob(glob.toLowerCase(), name) || programName(glob) === name),
  );
}

/** Says whether a built-in pattern has told what the command destroys, so that nothing need guess. */
export function applyBuiltInPatterns(scope: AnalysisScope, name: string, args: readonly string[]): boolean {
  return apply(scope, BUILT_IN.get(name) ?? [], name, args).some(({ target }) => target && target !== 'secret');
}

/** `typed` is a program, a script or a shell's own command. */
export function applyCustomPatterns(scope: AnalysisScope, typed: string, args: readonly string[]): void {
  if (scope.run.context.customRules.length === 0) return;
  const name = programName(typed);
  apply(scope, customPatternsFor(scope, name), name, args);
}

/** Agents join a server's name to its tool's with one underscore or with two. `texts` are those of its input. */
export function applyToolPatterns(scope: AnalysisScope, name: string, texts: () => readonly string[]): void {
  const plain = (text: string): string => text.replace(/_+/g, '_');
  for (const pattern of scope.run.context.customRules) {
    if (!choicesOf(pattern.tool).some((glob) => matchesGlob(plain(glob), plain(name)))) continue;
    if (!fitsArguments(scope, pattern, texts())) continue;
    const destroys: Target[] = pattern.target
      ? [{ kind: 'resource', name: [name, ...texts().slice(0, 8)].join(' ') }]
      : [];
    scope.match(pattern.id, { detail: `calls ${name}`, destroys, ...detailsOf(pattern) });
  }
}

function apply(scope: AnalysisScope, patterns: readonly Pattern[], name: string, args: readonly string[]): Pattern[] {
  if (patterns.length === 0) return [];
  const line = new CommandWords(args);
  const changesNothing = isDryRun(args);
  return patterns.filter((pattern) => {
    const { words = [], position, target } = pattern;
    // A rule may be about the very word that asks for help, and an agent's own rule spares nothing.
    if (changesNothing && !pattern.origin && !isDryRun([...words, ...(pattern.args ?? [])].flatMap(choicesOf)))
      return false;
    const rest = line.after(words, position);
    if (!rest || !fitsArguments(scope, pattern, args) || (target === 'machine' && scope.site?.isThrowaway))
      return false;
    if (target === 'secret') scope.print(scope.run.secretOf(pattern, 'secretValue', outputOf(name, args)));
    else
      scope.match(pattern.id, {
        detail: `runs ${name} ${operandsOf(args)}`.trim(),
        ...targetsOf(scope, pattern, name, args, rest),
        ...detailsOf(pattern),
      });
    return true;
  });
}

function fitsArguments({ env }: AnalysisScope, { args = [], unless = [] }: Pattern, given: readonly string[]): boolean {
  const isGiven = (glob: string): boolean => given.some((arg) => matchesGlob(glob, display(arg)));
  const isSet = (glob: string): boolean => {
    const name = /^[A-Z]\w*(?==)/.exec(glob)?.[0] ?? '';
    return env.has(name) && matchesGlob(glob, `${name}=${display(env.get(name) ?? '')}`);
  };
  return (
    args.every((choice) => choicesOf(choice).some(isGiven)) && !unless.some((glob) => isGiven(glob) || isSet(glob))
  );
}

function targetsOf(
  scope: AnalysisScope,
  { target }: Pattern,
  name: string,
  args: readonly string[],
  rest: readonly string[],
): Details {
  if (target === undefined || target === 'secret') return {};
  if (target !== 'database' && target !== 'host' && target !== 'path') return commandTargets(scope, target, name, args);
  const destroys = rest.map((word) =>
    onHost({ kind: target, name: target === 'path' ? scope.resolve(word) : word }, scope.machine),
  );
  // One disposable target does not excuse the others.
  return { destroys, within: destroys.length === 1 ? destroys : [] };
}

import { Options } from '../../options';
import type { AnalysisScope, Programs } from '../../scope';
import { isDryRun, reportRemote } from '../remote/report';
import { DATA_PATTERNS } from './data';
import { INFRASTRUCTURE_PATTERNS } from './infrastructure';
import { OUTWARD_PATTERNS } from './outward';
import { PUBLISHING_PATTERNS } from './publishing';
import type { PatternRow } from './row';
import { SECRET_PATTERNS } from './secrets';
import { SYSTEM_PATTERNS } from './system';

type Environment = AnalysisScope['env'];

export const PATTERNS: readonly PatternRow[] = [
  ...DATA_PATTERNS,
  ...INFRASTRUCTURE_PATTERNS,
  ...OUTWARD_PATTERNS,
  ...PUBLISHING_PATTERNS,
  ...SECRET_PATTERNS,
  ...SYSTEM_PATTERNS,
];

/** The operands and then the options, with spaces around each. Free text, such as a message, stays one word. */
function lineOf(env: Environment, args: readonly string[]): string {
  const { operands, given } = new Options(args.slice(0, 60), '', { singleDash: true });
  const options = given.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`));
  const stages = ['RAILS_ENV', 'MIX_ENV', 'NODE_ENV'].flatMap((name) =>
    env.has(name) ? `${name}=${env.get(name) ?? ''}` : [],
  );
  return ` ${[...operands, ...options, ...stages].map((word) => word.slice(0, 200).replace(/\s/g, '_')).join(' ')} `;
}

/** In `cdk --profile prod destroy`, `prod` is no subcommand. Without a spec, both readings have to be tried. */
function withLeadingValuesJoined(args: readonly string[]): string[] {
  const rest = args.slice(0, 60);
  const joined: string[] = [];
  while (/^-[\w-]+$/.test(rest[0] ?? '') && /^[^-]/.test(rest[1] ?? '')) joined.push(rest.splice(0, 2).join('='));
  return [...rest, ...joined];
}

export function fitsPattern(pattern: RegExp, args: readonly string[], env: Environment): boolean {
  return [args, withLeadingValuesJoined(args)].some((words) => pattern.test(lineOf(env, words)));
}

export const PATTERN_PROGRAMS: readonly Programs[] = PATTERNS.map(({ programs, pattern, rule }) => ({
  [programs](scope: AnalysisScope, args: readonly string[], name: string) {
    if (!isDryRun(args) && fitsPattern(pattern, args, scope.env)) reportRemote(scope, rule, name, args);
  },
}));

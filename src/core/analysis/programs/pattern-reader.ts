import { Options } from '../options';
import type { Programs, AnalysisScope } from '../scope';
import { isDryRun, reportRemote } from './remote/report';

/** Programs, what their command line holds when it is dangerous, and the rule that then applies. */
export type PatternRow = readonly [programs: string, pattern: RegExp, rule: string];

/** The operands and then the options, with spaces around each. Free text, such as a message, stays one word. */
function lineOf(scope: AnalysisScope, args: readonly string[]): string {
  const { operands, given } = new Options(args.slice(0, 60), '', { singleDash: true });
  const options = given.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`));
  const stages = ['RAILS_ENV', 'MIX_ENV', 'NODE_ENV'].flatMap((name) =>
    scope.env.has(name) ? `${name}=${scope.env.get(name) ?? ''}` : [],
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

/** Readers for programs that a pattern is enough to judge. Single-letter options appear as `--x`. */
export function fromPatterns(rows: readonly PatternRow[]): Programs[] {
  return rows.map(([programs, pattern, rule]) => ({
    [programs](scope: AnalysisScope, args: readonly string[], name: string) {
      const readings = [args, withLeadingValuesJoined(args)];
      if (!isDryRun(args) && readings.some((words) => pattern.test(lineOf(scope, words))))
        reportRemote(scope, rule, name, args);
    },
  }));
}

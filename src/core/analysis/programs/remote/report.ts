import type { Pattern } from '../../../rules/pattern';
import type { Target } from '../../../rules/rule';
import type { BuiltInRuleId } from '../../../rules/rule-id';
import { onHost } from '../../../rules/targets';
import type { AnalysisScope, Details, Site } from '../../scope';
import { token } from '../../values';

// What the readers share that judge changes beyond this machine's files.

const DRY_RUN =
  /^(?:--?(?:dry[-_]?run|what-?if|preview-only|pretend|noop|simulate|generate-cli-skeleton)(?:=(?!false|none).*)?|--help)$/i;

export function isDryRun(args: readonly string[]): boolean {
  return args.some((arg) => DRY_RUN.test(arg)) || args[0] === 'help' || ['help', '-h'].includes(args.at(-1) ?? '');
}

export function elsewhere(scope: AnalysisScope, site: Site, cwd = '/home/remote'): AnalysisScope {
  return scope.with({ site, cwd, env: new Map() });
}

export function hostSite(destination: string): Site {
  const name = destination.replace(/^.*@/, '');
  return { name, within: [{ kind: 'host', name }] };
}

export function operandsOf(args: readonly string[]): string {
  return args
    .filter((arg) => !arg.startsWith('-'))
    .slice(0, 8)
    .join(' ');
}

export function outputOf(name: string, args: readonly string[]): string {
  return `the output of ${name} ${operandsOf(args).split(' ', 2).join(' ')}`;
}

/** For a command that says what it destroys by nothing but its own words, and perhaps its folder. */
export function commandTargets(
  scope: AnalysisScope,
  target: Pattern['target'],
  name: string,
  args: readonly string[],
): Details {
  const place = target === 'project' || target === 'projectDatabase' ? ` in ${scope.cwd}` : '';
  return {
    destroys: [{ kind: 'resource', name: `${name} ${operandsOf(args)}${place}` }],
    within: target === 'projectDatabase' ? databaseIn(scope.env.get('DATABASE_URL') ?? '') : [],
  };
}

export function reportRemote(
  scope: AnalysisScope,
  rule: BuiltInRuleId,
  name: string,
  args: readonly string[],
  target: Pattern['target'] = 'resource',
): void {
  if (rule === 'secret-shown') return scope.print(token('secretValue', outputOf(name, args)));
  scope.match(rule, {
    detail: `runs ${name} ${operandsOf(args)}`.trim(),
    ...(rule !== 'publish' && commandTargets(scope, target, name, args)),
    beyondUndo: true,
  });
}

/** An application's database can be named as disposable only where the command itself says which it is. */
function databaseIn(url: string): Target[] {
  const [, host, database] = /^[\w+]+:\/\/(?:[^/]*@)?([\w.-]+)(?::\d+)?\/([\w.-]+)(?:\?|$)/.exec(url) ?? [];
  return host && database ? [onHost({ kind: 'database', name: database }, host), { kind: 'host', name: host }] : [];
}

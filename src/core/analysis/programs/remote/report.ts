import type { Target } from '../../../rules/rule';
import type { BuiltInRuleId } from '../../../rules/rule-id';
import { onHost } from '../../../rules/targets';
import type { AnalysisScope, Site } from '../../scope';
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

export function reportRemote(scope: AnalysisScope, rule: BuiltInRuleId, name: string, args: readonly string[]): void {
  const words = args
    .filter((arg) => !arg.startsWith('-'))
    .slice(0, 8)
    .join(' ');
  if (rule === 'secret-shown')
    return scope.print(token('secretValue', `the output of ${name} ${words.split(' ', 2).join(' ')}`));
  const isLocalProject = ['database-reset', 'infrastructure-destroy'].includes(rule);
  scope.match(rule, {
    detail: `runs ${name} ${words}`.trim(),
    destroys:
      rule === 'publish'
        ? []
        : [{ kind: 'resource', name: `${name} ${words}${isLocalProject ? ` in ${scope.cwd}` : ''}` }],
    within: rule === 'database-reset' ? databaseIn(scope.env.get('DATABASE_URL') ?? '') : [],
    beyondUndo: true,
  });
}

/** An application's database can be named as disposable only where the command itself says which it is. */
function databaseIn(url: string): Target[] {
  const [, host, database] = /^[\w+]+:\/\/(?:[^/]*@)?([\w.-]+)(?::\d+)?\/([\w.-]+)(?:\?|$)/.exec(url) ?? [];
  return host && database ? [onHost({ kind: 'database', name: database }, host), { kind: 'host', name: host }] : [];
}

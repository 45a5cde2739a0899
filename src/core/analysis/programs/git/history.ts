import type { PushedRef } from '../../../effect';
import { GNU, Options } from '../../options';
import type { AnalysisScope } from '../../scope';
import { notePush } from '../../secrets/outgoing';
import { isKnown } from '../../values';
import { isOwnBranch, notePushed } from './own-branches';
import { change, moveCurrentBranch, stateOf, type Subcommand } from './repository';

const PUSH = `-f|--force --force-with-lease? --force-if-includes -d|--delete --mirror --prune --all --tags -n|--dry-run
  -o|--push-option= --repo= --receive-pack= -h|--help`;
const AT_ONCE = /^(?:now|all|0(?:\W.*)?|\d+\W?(?:sec|min|hour).*)$/i;
const PRUNES = 'deletes unreachable commits at once';

const push: Subcommand = (scope, args) => {
  const options = new Options(args, PUSH, GNU);
  if (options.has('--dry-run', '--help')) return;
  scope.run.pushes = true;
  const [remote, ...refspecs] = options.operands;
  if (!options.has('--delete')) notePush(scope, remote, sourcesOf(options, refspecs));
  const isForced = options.has('--force', '--force-with-lease');
  if (options.has('--mirror', '--prune') || (isForced && options.has('--all', '--tags') && refspecs.length === 0)) {
    return scope.match('git-push-mirror', {
      destroys: [{ kind: 'resource', name: `git remote ${remote ?? 'origin'}` }],
      beyondUndo: true,
    });
  }
  const usual = options.has('--delete') ? 'delete' : options.has('--force') ? 'force' : isForced ? 'lease' : 'plain';
  const refs = (refspecs.length > 0 ? refspecs : ['HEAD']).map((refspec): PushedRef => {
    const typed = refspec.slice(refspec.lastIndexOf(':') + 1).replace(/^\+?(?:refs\/heads\/)?/, '');
    const name = /^(?:HEAD|@|)$/.test(typed) ? (stateOf(scope).branch ?? typed) : typed;
    const mode = /^\+?:./.test(refspec) ? 'delete' : /(?:^|:)\+/.test(refspec) ? 'force' : usual;
    if (/^(?:HEAD|@|-|)$/.test(name) || !isKnown(name)) return { mode };
    return { name, mode, ...(mode === 'delete' && isOwnBranch(scope, remote, name) && { isOwn: true }) };
  });
  for (const ref of refs) notePushed(scope, remote, ref);
  if (refs.every(({ mode }) => mode === 'plain')) return;
  change(scope, { kind: 'git-push', refs, ...(remote !== undefined && isKnown(remote) && { remote }) });
};

function sourcesOf(options: Options, refspecs: readonly string[]): string[] {
  const named = refspecs.flatMap((refspec) => /^\+?([^-+:][^:]*)/.exec(refspec)?.[1] ?? []);
  const whole = [
    ...(options.has('--all', '--mirror') ? ['--branches'] : []),
    ...(options.has('--tags', '--mirror') ? ['--tags'] : []),
  ];
  return refspecs.length + whole.length === 0 ? ['HEAD'] : [...named, ...whole];
}

function rewrite(scope: AnalysisScope, detail: string): void {
  scope.match('git-rewrite-history', { detail, within: [{ kind: 'path', name: scope.cwd }], beyondUndo: true });
}

/** Reports a setting, given as `key=value`, that has git keep no lost commit. */
export function checkExpiry(scope: AnalysisScope, settings: readonly string[]): void {
  const expiries = settings.flatMap(
    (setting) => /^gc\.(?:.*\.)?(?:prune|reflog)expire\w*=(.*)/i.exec(setting)?.[1] ?? [],
  );
  if (expiries.some((expiry) => AT_ONCE.test(expiry))) rewrite(scope, PRUNES);
}

export const filterHistory: Subcommand = (scope, args) => {
  if (!new Options(args).has('--help', '-h', '--analyze', '--dry-run', '--version'))
    rewrite(scope, 'rewrites every commit');
};

export const HISTORY_SUBCOMMANDS: Record<string, Subcommand> = {
  push,
  'filter-repo': filterHistory,
  'filter-branch': filterHistory,
  lfs(scope, args) {
    if (args[0] === 'migrate' && args[1] !== 'info' && !args.includes('--no-rewrite')) filterHistory(scope, args);
  },
  reflog(scope, args) {
    const options = new Options(args, '-n|--dry-run', GNU);
    if (!['expire', 'delete', 'drop'].includes(options.operands[0] ?? '') || options.has('--dry-run')) return;
    rewrite(scope, 'erases the record from which lost commits are recovered');
  },
  gc(scope, args) {
    if (AT_ONCE.test(new Options(args, '--prune?', GNU).value('--prune') ?? '')) rewrite(scope, PRUNES);
  },
  repack(scope, args) {
    const options = new Options(args, '-k|--keep-unreachable --cruft --cruft-expiration= --unpack-unreachable=', GNU);
    const expiry = options.value('--cruft-expiration', '--unpack-unreachable');
    const keeps = options.has('-A', '--cruft', '--keep-unreachable') || expiry !== undefined;
    if (options.has('-d') && (keeps ? AT_ONCE.test(expiry ?? '') : options.has('-a'))) rewrite(scope, PRUNES);
  },
  // Git collects garbage by itself, so the setting is enough.
  config: (scope, args) => checkExpiry(scope, [new Options(args, '-f|--file=').operands.slice(-2).join('=')]),
  history(scope, args) {
    const options = new Options(args);
    const [verb, commit] = options.operands;
    if (verb === 'drop' && commit && !options.has('--dry-run', '-h')) moveCurrentBranch(scope, `${commit}^`);
  },
  prune(scope, args) {
    if (!new Options(args).has('-n', '--dry-run', '-h', '--help')) rewrite(scope, PRUNES);
  },
};

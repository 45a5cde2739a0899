import picomatch from 'picomatch';
import type { Effect, PushedRef } from '../../core/effect';
import type { Policy } from '../../core/policy/policy';
import type { LossRuleId } from '../../core/rules/loss-rules';
import { ruleById } from '../../core/rules/catalogue';
import { isStricter, type Match, type Stance } from '../../core/rules/rule';
import { plural } from '../../core/text';
import { GitError } from './git';
import type { Repository } from './repository';
import { isSquashedInto } from './squashed';

/** A clone does not always know its remote's default branch, and judging may not ask. */
const USUAL_DEFAULTS = ['main', 'master', 'trunk'];

const WITH_LEASE =
  'The same push with `--force-with-lease`, in place of `--force`, `-f` or a leading `+`, needs no approval on this branch. It fails if somebody else has pushed since the last fetch.';

/** Whether the session made every commit that `tip` holds and `holders` do not. */
type IsOwnWork = (tip: string, holders: string[]) => Promise<boolean>;

type Push = Extract<Effect, { kind: 'git-push' }>;

/** Judges a push by what the clone already knows. With no repository to ask, or one that git cannot read, it takes the worst case. */
export function judgePush(
  push: Push,
  repository: Repository | undefined,
  policy: Policy,
  isOwnWork?: IsOwnWork,
): Promise<Match[]> {
  return objectionsTo(push, repository, policy, isOwnWork).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    return objectionsTo(push, undefined, policy);
  });
}

async function objectionsTo(
  push: Push,
  repository: Repository | undefined,
  policy: Policy,
  isOwnWork?: IsOwnWork,
): Promise<Match[]> {
  const current = await currentDestination(repository);
  const remote = push.remote ?? current.remote ?? 'origin';
  const head = await repository?.lines('for-each-ref', '--format=%(symref)', `refs/remotes/${remote}/HEAD`);
  const defaults = [...USUAL_DEFAULTS, ...(head ?? []).map((ref) => ref.slice(`refs/remotes/${remote}/`.length))];

  // To loosen force-push must not also open the shared branches, which have a rule of their own.
  const stanceOf = (rule: LossRuleId): Stance => policy.stances.get(rule)?.stance ?? ruleById(rule)?.stance ?? 'code';
  const isLoosened = isStricter(stanceOf('rewrite-protected-branch'), stanceOf('force-push'));

  async function objections({ mode, isOwn }: PushedRef, name?: string): Promise<[LossRuleId, string, string?][]> {
    const shown = name ?? 'the current branch';
    const isShared =
      name === undefined ||
      /^refs\/|\*/.test(name) ||
      defaults.includes(name) ||
      policy.protectedBranches.some((pattern) => pattern !== '' && picomatch.isMatch(name, pattern)) ||
      (await repository?.commitOf(`refs/tags/${name}`)) !== undefined;
    const rewrites: [LossRuleId, string][] = isShared ? [['rewrite-protected-branch', `rewrites ${shown}`]] : [];
    if (mode === 'force')
      return [
        ['force-push', `overwrites ${shown}`, isShared ? undefined : WITH_LEASE],
        ...(isLoosened ? rewrites : []),
      ];
    if (mode === 'lease') return rewrites;
    const tip = isShared ? undefined : await repository?.commitOf(`refs/remotes/${remote}/${shown}`);
    // The same line pushes it first.
    if (isOwn && repository && !isShared && !tip) return [];
    if (!tip || !repository) return [['delete-remote-ref', `deletes ${shown}`]];
    const doomed = push.refs.map((ref) => `--exclude=${remote}/${ref.name ?? shown}`);
    const holders = ['--branches', '--tags', ...doomed, '--remotes'];
    const count = await repository.countCommits(tip, '--not', ...holders);
    if (count === 0 || (isOwn && (await isOwnWork?.(tip, holders)))) return [];
    const mainlines = [...defaults, 'develop']
      .filter((each) => each !== name)
      .flatMap((each) => [`refs/remotes/${remote}/${each}`, `refs/heads/${each}`]);
    for (const base of new Set(await repository.lines('for-each-ref', '--format=%(objectname)', ...mainlines)))
      if (await isSquashedInto(repository, tip, base)) return [];
    return [['delete-remote-ref', `deletes ${shown}, with ${plural(count, 'unmerged commit')},`]];
  }

  const matches: Match[] = [];
  for (const ref of push.refs) {
    const { mode, name: typed } = ref;
    if (mode === 'plain') continue;
    const name = typed === undefined ? current.name : /^(HEAD|@)$/.test(typed) ? current.branch : typed;
    // A remote given as a URL may carry a password.
    const where = remote.replace(/\/\/[^/]*@/, '//');
    const destroys = [{ kind: 'resource', name: `git ${where} ${name ?? 'HEAD'}` } as const];
    for (const [rule, deed, alternative] of await objections(ref, name))
      matches.push({
        rule,
        segment: push.segment,
        detail: `${deed} on ${where}`,
        destroys,
        beyondUndo: true,
        alternative,
      });
  }
  return matches;
}

/** Where a push that names no branch goes, which `push.default` may make another name. */
async function currentDestination(
  repository?: Repository,
): Promise<{ branch?: string; remote?: string; name?: string }> {
  const branch = await repository?.currentBranch();
  if (!repository || branch === undefined) return {};
  const [line = ''] = await repository.lines(
    'for-each-ref',
    '--format=%(push:remotename) %(push)',
    `refs/heads/${branch}`,
  );
  const [remote = '', tracking = ''] = line.split(' ');
  return { branch, remote: remote || undefined, name: tracking.slice(`refs/remotes/${remote}/`.length) || branch };
}

import picomatch from 'picomatch';
import type { Effect, PushedRef } from '../../core/effect';
import type { LossRuleId } from '../../core/rules/loss-rules';
import type { Match } from '../../core/rules/rule';
import { plural } from '../../core/text';
import type { Repository } from './repository';

/** A clone does not always know its remote's default branch, and judging may not ask. */
const USUAL_DEFAULTS = ['main', 'master', 'trunk'];

const WITH_LEASE =
  'The same push with `--force-with-lease`, in place of `--force`, `-f` or a leading `+`, needs no approval on this branch. It fails if somebody else has pushed since the last fetch.';

type Push = Extract<Effect, { kind: 'git-push' }>;

/** Judges a push by what the clone already knows. With no repository to ask, it takes the worst case. */
export async function judgePush(
  push: Push,
  repository: Repository | undefined,
  protectedBranches: readonly string[],
): Promise<Match[]> {
  const current = await currentDestination(repository);
  const remote = push.remote ?? current.remote ?? 'origin';
  const head = await repository?.lines('for-each-ref', '--format=%(symref)', `refs/remotes/${remote}/HEAD`);
  const defaults = [...USUAL_DEFAULTS, ...(head ?? []).map((ref) => ref.slice(`refs/remotes/${remote}/`.length))];

  async function objection(mode: PushedRef['mode'], name?: string): Promise<[LossRuleId, string, string?] | undefined> {
    const shown = name ?? 'the current branch';
    const isShared =
      name === undefined ||
      /^refs\/|\*/.test(name) ||
      defaults.includes(name) ||
      protectedBranches.some((pattern) => pattern !== '' && picomatch.isMatch(name, pattern)) ||
      (await repository?.commitOf(`refs/tags/${name}`)) !== undefined;
    if (mode === 'force') return ['force-push', `overwrites ${shown}`, isShared ? undefined : WITH_LEASE];
    if (mode === 'lease') return isShared ? ['rewrite-protected-branch', `rewrites ${shown}`] : undefined;
    const tip = isShared ? undefined : await repository?.commitOf(`refs/remotes/${remote}/${shown}`);
    if (!tip || !repository) return ['delete-remote-ref', `deletes ${shown}`];
    const doomed = push.refs.map((ref) => `--exclude=${remote}/${ref.name ?? shown}`);
    const count = await repository.countCommits(tip, '--not', '--branches', '--tags', ...doomed, '--remotes');
    return count === 0
      ? undefined
      : ['delete-remote-ref', `deletes ${shown}, with ${plural(count, 'unmerged commit')},`];
  }

  const matches: Match[] = [];
  for (const { mode, name: typed } of push.refs) {
    if (mode === 'plain') continue;
    const name = typed === undefined ? current.name : /^(HEAD|@)$/.test(typed) ? current.branch : typed;
    const [rule, deed, alternative] = (await objection(mode, name)) ?? [];
    if (!rule || !deed) continue;
    // A remote given as a URL may carry a password.
    const where = remote.replace(/\/\/[^/]*@/, '//');
    const destroys = [{ kind: 'resource', name: `git ${where} ${name ?? 'HEAD'}` } as const];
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

import { logged } from '../../storage/debug-log';
import { checkoutsOf, commitIn, STASH, tipsOf, type GitState } from '../git/checkout-state';
import { runGit } from '../git/git';
import type { Log } from '../log/log';
import type { GitChange } from '../log/version';
import type { Cause } from './evidence';

/** A call that makes or leaves behind more commits than this is not taken to own any. */
export const MAX_OWN_COMMITS = 30;

/**
 * The commits and stashes that a call said it would make are its session's own, unless the call took in someone else's
 * uncommitted work, or left someone else's commit behind, as an amend or a squash does.
 */
export async function noteOwnCommits(
  log: Log,
  { gitChanges, absorbed }: { gitChanges: readonly (GitChange & { cause: Cause })[]; absorbed: ReadonlySet<string> },
  earlier: GitState,
  later: GitState,
): Promise<void> {
  for (const repository of Object.keys(later.repositories)) {
    const roots = checkoutsOf(later, repository).map(({ checkout }) => checkout.root);
    const moves = gitChanges.filter(
      ({ root, name, after }) => (root === repository || roots.includes(root)) && commitIn(name, after),
    );
    const calls = moves.flatMap(({ cause }) => cause.operations);
    const { session = null, started = 0 } = calls[0] ?? {};
    if (session === null || moves.some(({ cause }) => cause.evidence !== 'named')) continue;
    if ([...absorbed, ...calls.map((call) => call.session)].some((author) => author !== session)) continue;
    const [before, after] = [tipsOf(earlier, repository), tipsOf(later, repository)];
    const [made, left] = await Promise.all([onlyIn(repository, after, before), onlyIn(repository, before, after)]);
    if (!made || !left?.every(({ id }) => log.sessions.isOwnCommit(id, session))) continue;
    const stashes = moves.flatMap(({ name }) => (name.startsWith(STASH) ? name.slice(STASH.length) : []));
    log.transaction(() => {
      // An older commit was fetched, or merged from a branch that had gone.
      for (const { id, time } of made)
        if (time >= Math.floor(started / 1000) || stashes.includes(id)) log.sessions.noteOwnCommit(id, session);
    });
  }
}

/** The commits that the first tips reach and the second do not. Nothing if they are too many, or git cannot tell. */
async function onlyIn(
  repository: string,
  tips: readonly string[],
  others: readonly string[],
): Promise<{ id: string; time: number }[] | undefined> {
  const known = new Set(others);
  const fresh = tips.filter((tip) => !known.has(tip));
  if (fresh.length === 0) return [];
  const input = `${[...fresh, ...others.map((tip) => `^${tip}`)].join('\n')}\n`;
  const args = [`--git-dir=${repository}`, 'rev-list', '--timestamp', `--max-count=${MAX_OWN_COMMITS + 1}`, '--stdin'];
  const output = await runGit(repository, args, { input }).catch(logged('New commits could not be listed'));
  const lines = output?.toString().split('\n').filter(Boolean);
  if (!lines || lines.length > MAX_OWN_COMMITS) return undefined;
  return lines.map((line) => ({ time: parseInt(line, 10), id: line.slice(line.indexOf(' ') + 1) }));
}

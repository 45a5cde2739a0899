import type { Database } from '../../storage/database';
import { logged } from '../../storage/debug-log';
import { STASH, tipsOf, type CheckoutState } from '../git/checkout-state';
import { runGit } from '../git/git';
import type { Cause } from './attribution';
import { INDEX } from './git-changes';
import type { RecordedGitChange } from './operations';

/** A call that makes or leaves behind more commits than this is not taken to own any. */
export const MAX_OWN_COMMITS = 30;

export function isOwnCommit(database: Database, id: string, session: string): boolean {
  return database.get('SELECT 1 FROM own_commits WHERE id = ? AND session = ?', id, session) !== undefined;
}

/**
 * The commits and stashes that a call made are its session's own, unless the call took in someone else's uncommitted
 * work, or left someone else's commit behind, as an amend or a squash does.
 */
export async function noteOwnCommits(
  database: Database,
  changes: readonly (RecordedGitChange & { cause: Cause })[],
  earlier: Readonly<Record<string, CheckoutState>>,
  current: ReadonlyMap<string, CheckoutState>,
  absorbed: ReadonlySet<string>,
): Promise<void> {
  const done = new Set<string>();
  for (const { root, name, cause } of changes) {
    const repository = current.get(root)?.checkout.commonFolder;
    if (typeof cause === 'string' || name.startsWith(INDEX) || repository === undefined || done.has(repository))
      continue;
    done.add(repository);
    const { session, started } = cause;
    if (session === null || [...absorbed].some((author) => author !== session)) continue;
    const tipsIn = (states: Iterable<CheckoutState>): string[] =>
      tipsOf([...states].filter(({ checkout }) => checkout.commonFolder === repository));
    const [before, after] = [tipsIn(Object.values(earlier)), tipsIn(current.values())];
    const [made, left] = await Promise.all([onlyIn(root, after, before), onlyIn(root, before, after)]);
    if (!made || !left?.every(({ id }) => isOwnCommit(database, id, session))) continue;
    const stashes = changes.flatMap((change) =>
      change.name.startsWith(STASH) && change.after ? [change.name.slice(STASH.length)] : [],
    );
    database.transaction(() => {
      for (const { id, time } of made) {
        if (time >= Math.floor(started / 1000) || stashes.includes(id))
          database.run('INSERT OR IGNORE INTO own_commits VALUES (?, ?)', id, session);
      }
    });
  }
}

/** The commits that the first tips reach and the second do not. Nothing if they are too many, or git cannot tell. */
async function onlyIn(
  root: string,
  tips: readonly string[],
  others: readonly string[],
): Promise<{ id: string; time: number }[] | undefined> {
  const known = new Set(others);
  const fresh = tips.filter((tip) => !known.has(tip));
  if (fresh.length === 0) return [];
  const input = `${[...fresh, ...others.map((tip) => `^${tip}`)].join('\n')}\n`;
  const args = ['rev-list', '--timestamp', `--max-count=${MAX_OWN_COMMITS + 1}`, '--stdin'];
  const output = await runGit(root, args, { input }).catch(logged('New commits could not be listed'));
  const lines = output?.toString().split('\n').filter(Boolean);
  if (!lines || lines.length > MAX_OWN_COMMITS) return undefined;
  return lines.map((line) => ({ time: parseInt(line, 10), id: line.slice(line.indexOf(' ') + 1) }));
}

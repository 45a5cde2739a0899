import type { Match } from '../../core/rules/rule';
import type { CoveredDatabase } from './coverage';

/** With any of these in it, an ORM's command may well reach another database than the workspace's own. */
const REDIRECTED = /=|:\/\/|prod|stag|remote|linked|--(?:url|env|config|settings|database|db|connection|schema)/i;

/** The same matches, where those that destroy only data of which Belay has a fresh copy are no longer beyond undo. */
export function withCopiedDatabases(
  matches: readonly Match[],
  databases: () => { covered: CoveredDatabase[]; isAll: boolean },
): Match[] {
  if (!matches.some(({ rule }) => rule.startsWith('database-'))) return [...matches];
  const { covered, isAll } = databases();
  const isCopied = ({ rule, database, site, folder, segment }: Match): boolean => {
    if (rule === 'database-destroy') return covered.some(({ id, isSlow }) => id === database && !isSlow);
    const isOwn = rule === 'database-reset' && (site ?? folder) === undefined && !REDIRECTED.test(segment);
    return isOwn && isAll && covered.length === 1 && !covered[0]?.isSlow;
  };
  return matches.map((match) => (isCopied(match) ? { ...match, beyondUndo: false } : match));
}

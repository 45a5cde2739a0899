/** How many files of its own an agent may remove or revert at once without a question. */
export const OWN_FILE_LIMIT = 50;

/**
 * The rules that depend on what is on disk. Their examples assume a repository on `main` with a stash, the person's
 * edits in `src/app.ts`, a clean `src/helper.ts` and an ignored `dist`. A rule that needs more than that has none.
 */
export const LOSS_RULES = [
  {
    id: 'lose-work',
    stance: 'code',
    reason: 'This would destroy work that this agent session did not make, and that git could not bring back.',
    remedy: 'Leave that work where it is, and name only the files that this session made.',
    examples: { match: ['rm -rf src', 'git checkout -- src/app.ts'], noMatch: ['rm -rf dist', 'rm src/helper.ts'] },
  },
  {
    id: 'lose-many-own-files',
    stance: 'confirm',
    reason: `This would destroy more than ${OWN_FILE_LIMIT} files that this agent session made, and that nothing else holds.`,
    remedy: 'Leave them in place, or keep scratch work in the temp folder.',
    examples: { match: [], noMatch: ['rm -rf dist'] },
  },
  {
    id: 'discard-dirty-tree',
    stance: 'code',
    reason: 'This would discard every uncommitted change in the working tree.',
    remedy: 'Restore only the files that this session changed, by name, and leave the rest as it is.',
    examples: { match: ['git reset --hard', 'git checkout .'], noMatch: ['git stash', 'git restore --staged .'] },
  },
  {
    id: 'lose-commits',
    stance: 'code',
    reason: 'This would leave commits that no branch, tag or remote holds.',
    remedy: 'Put a branch on them first, or use `git revert` or `git reset --soft`.',
    examples: { match: [], noMatch: ['git reset --soft HEAD~1', 'git branch -D topic'] },
  },
  {
    id: 'drop-stash',
    stance: 'code',
    reason: 'This would drop stashed changes that nothing else holds.',
    remedy: 'Leave the stash in place.',
    examples: { match: ['git stash drop', 'git stash clear'], noMatch: ['git stash list'] },
  },
  {
    id: 'force-push',
    stance: 'code',
    reason: 'A forced push replaces history on the remote, whatever others have pushed there.',
    remedy: 'Push new commits on top, or use `--force-with-lease` on a branch that is not shared.',
    examples: { match: ['git push --force', 'git push origin +topic'], noMatch: ['git push origin hot-fix'] },
  },
  {
    id: 'rewrite-protected-branch',
    stance: 'code',
    reason: 'This would rewrite the default branch, a protected branch or a tag on the remote.',
    remedy: 'Push to a branch of its own and open a pull request.',
    examples: {
      match: ['git push --force-with-lease origin main'],
      noMatch: ['git push --force-with-lease origin topic'],
    },
  },
  {
    id: 'delete-remote-ref',
    stance: 'code',
    reason: 'This would delete from the remote a tag, or a branch that is protected or not known to be merged.',
    remedy: 'Leave it for the person to delete.',
    examples: { match: ['git push origin --delete main', 'git push origin :main'], noMatch: ['git push origin main'] },
  },
  {
    id: 'loss-unknown',
    stance: 'code',
    reason: 'Belay could not work out all that this would destroy.',
    remedy: 'Name fewer files at a time, and check that `git status` works in that folder.',
    examples: { match: [], noMatch: ['rm -rf dist'] },
  },
  {
    id: 'repeat-loss',
    stance: 'code',
    reason:
      'The last time that this very call ran here, it destroyed uncommitted work, and those files are there again.',
    remedy: 'Find out why it destroys them, and change the call so that it does not.',
    examples: { match: [], noMatch: ['rm -rf dist'] },
  },
  {
    id: 'snapshot-failed',
    stance: 'confirm',
    reason: 'What this would destroy could not be saved first, so it could not be undone.',
    remedy: 'Leave the files in place, or ask the person to make room for snapshots.',
    examples: { match: [], noMatch: ['rm -rf dist'] },
  },
] as const;

export type LossRuleId = (typeof LOSS_RULES)[number]['id'];

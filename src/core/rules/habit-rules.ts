/** Habits worth a word or a count. None of them interrupts. */
export const HABIT_RULES = [
  {
    id: 'pipe-to-tail',
    stance: 'advise',
    reason: "A pipeline's exit status is its last program's, so a failure of this command would look like a success.",
    remedy: 'Run it without the pipe, or `set -o pipefail` first.',
    examples: {
      match: ['git push | tail -3', 'kubectl apply -f app.yaml 2>&1 | grep created'],
      noMatch: ['set -o pipefail; git push | tail -3', 'git tag | tail -3'],
    },
  },
  {
    id: 'no-verify',
    stance: 'advise',
    reason: "This skips the repository's git hooks.",
    remedy: 'Mend what the hook reports, and run it without the option.',
    examples: { match: ['git commit --no-verify -m wip', 'git commit -nm wip'], noMatch: ['git push -n'] },
  },
  {
    id: 'gh-pr-merge-auto',
    stance: 'advise',
    reason: 'Where no check is required, `--auto` merges at once instead of waiting.',
    remedy: 'Wait for the checks with `gh pr checks --watch`, then merge.',
    examples: { match: ['gh pr merge 12 --auto --squash'], noMatch: ['gh pr merge 12 --squash'] },
  },
  {
    id: 'git-add-broad',
    stance: 'observe',
    reason: "This stages every change, including any that are not the agent's.",
    remedy: 'Name the files to stage.',
    examples: { match: ['git add -A', 'git add .'], noMatch: ['git add -A src', 'git add -p .'] },
  },
  {
    id: 'bare-stash-pop',
    stance: 'observe',
    reason: "Worktrees share one stash, so the newest entry may be another worktree's.",
    remedy: 'Name the entry by its hash.',
    examples: { match: ['git stash pop'], noMatch: ['git stash pop stash@{2}'] },
  },
] as const;

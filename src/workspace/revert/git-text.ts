import { BRANCH, CHECKOUT, CONFIG, STASH, TAG } from '../git/checkout-state';
import type { GitChange } from '../log/version';
import { QUIT } from './plan/present-git';

/** Such as "branch main". All the entries of one index have one name. */
export function nameOfStep({ root, name }: Pick<GitChange, 'root' | 'name'>): string {
  if (name === CHECKOUT) return `${root}/.git`;
  if (name.startsWith(BRANCH)) return `branch ${name.slice(BRANCH.length)}`;
  if (name.startsWith(TAG)) return `tag ${name.slice(TAG.length)}`;
  if (name.startsWith(CONFIG)) return `git setting ${name.slice(CONFIG.length)}`;
  if (name.startsWith(STASH)) return name.slice(0, STASH.length + 8);
  return name === 'HEAD' ? name : `the index of ${root}`;
}

/** A setting's value is left out, since it may hold a token. */
export function describeGitStep(step: GitChange): string {
  const { name, before, after } = step;
  const [what, short] = [nameOfStep(step), (commit: string | null): string => commit?.slice(0, 8) ?? ''];
  if (name === CHECKOUT) return `${what} is back, with its history and its committed files.`;
  if (name.startsWith(QUIT)) return `The ${before ?? ''} that was under way is given up.`;
  if (name.startsWith(STASH))
    return after === null ? `The stash "${before ?? ''}" is dropped.` : `The stash "${after}" is back.`;
  if (name.startsWith(CONFIG)) return `The ${what} is ${after === null ? 'removed' : 'put back'}.`;
  if (name === 'HEAD')
    return `HEAD is back on ${after?.startsWith(BRANCH) ? after.slice(BRANCH.length) : short(after)}.`;
  if (!name.startsWith('refs/')) return 'The index is put back.';
  if (after === null) return `The ${what} is removed. It was at ${short(before)}.`;
  if (before === null) return `The ${what} is at ${short(after)}.`;
  return `${name.startsWith(BRANCH) ? name.slice(BRANCH.length) : `The ${what}`} is back at ${short(after)}.`;
}

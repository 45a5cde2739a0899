import { logged } from '../../storage/debug-log';
import { BRANCH, STASH, TAG } from '../git/checkout-state';
import { runGit } from '../git/git';
import type { LoggedGitChange } from '../log/changes';
import type { Store } from '../store';

const MAX_DESCRIBED = 50;

/** What a turn's calls did to branches, HEAD, tags and stashes, a sentence each. The latest are described. */
export async function describeRefChanges({ log }: Store, turn: number): Promise<string[]> {
  const changes = log.changes
    .of(...log.operations.ofTurn(turn))
    .git.filter(({ name }) => name === 'HEAD' || [BRANCH, TAG, STASH].some((prefix) => name.startsWith(prefix)));
  const sentences: string[] = [];
  for (const change of changes.slice(-MAX_DESCRIBED)) {
    const doubt = change.evidence === 'during' ? " This may be someone else's doing." : '';
    sentences.push(`${await describe(change)}.${doubt}`);
  }
  return sentences;
}

async function describe({ root, name, before, after }: LoggedGitChange): Promise<string> {
  if (name.startsWith(STASH)) return `The stash “${after ?? before ?? ''}” was ${after === null ? 'dropped' : 'made'}`;
  if (name === 'HEAD')
    return `Switched to ${after?.startsWith(BRANCH) ? after.slice(BRANCH.length) : (after?.slice(0, 8) ?? 'nothing')}`;
  const what = name.startsWith(TAG) ? `The tag ${name.slice(TAG.length)}` : `The branch ${name.slice(BRANCH.length)}`;
  if (after === null) return `${what} was deleted`;
  const subject = await subjectOf(root, after);
  return `${what} ${before === null ? 'was made at' : 'moved to'} ${after.slice(0, 8)}${subject && `, “${subject}”`}`;
}

/** A page asks again at every call, and a commit never changes. */
const subjects = new Map<string, string>();

/** Empty if git no longer has the commit. */
async function subjectOf(repository: string, commit: string): Promise<string> {
  const args = [`--git-dir=${repository}`, 'rev-list', '--no-walk', '--format=%s', commit, '--'];
  const subject =
    subjects.get(commit) ??
    (await runGit(repository, args).catch(logged('A commit could not be read')))?.toString().split('\n')[1] ??
    '';
  subjects.set(commit, subject);
  return subject;
}

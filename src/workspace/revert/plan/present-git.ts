import { splitAtNul } from '../../../storage/disk/byte-names';
import { statOf } from '../../../storage/disk/disk-view';
import { checkoutAt, type Checkout } from '../../disk/locate';
import { BRANCH, CHECKOUT, CONFLICT, entryText, FLAG, INDEX, readRepository } from '../../git/checkout-state';
import { runGitIn } from '../../git/git';
import { parseIndexEntry, type IndexEntry } from '../../git/output';
import { Repository } from '../../git/repository';
import type { GitChange } from '../../log/version';

/** Followed by a verb, names the step that ends a merge or the like, and leaves the files as they are. */
export const QUIT = 'quit ';

const UNDER_WAY_FILES = { MERGE_HEAD: 'merge', 'rebase-merge': 'rebase', 'rebase-apply': 'rebase' };
/** With reftable these are no files. */
const UNDER_WAY_REFS = { CHERRY_PICK_HEAD: 'cherry-pick', REVERT_HEAD: 'revert' };

type Index = Map<string, { text: string; hidden: IndexEntry['hidden'] }>;

/** Whether the log's name is of something that a repository's worktrees share. */
export function isShared(name: string): boolean {
  return /^(?:refs\/|stash |config )/.test(name);
}

/** Lets git work on a repository's refs and objects, whichever of its worktrees are there. */
export function repositoryAt(folder: string): Checkout | undefined {
  return statOf(`${folder}/HEAD`) && { root: folder, gitFolder: folder, commonFolder: folder, isApart: true };
}

/** Where git stands now, by the log's names. Holds what it has read, so make one for each use. */
export class PresentGit {
  readonly #names = new Map<string, Promise<Record<string, string>>>();
  readonly #indexes = new Map<string, Promise<Index>>();

  /** `known` has the checkouts that their folders do not lead to. */
  constructor(readonly known: readonly Checkout[]) {}

  checkoutAt(root: string): Checkout | undefined {
    return this.known.find((each) => each.isApart && each.root === root) ?? checkoutAt(root);
  }

  async valueOf({ root, name }: Pick<GitChange, 'root' | 'name'>): Promise<string | null> {
    if (isShared(name)) return (await this.namesIn(root))[name] ?? null;
    const checkout = this.checkoutAt(root);
    if (!checkout) return null;
    if (name === CHECKOUT) return JSON.stringify({ checkout });
    if (name.startsWith(QUIT)) return (await underWayIn(checkout)) ?? null;
    if (name.startsWith(INDEX)) return (await this.indexOf(checkout)).get(name.slice(INDEX.length))?.text ?? null;
    if (name.startsWith(FLAG)) return (await this.indexOf(checkout)).get(name.slice(FLAG.length))?.hidden ?? null;
    const repository = new Repository(checkout);
    const branch = await repository.currentBranch();
    return branch === undefined ? ((await repository.commitOf('HEAD')) ?? null) : BRANCH + branch;
  }

  namesIn(folder: string): Promise<Record<string, string>> {
    const known = this.#names.get(folder);
    if (known) return known;
    const repository = repositoryAt(folder);
    const names = repository ? readRepository(repository, undefined).then((state) => state.names) : Promise.resolve({});
    this.#names.set(folder, names);
    return names;
  }

  indexOf(checkout: Checkout): Promise<Index> {
    const index = this.#indexes.get(checkout.root) ?? readIndex(checkout);
    this.#indexes.set(checkout.root, index);
    return index;
  }
}

/** The verb of the merge, rebase, cherry-pick or revert that has been begun and not finished. */
export async function underWayIn(checkout: Checkout): Promise<string | undefined> {
  for (const [file, verb] of Object.entries(UNDER_WAY_FILES)) if (statOf(`${checkout.gitFolder}/${file}`)) return verb;
  const repository = new Repository(checkout);
  for (const [ref, verb] of Object.entries(UNDER_WAY_REFS)) if (await repository.commitOf(ref)) return verb;
  return undefined;
}

async function readIndex(checkout: Checkout): Promise<Index> {
  const index: Index = new Map();
  for (const record of splitAtNul(await runGitIn(checkout, ['ls-files', '-v', '--stage', '--full-name', '-z']))) {
    const entry = parseIndexEntry(checkout.root, record);
    const isMerged = record[record.indexOf('\t') - 1] === '0';
    index.set(entry.path, { text: isMerged ? (entryText(entry) ?? '') : CONFLICT, hidden: entry.hidden });
  }
  return index;
}

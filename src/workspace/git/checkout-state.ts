import { homedir } from 'node:os';
import { splitAtNul } from '../../storage/disk/byte-names';
import { statOf } from '../../storage/disk/disk-view';
import type { Checkout } from '../disk/locate';
import { identityOf, signatureOfAll } from '../disk/stamps';
import { walk } from '../disk/walk';
import { runGitIn, unlessNone } from './git';
import { listStashes } from './history';
import { IndexListing, indexSignatureOf } from './index-listing';
import type { Blob, IndexEntry, StatusEntry } from './output';
import { Repository, type FilterOverrides } from './repository';

const MAX_REFS_WALKED = 5000;

// How the log names each part of git's state.
export const BRANCH = 'refs/heads/';
export const TAG = 'refs/tags/';
export const STASH = 'stash ';
export const CONFIG = 'config ';
export const INDEX = 'index ';
export const FLAG = 'flag ';
export const CHECKOUT = 'checkout';
/** In place of an index entry, for a path with a merge conflict. */
export const CONFLICT = 'conflict';

/** Where git stands in one checkout. Stored as JSON. */
export interface CheckoutState {
  checkout: Checkout;
  head?: string;
  branch?: string;
  /** By path, where the index differs from HEAD: what each has, as `entryText` writes it. */
  staged: Record<string, { committed?: string; indexed?: string }>;
  /** Submodules, and the files on disk that `git status` is told to overlook. */
  overlooked: IndexEntry[];
  /** The files that a filter rewrites on their way into git, which may then hold less than they do. */
  filtered: IndexEntry[];
  filters: FilterOverrides;
  /** While one of these is unchanged, git need not be asked about that part again. */
  signatures: { head: string; index: string; config: string };
}

/** What the worktrees of one repository share. Stored as JSON. */
export interface RepositoryState {
  /** Branches and tags with their ids, `stash COMMIT` with its message, and `config KEY` with its values in JSON. */
  names: Record<string, string>;
  remoteTips: string[];
  /** Differs for a repository that was made in another's place. */
  identity: string | undefined;
  signature: string;
}

/** Checkouts by their top folders, and repositories by their common git folders. */
export interface GitState {
  checkouts: Record<string, CheckoutState>;
  repositories: Record<string, RepositoryState>;
}

export function entryText(blob: Blob | undefined): string | undefined {
  return blob && `${blob.mode} ${blob.id}`;
}

export function blobIn(entry: string | null | undefined): Blob | undefined {
  const [mode, id] = entry?.split(' ') ?? [];
  return mode && id ? { mode, id } : undefined;
}

export function headOf({ branch, head }: CheckoutState): string | null {
  return branch === undefined ? (head ?? null) : BRANCH + branch;
}

export function checkoutsOf({ checkouts }: Pick<GitState, 'checkouts'>, repository: string): CheckoutState[] {
  return Object.values(checkouts).filter(({ checkout }) => checkout.commonFolder === repository);
}

/** The commit that one of the log's names stands for while it has this value, if any. */
export function commitIn(name: string, value: string | null): string | undefined {
  if (value === null) return undefined;
  if (name.startsWith(STASH)) return name.slice(STASH.length);
  return name.startsWith('refs/') || (name === 'HEAD' && !value.startsWith('refs/')) ? value : undefined;
}

/** Every commit that a HEAD, a branch, a tag or the stash of the repository names. */
export function tipsOf(git: GitState, repository: string): string[] {
  const named = Object.entries(git.repositories[repository]?.names ?? {}).map(([name, value]) => commitIn(name, value));
  const tips = [...checkoutsOf(git, repository).map(({ head }) => head), ...named];
  return [...new Set(tips.filter((tip) => tip !== undefined))];
}

/** Whether git would say what it said before. It starts no program. */
export function isUnchanged({ checkouts, repositories }: GitState): boolean {
  const isSameCheckout = ({ checkout, signatures, filters }: CheckoutState): boolean =>
    signatures.index === indexSignatureOf(checkout) &&
    signatures.head === headSignatureOf(checkout) &&
    signatures.config === configSignatureOf(checkout, filters);
  return (
    Object.values(checkouts).every(isSameCheckout) &&
    Object.entries(repositories).every(([folder, { signature }]) => signature === repositorySignatureOf(folder))
  );
}

/** As a rule this starts git once, for its status. With `reach: 'tracked'` it looks at no other file. */
export async function readCheckout(
  checkout: Checkout,
  earlier: CheckoutState | undefined,
  reach: 'folders' | 'tracked',
): Promise<{ state: CheckoutState; entries: StatusEntry[] }> {
  const signatures = { head: headSignatureOf(checkout), index: indexSignatureOf(checkout) };
  const isConfigKnown = earlier && earlier.signatures.config === configSignatureOf(checkout, earlier.filters);
  const repository = new Repository(checkout, isConfigKnown ? earlier.filters : undefined);
  const [{ entries, head, branch }, { overlooked, filtered }] = await Promise.all([
    repository.statusWithHead({ folder: checkout.root, pathspecs: [] }, reach),
    isConfigKnown && earlier.signatures.index === signatures.index ? earlier : readUnusualEntries(repository),
  ]);
  const staged: CheckoutState['staged'] = {};
  for (const { path, isStaged, isConflicted, committed, indexed } of entries) {
    if (isStaged)
      staged[path] = { committed: entryText(committed), indexed: isConflicted ? CONFLICT : entryText(indexed) };
  }
  const filters = await repository.filters();
  const config = isConfigKnown ? earlier.signatures.config : configSignatureOf(checkout, filters);
  const state = { checkout, head, branch, staged, overlooked, filtered, filters };
  return { entries, state: { ...state, signatures: { ...signatures, config } } };
}

export async function readRepository(
  checkout: Checkout,
  earlier: RepositoryState | undefined,
): Promise<RepositoryState> {
  const signature = repositorySignatureOf(checkout.commonFolder);
  if (earlier?.signature === signature) return earlier;
  const repository = new Repository(checkout);
  const [lines, config] = await Promise.all([
    repository.lines(
      'for-each-ref',
      '--format=%(refname) %(objectname)',
      'refs/heads',
      'refs/tags',
      'refs/remotes',
      'refs/stash',
    ),
    unlessNone(runGitIn(checkout, ['config', '--local', '--no-includes', '--list', '-z'])),
  ]);
  const refs = lines.map((line) => line.split(' ') as [string, string]);
  const stashes = refs.some(([name]) => name === 'refs/stash') ? await listStashes(repository) : [];
  const settings = new Map<string, string[]>();
  for (const record of config ? splitAtNul(config) : []) {
    const [key = '', ...value] = record.split('\n');
    settings.set(key, [...(settings.get(key) ?? []), value.length > 0 ? value.join('\n') : 'true']);
  }
  return {
    names: Object.fromEntries([
      ...refs.filter(([name]) => name.startsWith(BRANCH) || name.startsWith(TAG)),
      ...stashes.map(({ commit, message }) => [STASH + commit, message] as const),
      ...Array.from(settings, ([key, values]) => [CONFIG + key, JSON.stringify(values)] as const),
    ]),
    remoteTips: [...new Set(refs.flatMap(([name, commit]) => (name.startsWith('refs/remotes/') ? [commit] : [])))],
    identity: identityOf(checkout.commonFolder),
    signature,
  };
}

async function readUnusualEntries(repository: Repository): Promise<Pick<CheckoutState, 'overlooked' | 'filtered'>> {
  const { overrides } = await repository.filters();
  // Git LFS keeps all that it takes out.
  const names = overrides.flatMap((setting) => /^filter\.(?!lfs\.)([\w-]+)\.clean=/.exec(setting)?.[1] ?? []);
  const pathspecs = names.map((name) => `:(attr:filter=${name})`);
  const [index, filtered] = await Promise.all([
    IndexListing.of(repository.checkout),
    names.length > 0 ? repository.tracked({ folder: repository.root, pathspecs }) : [],
  ]);
  return {
    // A sparse checkout may leave out a hundred thousand files.
    overlooked: index.unusual().filter(({ path, hidden }) => !hidden || statOf(path)),
    filtered: [...index.entriesAt(filtered).values()],
  };
}

/** Changes whenever a ref, the stash or the config does. Git renames each ref into place, which stamps its folder. */
function repositorySignatureOf(folder: string): string {
  const paths = ['packed-refs', 'reftable', 'refs', 'logs/refs/stash', 'config', 'worktrees'].map(
    (name) => `${folder}/${name}`,
  );
  walk(`${folder}/refs`, MAX_REFS_WALKED, (path, kind) => {
    if (kind === 'folder') paths.push(path);
    return 'enter';
  });
  return signatureOfAll(paths);
}

function headSignatureOf({ gitFolder, commonFolder }: Checkout): string {
  return signatureOfAll([`${gitFolder}/HEAD`, `${gitFolder}/reftable`, `${commonFolder}/info/exclude`]);
}

function configSignatureOf({ gitFolder }: Checkout, { configFiles }: FilterOverrides): string {
  const xdg = process.env.XDG_CONFIG_HOME || `${homedir()}/.config`;
  // The branch is part of it, since a config may be included on one branch only.
  const mayAppear = [
    `${homedir()}/.gitconfig`,
    `${xdg}/git/config`,
    `${gitFolder}/config.worktree`,
    `${gitFolder}/HEAD`,
  ];
  return signatureOfAll([...configFiles, ...mayAppear]);
}

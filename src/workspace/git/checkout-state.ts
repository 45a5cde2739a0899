import { homedir } from 'node:os';
import { statOf } from '../../storage/disk/disk-view';
import { digest } from '../../storage/home';
import type { Checkout } from '../disk/locate';
import { signatureOf } from '../disk/stamps';
import { walk } from '../disk/walk';
import { listStashes } from './history';
import type { Blob, StatusEntry } from './output';
import { Repository, type FilterOverrides, type IndexEntry } from './repository';

const MAX_REFS_WALKED = 5000;

export const STASH = 'stash ';
/** In place of an index entry, for a path with a merge conflict. */
export const CONFLICT = 'conflict';

/** Where git stands in one checkout. Stored as JSON. */
export interface CheckoutState {
  checkout: Checkout;
  head?: string;
  branch?: string;
  /** By path, where the index differs from HEAD: what each has, as `entryText` writes it. */
  staged: Record<string, { committed?: string; indexed?: string }>;
  /** `refs/heads/NAME` with its commit, and `stash COMMIT` with its message. Only one worktree of a repository has them. */
  refs: Record<string, string>;
  /** Whether a remote has every branch, as far as their tips show. */
  isPushed: boolean;
  /** Submodules, and files that `git status` is told to overlook. */
  overlooked: IndexEntry[];
  filters: FilterOverrides;
  /** While one of these is unchanged, git need not be asked about that part again. */
  signatures: { refs: string; index: string; config: string };
}

export function entryText(blob: Blob | undefined): string | undefined {
  return blob && `${blob.mode} ${blob.id}`;
}

/** Changes whenever HEAD, a branch or the stash does. Git renames each ref into place, which stamps its folder. */
export function refsSignatureOf({ gitFolder, commonFolder }: Checkout): string {
  const paths = ['HEAD', 'reftable'].map((name) => `${gitFolder}/${name}`);
  paths.push(...['packed-refs', 'reftable', 'refs', 'logs/refs/stash'].map((name) => `${commonFolder}/${name}`));
  walk(`${commonFolder}/refs`, MAX_REFS_WALKED, (path, kind) => {
    if (kind === 'folder') paths.push(path);
    return 'enter';
  });
  return signatureOfAll(paths);
}

/** As a rule this starts git once, for its status. `hasRefs` is false for all but one worktree of a repository. */
export async function readCheckout(
  checkout: Checkout,
  earlier: CheckoutState | undefined,
  hasRefs: boolean,
): Promise<{ state: CheckoutState; entries: StatusEntry[] }> {
  const signatures = { refs: refsSignatureOf(checkout), index: signatureOfAll([`${checkout.gitFolder}/index`]) };
  const isConfigKnown = earlier && earlier.signatures.config === configSignatureOf(checkout, earlier.filters);
  const repository = new Repository(checkout, isConfigKnown ? earlier.filters : undefined);
  const everything = { folder: checkout.root, pathspecs: [] };
  const [{ entries, head, branch }, { refs, isPushed }, overlooked] = await Promise.all([
    repository.statusWithHead(everything, 'folders'),
    !hasRefs
      ? { refs: {}, isPushed: true }
      : earlier?.signatures.refs === signatures.refs
        ? earlier
        : readRefs(repository),
    earlier?.signatures.index === signatures.index
      ? earlier.overlooked
      : repository.indexEntries(everything, new Set()),
  ]);
  const staged: CheckoutState['staged'] = {};
  for (const { path, isStaged, isConflicted, committed, indexed } of entries) {
    if (isStaged)
      staged[path] = { committed: entryText(committed), indexed: isConflicted ? CONFLICT : entryText(indexed) };
  }
  const filters = await repository.filters();
  const config = isConfigKnown ? earlier.signatures.config : configSignatureOf(checkout, filters);
  const state = { checkout, head, branch, staged, refs, isPushed, overlooked, filters };
  return { entries, state: { ...state, signatures: { ...signatures, config } } };
}

/** Every commit that HEAD, a branch or the stash names. */
export function tipsOf(states: readonly Pick<CheckoutState, 'head' | 'refs'>[]): string[] {
  const tips = states.flatMap(({ head, refs }) => [
    ...(head ? [head] : []),
    ...Object.entries(refs).map(([name, value]) => (name.startsWith(STASH) ? name.slice(STASH.length) : value)),
  ]);
  return [...new Set(tips)];
}

async function readRefs(repository: Repository): Promise<Pick<CheckoutState, 'refs' | 'isPushed'>> {
  const lines = await repository.lines(
    'for-each-ref',
    '--format=%(refname) %(objectname)',
    'refs/heads',
    'refs/remotes',
    'refs/stash',
  );
  const all = lines.map((line) => line.split(' ') as [string, string]);
  const branches = all.filter(([name]) => name.startsWith('refs/heads/'));
  const pushed = new Set(all.filter(([name]) => name.startsWith('refs/remotes/')).map(([, commit]) => commit));
  const stashes = all.some(([name]) => name === 'refs/stash') ? await listStashes(repository) : [];
  return {
    refs: Object.fromEntries([
      ...branches,
      ...stashes.map(({ commit, message }) => [STASH + commit, message] as const),
    ]),
    isPushed: stashes.length === 0 && branches.every(([, commit]) => pushed.has(commit)),
  };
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

function signatureOfAll(paths: readonly string[]): string {
  return digest(
    paths
      .map((path) => statOf(path))
      .map((stats) => stats && signatureOf(stats))
      .join(),
  );
}

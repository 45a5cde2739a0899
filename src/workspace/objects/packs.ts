import * as fs from 'node:fs';
import type { Policy } from '../../core/policy/policy';
import { formatBytes, messageOf } from '../../core/text';
import { debug } from '../../storage/debug-log';
import type { Checkout } from '../disk/locate';
import { checkoutsOf, tipsOf, type GitState } from '../git/checkout-state';
import { runGitIn } from '../git/git';
import type { Pack } from '../log/object-index';
import type { Store } from '../store';
import { maxBytesOf } from './room';

const SHARE_OF_STORE = 0.25;
/** Past this many, a repository's packs start afresh, since bringing it back reads each of them. */
const MAX_PACKS = 200;

/** Saves the commits, stashes and staged files that no remote has, and that no earlier pack holds. */
export async function packNewHistory(
  store: Store,
  root: string,
  git: GitState,
  limits: Policy['snapshots'],
): Promise<void> {
  const { log } = store;
  for (const [repository, { remoteTips }] of Object.entries(git.repositories)) {
    const checkouts = checkoutsOf(git, repository);
    const [first] = checkouts;
    const staged = checkouts.flatMap((state) =>
      Object.values(state.staged).flatMap(({ indexed }) => /^1[02]\d+ (\w+)$/.exec(indexed ?? '')?.[1] ?? []),
    );
    const tips = [...new Set([...tipsOf(git, repository), ...staged])];
    let packs = log.objects.packsOf(repository);
    if (packs.length >= MAX_PACKS) {
      log.objects.supersedePacks(repository);
      packs = [];
    }
    const held = new Set([...remoteTips, ...packs.flatMap((pack) => pack.tips)]);
    const fresh = tips.filter((tip) => !held.has(tip));
    if (!first || fresh.length === 0 || !fs.existsSync(repository)) continue;

    const room = maxBytesOf(limits) * SHARE_OF_STORE - log.objects.packedBytes;
    const pack = (without: readonly string[]): Promise<Packed> => packOf(store, first.checkout, fresh, without, room);
    let packed = await pack([...held]);
    // The branches and stashes beside a history that is too large are still worth keeping.
    if (packed.gap !== null && packs.length === 0 && first.head)
      packed = { ...(await pack([...held, first.head])), gap: packed.gap };
    log.transaction(() => {
      const copy = packed.copy && store.objects.keep(packed.copy) ? packed.copy : undefined;
      if (packed.copy && !copy) return;
      log.objects.addPack(root, repository, {
        tips: fresh,
        object: copy?.object ?? null,
        bytes: copy?.bytes ?? 0,
        gap: packed.gap,
      });
    });
  }
}

type Packed = Pick<Pack, 'gap'> & { copy?: ReturnType<Store['objects']['put']> };

async function packOf(
  { objects }: Store,
  checkout: Checkout,
  tips: readonly string[],
  without: readonly string[],
  room: number,
): Promise<Packed> {
  const draft = objects.newDraft();
  try {
    const input = [...tips, ...without.map((tip) => `^${tip}`), ''].join('\n');
    const options = ['--objects', '--no-object-names', '--ignore-missing', '--missing=allow-any', '--stdin'];
    const wanted = await runGitIn(checkout, ['rev-list', ...options], { input });
    if (wanted.length === 0) return { gap: null };
    const sizes = await runGitIn(checkout, ['cat-file', '--batch-check=%(objectsize:disk)'], { input: wanted });
    const bytes = String(sizes)
      .split('\n')
      .reduce((sum, size) => sum + (Number(size) || 0), 0);
    if (bytes > room)
      return { gap: `${formatBytes(bytes)} of it is on no remote, which is over a quarter of the store` };
    await runGitIn(checkout, ['pack-objects', '--stdout', '-q', '--window=0', '--delta-base-offset'], {
      input: wanted,
      outputFile: draft,
    });
    return { gap: null, copy: objects.putEntry(draft, fs.lstatSync(draft)) };
  } catch (error) {
    debug('History could not be packed', error);
    return { gap: messageOf(error) };
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

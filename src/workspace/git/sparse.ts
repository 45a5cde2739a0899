import { below } from '../../core/places';
import { diskView } from '../../storage/disk/disk-view';
import type { Checkout } from '../disk/locate';
import { runGitIn, unlessNone } from './git';

const MAX_PATTERN_BYTES = 16 * 2 ** 20;

/** `cone` tells the paths that a sparse checkout leaves out. Other patterns than a cone's are not read. */
export type Sparseness = { kind: 'whole' | 'patterns' } | { kind: 'cone'; leavesOut: (path: string) => boolean };

export async function sparsenessOf(checkout: Checkout): Promise<Sparseness> {
  const text = diskView.readText(`${checkout.gitFolder}/info/sparse-checkout`, MAX_PATTERN_BYTES);
  const setting = text && (await unlessNone(runGitIn(checkout, ['config', '--type=bool', 'core.sparseCheckout'])));
  if (!text || String(setting).trim() !== 'true') return { kind: 'whole' };
  const lines = text.split(/\r?\n/).filter(Boolean);
  if (lines[0] !== '/*' || lines[1] !== '!/*/' || !lines.slice(1).every((line) => /^!?\/.+\/$/.test(line)))
    return { kind: 'patterns' };

  // `/a/` takes in a folder, and a `!/a/*/` after it takes the folders in that out again.
  const patterns = new Set(lines.map((line) => line.replace(/\\(.)/g, '$1')));
  const leavesOut = (path: string): boolean => {
    let folder = '/';
    for (const name of below(checkout.root, path).split('/').slice(0, -1)) {
      if (!patterns.has(`!${folder}*/`)) return false;
      folder += `${name}/`;
      if (!patterns.has(folder)) return true;
    }
    return false;
  };
  return { kind: 'cone', leavesOut };
}

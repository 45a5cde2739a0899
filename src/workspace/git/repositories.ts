import { statOf } from '../../storage/disk/disk-view';
import { checkoutApart, findCheckout } from '../disk/locate';
import type { GitChange } from '../../core/effect';
import { Repository } from './repository';

/** One `Repository` for each checkout, so that its config is read once. */
export class Repositories {
  readonly #byFolder = new Map<string, Repository | undefined>();

  holding(folder: string): Repository | undefined {
    if (!this.#byFolder.has(folder)) {
      const checkout = findCheckout(folder);
      const repository = checkout?.root === folder ? new Repository(checkout) : checkout && this.holding(checkout.root);
      this.#byFolder.set(folder, repository);
    }
    return this.#byFolder.get(folder);
  }

  /** The one that a git command works on. */
  meantBy({ folder, store }: Pick<GitChange, 'folder' | 'store'>): Repository | undefined {
    if (!statOf(folder)) return undefined;
    if (!store) return this.holding(folder);
    const checkout = checkoutApart(store);
    return checkout && new Repository(checkout);
  }
}

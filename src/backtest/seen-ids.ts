import { digest } from '../storage/home';

/** A set of ids that keeps only 52 bits of each one's digest, since a history can hold millions of calls. */
export class SeenIds {
  #slots = new Float64Array(1 << 12);
  #count = 0;

  /** Whether the id is new. */
  add(id: string): boolean {
    if (!this.#insert(parseInt(digest(id).slice(0, 13), 16) + 1)) return false;
    if (++this.#count > this.#slots.length * 0.75) {
      const full = this.#slots;
      this.#slots = new Float64Array(full.length * 2);
      for (const key of full) if (key !== 0) this.#insert(key);
    }
    return true;
  }

  #insert(key: number): boolean {
    const slots = this.#slots;
    let index = key % slots.length;
    while (slots[index] !== 0 && slots[index] !== key) index = (index + 1) % slots.length;
    const isNew = slots[index] === 0;
    slots[index] = key;
    return isNew;
  }
}

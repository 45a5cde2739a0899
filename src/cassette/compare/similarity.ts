/** Scripts that put no spaces between words are split into characters. Symbols count only where there are no words. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const WORD = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');

const SKETCH_WORDS = 48;

export function splitWords(text: string): string[] {
  const plain = text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/n['’]t\b/g, ' not');
  return plain.match(WORD) ?? plain.match(/\S/gu) ?? [];
}

/** Each word as a number, by FNV-1a. */
export function wordsOf(text: string): Int32Array {
  return Int32Array.from(splitWords(text), (word) => {
    let hash = 0x811c9dc5;
    for (let at = 0; at < word.length; at++) hash = Math.imul(hash ^ word.charCodeAt(at), 0x01000193);
    return hash;
  });
}

function sharedCount(a: Int32Array, b: Int32Array): number {
  let shared = 0;
  for (let i = 0, j = 0; i < a.length && j < b.length;) {
    const step = (a[i] ?? 0) - (b[j] ?? 0);
    if (step === 0) shared++;
    if (step <= 0) i++;
    if (step >= 0) j++;
  }
  return shared;
}

/** From 0 to 1: how much two sorted lists share. */
export function overlap(a: Int32Array, b: Int32Array): number {
  return a.length + b.length === 0 ? 1 : (2 * sharedCount(a, b)) / (a.length + b.length);
}

/** A text as its distinct words, in which each counts for as much as it tells one step from another. */
export interface WeighedText {
  words: ReadonlyMap<number, number>;
  total: number;
  /** A sorted sample that favours the heavy words, and is quick to compare. */
  sketch: Int32Array;
}

/**
 * Gives the function that weighs a text of these runs. Agents repeat whole forms at each step, so two unrelated steps
 * may share most of their words. A word therefore weighs less the more steps of one run have it.
 */
export function weigherFor(runs: Int32Array[][]): (words: Int32Array) => WeighedText {
  const counts = runs.map((texts) => {
    const steps = new Map<number, number>();
    for (const text of texts) for (const word of new Set(text)) steps.set(word, (steps.get(word) ?? 0) + 1);
    return steps;
  });
  const weightOf = (word: number): number => Math.max(1, ...counts.map((steps) => steps.get(word) ?? 0)) ** -0.5;
  return (text) => {
    const words = new Map(Array.from(new Set(text), (word) => [word, weightOf(word)]));
    const ranked = Array.from(words, ([word, weight]) => ({
      word,
      rank: (Math.imul(word, 0x9e3779b1) >>> 0) / weight,
    }));
    const sample = ranked.sort((a, b) => a.rank - b.rank).slice(0, SKETCH_WORDS);
    const total = [...words.values()].reduce((sum, weight) => sum + weight, 0);
    return { words, total, sketch: Int32Array.from(sample, ({ word }) => word).sort() };
  };
}

/** From 0 for the same words to 1 for none in common. Words left out count for less than words replaced (Tversky). */
export function distance(a: WeighedText, b: WeighedText): number {
  let shared = 0;
  for (const [word, weight] of a.words) if (b.words.has(word)) shared += weight;
  const size = 0.7 * Math.min(a.total, b.total) + 0.3 * Math.max(a.total, b.total);
  return size === 0 ? 0 : 1 - shared / size;
}

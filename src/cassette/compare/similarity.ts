/** Scripts that put no spaces between words are split into characters. Symbols count only where there are no words. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const WORD = new RegExp(String.raw`[${UNSPACED}]|(?:(?![${UNSPACED}])[\p{L}\p{M}\p{N}])+`, 'gu');

/** Past this, order is ignored, since finding common runs takes quadratic time or worse. */
const MAX_ORDERED_WORDS = 400;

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

/** From 0 for the same words to 1 for none in common, by Ratcliff and Obershelp. */
export function distance(a: Int32Array, b: Int32Array): number {
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (head + tail < shorter && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [left, right] = [a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
  const isLong = Math.max(left.length, right.length) > MAX_ORDERED_WORDS;
  const matched = head + tail + (isLong ? sharedCount(left.sort(), right.sort()) : matchCount(left, right));
  return a.length + b.length === 0 ? 0 : 1 - (2 * matched) / (a.length + b.length);
}

function matchCount(a: Int32Array, b: Int32Array): number {
  let [size, endA, endB] = [0, 0, 0];
  const runs = new Int32Array(b.length + 1);
  for (let i = 0; i < a.length; i++) {
    for (let j = 0, diagonal = 0; j < b.length; j++) {
      const run = a[i] === b[j] ? diagonal + 1 : 0;
      diagonal = runs[j + 1] ?? 0;
      runs[j + 1] = run;
      if (run > size) [size, endA, endB] = [run, i + 1, j + 1];
    }
  }
  if (size === 0) return 0;
  return (
    size +
    matchCount(a.subarray(0, endA - size), b.subarray(0, endB - size)) +
    matchCount(a.subarray(endA), b.subarray(endB))
  );
}

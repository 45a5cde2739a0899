// eslint-disable-next-line no-control-regex -- finding control characters is the point
const INVISIBLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]/g;

/** Spells out control and direction characters, so that an agent's text cannot hide or reorder anything. */
export function makeVisible(text: string): string {
  return text.replaceAll('\t', ' ').replace(INVISIBLE, (character) => {
    const hex = character.charCodeAt(0).toString(16).toUpperCase();
    return hex.length <= 2 ? `\\x${hex.padStart(2, '0')}` : `\\u{${hex.padStart(4, '0')}}`;
  });
}

/** As `makeVisible`, for places that have a single line. */
export function onOneLine(text: string): string {
  return makeVisible(text).replaceAll('\n', ' ⏎ ');
}

/** At most `limit` code points, the last an ellipsis if any were cut. */
export function truncate(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const points = Array.from(text.slice(0, 2 * limit + 1));
  return points.length <= limit ? text : `${points.slice(0, limit - 1).join('')}…`;
}

export function plural(count: number, noun: string, nouns = `${noun}s`): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? noun : nouns}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function formatBytes(bytes: number): string {
  const unit = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  const size = bytes / 1024 ** unit;
  return unit === 0
    ? plural(bytes, 'byte')
    : `${size.toFixed(size < 10 ? 1 : 0)} ${['', 'KiB', 'MiB', 'GiB'][unit] ?? ''}`;
}

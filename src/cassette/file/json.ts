import { isRecord, type Fields } from '../../core/record';
import { CASSETTE_LIMITS } from './format';

// Providers and cassettes may hold any shape, so a missing or mistyped field reads as empty.
export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const textOf = (value: unknown): string => (typeof value === 'string' ? value : '');
export const numberOf = (value: unknown): number => (typeof value === 'number' ? value : 0);

/** Nothing, if the text is not JSON or is nested too deeply to walk. */
export function parseJson(text: string): unknown {
  try {
    const value: unknown = JSON.parse(text);
    return fitsDepth(value, CASSETTE_LIMITS.depth / 2) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** An object or list that travels inside a string, as tool arguments do. */
export function parseNested(text: string): unknown {
  return /^\s*(?:\{\s*"|\[\s*[{["])/.test(text) ? parseJson(text) : undefined;
}

function fitsDepth(value: unknown, room: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return room > 0 && Object.values(value).every((item) => fitsDepth(item, room - 1));
}

/** Changes one text. `field` is the name that it stands under, if any. */
export type Edit = (text: string, field: string) => string;

/** Edits every string and name, also in nested JSON. What does not change keeps its identity. */
export function editStrings(value: unknown, edit: Edit, field = ''): unknown {
  if (typeof value === 'string') return editText(value, edit, field);
  if (Array.isArray(value)) {
    const items = value.map((item) => editStrings(item, edit, field));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isRecord(value)) return value;
  const before = Object.entries(value);
  const after = before.map(([name, item]) => [edit(name, ''), editStrings(item, edit, name)] as const);
  const isSame = after.every(([name, item], index) => name === before[index]?.[0] && item === before[index][1]);
  return isSame ? value : Object.fromEntries(after);
}

export function editText(text: string, edit: Edit, field = ''): string {
  const nested = parseNested(text);
  if (nested === undefined) return edit(text, field);
  const edited = editStrings(nested, edit, field);
  return edited === nested ? text : JSON.stringify(edited);
}

export function sortedEntries(fields: Fields): [string, unknown][] {
  return Object.entries(fields).sort(([a], [b]) => (a < b ? -1 : 1));
}

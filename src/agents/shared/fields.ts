import { fieldsOf, type Fields } from '../../core/record';

/** The first of these fields that holds a string. */
export function text(fields: Fields, ...keys: string[]): string | undefined {
  return keys.map((key) => fields[key]).find((value) => typeof value === 'string');
}

/** The strings among these values, and in those of them that are lists. */
export function strings(...values: unknown[]): string[] {
  return values.flat().filter((value) => typeof value === 'string');
}

export function valueAt(table: unknown, ...path: string[]): unknown {
  return path.reduce((inner, name) => fieldsOf(inner)[name], table);
}

/** Nothing unless the value is a string with something in it. */
export function textAt(table: unknown, ...path: string[]): string | undefined {
  const value = valueAt(table, ...path);
  return typeof value === 'string' && value !== '' ? value : undefined;
}

export function withValue(table: unknown, [name, ...rest]: string[], value: string): unknown {
  return name === undefined ? value : { ...fieldsOf(table), [name]: withValue(fieldsOf(table)[name], rest, value) };
}

import { onOneLine } from '../../core/text';
import type { Tokens } from './endpoints';

/** The file's name, with as many of its folders as it takes to tell it from the others. */
export function cassetteName(file: string, others: readonly (string | undefined)[] = []): string {
  const ending = (path: string, parts: number): string => path.split(/[\\/]/).slice(-parts).join('/');
  const rivals = others.filter((other): other is string => other !== undefined && other !== file);
  const isTaken = (parts: number): boolean => rivals.some((other) => ending(other, parts) === ending(file, parts));
  let parts = 1;
  while (isTaken(parts) && ending(file, parts + 1) !== ending(file, parts)) parts++;
  return onOneLine(ending(file, parts).replace(/\.cassette\.json$/, ''));
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Math.round(ms)} ms`;
  const seconds = Math.round(ms / 1000);
  return seconds < 60 ? `${(ms / 1000).toFixed(1)} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

export function fileSize(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

export function tokenCount({ input, output }: Tokens): string {
  return `${input.toLocaleString('en-US')} tokens in, ${output.toLocaleString('en-US')} out`;
}

export const joined = (...facts: (string | false | undefined)[]): string => facts.filter(Boolean).join(' · ');

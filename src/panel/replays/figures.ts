import { folderName } from '../parts/wording';
import type { Tokens } from './endpoints';

export const cassetteName = (file: string): string => folderName(file).replace(/\.cassette\.json$/, '');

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

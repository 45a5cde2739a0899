// A first cut. The full analysis replaces this whole file.
import type { CustomRule } from './custom-rule';

export function failingExamples({ id }: CustomRule): string[] {
  return [`${id}: rules of your own are not supported yet`];
}

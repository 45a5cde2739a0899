// A first cut. The full catalogue replaces this whole file.
import { LOSS_RULES } from './loss-rules';
import type { Rule } from './rule';

export const RULES: readonly Rule[] = LOSS_RULES;

export function ruleById(id: string): Rule | undefined {
  return RULES.find((rule) => rule.id === id);
}

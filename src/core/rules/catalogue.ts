import { FILE_RULES } from './file-rules';
import { GUARD_RULES } from './guard-rules';
import { HABIT_RULES } from './habit-rules';
import { LOSS_RULES } from './loss-rules';
import { REMOTE_RULES } from './remote-rules';
import type { Rule } from './rule';

/** Every built-in rule. */
export const RULES: readonly Rule[] = [...LOSS_RULES, ...FILE_RULES, ...REMOTE_RULES, ...GUARD_RULES, ...HABIT_RULES];

const BY_ID = new Map<string, Rule>(RULES.map((rule) => [rule.id, rule]));

export function ruleById(id: string): Rule | undefined {
  return BY_ID.get(id);
}

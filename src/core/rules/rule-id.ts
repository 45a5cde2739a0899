import type { $brand } from 'zod';
import type { FILE_RULES } from './file-rules';
import type { GUARD_RULES } from './guard-rules';
import type { HABIT_RULES } from './habit-rules';
import type { LOSS_RULES } from './loss-rules';
import type { REMOTE_RULES } from './remote-rules';

type Table = typeof FILE_RULES | typeof GUARD_RULES | typeof HABIT_RULES | typeof LOSS_RULES | typeof REMOTE_RULES;

export type BuiltInRuleId = Table[number]['id'];

/** Only the policy's schema makes one, so a misspelt built-in id cannot pass for it. */
export type CustomRuleId = string & $brand<'CustomRuleId'>;

export type RuleId = BuiltInRuleId | CustomRuleId;

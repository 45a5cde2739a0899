import type { BuiltInRuleId } from '../../../rules/rule-id';

/** Programs that a pattern on the command line is enough to judge. */
export interface PatternRow {
  /** Their names, with spaces between them. */
  programs: string;
  /** Tried on the operands and then the options, with spaces around each. Single-letter options appear as `--x`. */
  pattern: RegExp;
  rule: BuiltInRuleId;
  /** A command that the pattern fits, and a near one that it does not. A test runs both. */
  match: string;
  noMatch: string;
}

/** For a program that does nothing else. */
export const ALWAYS = /^(?! --(?:version|V) )/;

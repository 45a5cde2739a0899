import type { Match, Rule } from './rule';
import type { RuleId } from './rule-id';

/** One glob, or several of which any will do. */
export type Choice = string | readonly string[];

export const POSITIONS = ['anywhere', 'start', 'whole'] as const;
export const TARGETS = [
  'resource',
  'project',
  'projectDatabase',
  'machine',
  'secret',
  'database',
  'host',
  'path',
] as const;

/** What a rule applies to, in the one form that built-in rules, a policy's and an agent's share. The schema explains each field. */
export interface Pattern {
  id: RuleId;
  program?: Choice;
  tool?: Choice;
  reads?: Choice;
  changes?: Choice;
  words?: readonly Choice[];
  position?: (typeof POSITIONS)[number];
  args?: readonly Choice[];
  unless?: readonly string[];
  target?: (typeof TARGETS)[number];
  undoable?: boolean;
  alternative?: string;
  examples?: Partial<Rule['examples']>;
  /** For a deny rule from an agent's settings: where it stands, and as what. */
  origin?: { file: string; text: string };
}

/** A pattern that has a built-in rule's id takes the rest from that rule. */
export type CustomRule = Pattern & Partial<Pick<Rule, 'stance' | 'reason' | 'remedy'>>;

export function choicesOf(choice: Choice | undefined): readonly string[] {
  return typeof choice === 'string' ? [choice] : (choice ?? []);
}

/** What a pattern says of any match. One from an agent's settings names its file in place of the detail. */
export function detailsOf({ origin, undoable, alternative }: Pattern): Partial<Match> {
  return { beyondUndo: !undoable, alternative, ...(origin && { detail: `${origin.file} denies ${origin.text}` }) };
}

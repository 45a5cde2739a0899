import type { Rule } from './rule';

/** A user's own rule. It is tried on every program that a command would run, however it is wrapped. */
export interface CustomRule extends Rule {
  /** A glob for the program's name, without its folder. */
  program: string;
  /** Globs that must each match some argument, in any order. */
  args: readonly string[];
  /** Globs of which no argument may match. */
  unless: readonly string[];
}

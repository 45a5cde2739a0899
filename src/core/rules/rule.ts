import type { Shell } from '../action';
import type { RuleId } from './rule-id';

/** In rising order of strictness. The last three are ceilings that no trust lifts. */
export const STANCES = ['observe', 'advise', 'confirm', 'code', 'deny'] as const;
export type Stance = (typeof STANCES)[number];

/** Whose policy file it is. A `managed` one is set for the whole machine by a team. */
export type PolicyOwner = 'user' | 'workspace' | 'managed';

export type Example = string | { command: string; shell: Shell };

export interface Rule {
  /** Stable: policies name it. */
  id: RuleId;
  stance: Stance;
  /** One sentence of fact, for the person and the model. */
  reason: string;
  /** One sentence on what would work instead. */
  remedy: string;
  /** Whatever matches it may do what no snapshot brings back. */
  beyondUndo?: true;
  examples: { match: readonly Example[]; noMatch: readonly Example[] };
}

export interface Target {
  /** A `resource` is any other named thing, such as `s3://bucket` or `kubernetes namespace/shop`. */
  kind: 'path' | 'database' | 'host' | 'composeProject' | 'resource';
  name: string;
}

/** A rule applying to one part of an action. */
export interface Match {
  rule: RuleId;
  /** The part at fault, exactly as it stands in `describeAction`'s text. */
  segment: string;
  /** What is particular to this case, as a phrase: "drops the table customers". */
  detail?: string;
  /** What would be destroyed, named alike by every route to it. A decline remembers these. */
  destroys?: Target[];
  /** What holds all that would be destroyed. If the person named any one as disposable, the match is dropped. */
  within?: Target[];
  /** No snapshot can bring it back, as with anything remote. */
  beyondUndo?: boolean;
  /** The id of the database on this machine whose data it destroys, where the command leaves no doubt. */
  database?: string;
  /** The other machine or the container that this part runs on. */
  site?: string;
  /** The local folder that this part runs in, if it is not the call's own. */
  folder?: string;
  /** A safe way to the same end, as one line for the model. Any further lines are a file's, and are not recorded. */
  alternative?: string;
}

export interface Finding extends Match {
  stance: Stance;
  reason: string;
  remedy: string;
  /** Where the stance was set. */
  source: 'default' | PolicyOwner;
}

export function isStricter(stance: Stance, than: Stance): boolean {
  return STANCES.indexOf(stance) > STANCES.indexOf(than);
}

/** Whether this stance keeps the action from simply running. */
export function interrupts(stance: Stance): boolean {
  return isStricter(stance, 'advise');
}

import type { CallContext } from '../../../core/call-context';
import type { LostItem } from '../../../core/loss';
import type { Intent, RecordedGitChange } from '../../journal/operations';
import type { Ownership } from '../../journal/ownership';
import { type Change, type Version } from '../../journal/version';
import type { WorkspaceState } from '../../journal/workspace-state';
import type { ObjectStore } from '../../store/object-store';

/** A change that destroyed work. */
export interface Destruction extends Change {
  before: Version;
  how: LostItem['how'];
  owner: LostItem['owner'];
}

/** What a call changed, and all that is needed to judge it. */
export interface Aftermath {
  context: CallContext;
  changes: readonly Change[];
  gitChanges: readonly RecordedGitChange[];
  intent: Intent;
  started: number;
  state: WorkspaceState;
  ownership: Ownership;
  objects: ObjectStore;
}

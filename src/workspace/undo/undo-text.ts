import { below, isWithin } from '../../core/places';
import { onOneLine, plural, truncate } from '../../core/text';
import { MINUTE } from '../../core/time';
import type { SnapshotSummary } from '../store/snapshot';
import type { Restoration } from './restore';

const MAX_ACTION = 80;

export function titleOf({ description }: SnapshotSummary): string {
  return truncate(onOneLine(description), MAX_ACTION);
}

/** Such as "2 untracked files, approved, restored". */
export function factsOf({ summary, gated, complete, restored }: SnapshotSummary): string {
  const facts = [summary, gated && 'approved', !complete && 'saved only in part', restored !== null && 'restored'];
  return onOneLine(facts.filter(Boolean).join(', '));
}

export function ageOf({ taken }: SnapshotSummary, now: number): string {
  const minutes = Math.floor((now - taken) / MINUTE);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${plural(minutes, 'minute')} ago`;
  const hours = Math.floor(minutes / 60);
  return `${hours < 48 ? plural(hours, 'hour') : plural(Math.floor(hours / 24), 'day')} ago`;
}

/** Relative to the workspace, where it lies in it. */
export function shortPath(path: string, { workspace }: SnapshotSummary): string {
  return onOneLine(isWithin(path, workspace) ? below(workspace, path) || '.' : path);
}

/** What a restore did, a sentence each. */
export function describeRestoration({ restored, notes, failed }: Restoration, snapshot: SnapshotSummary): string[] {
  const sentences = [
    ...(restored.length > 0 ? [`Restored ${plural(restored.length, 'file')}.`] : []),
    ...notes.map(onOneLine),
    ...failed.map(({ path, reason }) => `Could not restore ${shortPath(path, snapshot)}: ${onOneLine(reason)}.`),
  ];
  if (sentences.length === 0) sentences.push('Every file is already as it was saved.');
  return snapshot.complete ? sentences : [...sentences, 'This snapshot was saved only in part.'];
}

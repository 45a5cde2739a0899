import { shortPath } from '../../core/loss-summary';
import { formatBytes, onOneLine, plural, truncate } from '../../core/text';
import { MINUTE } from '../../core/time';
import type { NotCovered } from '../calls/coverage';
import type { SnapshotSummary } from '../store/snapshot';
import type { Reverted } from './revert';

const MAX_ACTION = 80;
const MAX_FAILURES = 20;

export function titleOf({ description }: Pick<SnapshotSummary, 'description'>): string {
  return truncate(onOneLine(description), MAX_ACTION);
}

/** Such as "2 untracked files, approved, restored". */
export function factsOf({ summary, gated, complete, restored }: SnapshotSummary): string {
  const facts = [summary, gated && 'approved', !complete && 'saved only in part', restored !== null && 'restored'];
  return onOneLine(facts.filter(Boolean).join(', '));
}

export function ageOf({ taken }: Pick<SnapshotSummary, 'taken'>, now: number): string {
  const minutes = Math.floor((now - taken) / MINUTE);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${plural(minutes, 'minute')} ago`;
  const hours = Math.floor(minutes / 60);
  return `${hours < 48 ? plural(hours, 'hour') : plural(Math.floor(hours / 24), 'day')} ago`;
}

/** What an undo or a rewind did, or would do: a heading for each list of paths, and then whole sentences. */
export function describeReverted(
  { restored, removed, notes, failed }: Reverted,
  place: { workspace: string },
  { dryRun = false } = {},
): { sentence: string; paths?: string[] }[] {
  const list = (done: string, planned: string, paths: readonly string[]): { sentence: string; paths: string[] }[] =>
    paths.length === 0
      ? []
      : [
          {
            sentence: `${dryRun ? planned : done} ${plural(paths.length, 'file')}.`,
            paths: paths.map((path) => shortPath(path, place)),
          },
        ];
  const cannot = dryRun ? 'Cannot put back' : 'Could not put back';
  const failures = failed
    .slice(0, MAX_FAILURES)
    .map(({ path, reason }) => `${cannot} ${truncate(shortPath(path, place), 2 * MAX_ACTION)}: ${onOneLine(reason)}.`);
  if (failed.length > failures.length)
    failures.push(`${cannot} ${plural(failed.length - failures.length, 'other')}, which --json lists.`);
  const sentences = [...notes.map((note) => onOneLine(note.replaceAll(`${place.workspace}/`, ''))), ...failures];
  const parts = [
    ...list('Restored', 'Would restore', restored),
    ...list('Removed', 'Would remove', removed),
    ...sentences.map((sentence) => ({ sentence })),
  ];
  return parts.length > 0 ? parts : [{ sentence: 'Every file is already as it was.' }];
}

/** Such as "data/dump.sql (1.2 GiB): it is larger than 256 MiB". */
export function describeNotCovered({ path, why, bytes, files }: NotCovered, place: { workspace: string }): string {
  const size = [files !== undefined && plural(files, 'file'), bytes !== undefined && formatBytes(bytes)]
    .filter(Boolean)
    .join(', ');
  return `${shortPath(path, place)}${size && ` (${size})`}: ${onOneLine(why)}`;
}

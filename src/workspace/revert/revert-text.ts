import { shortPath } from '../../core/loss-summary';
import { formatBytes, onOneLine, plural, truncate } from '../../core/text';
import type { NotCovered } from '../scan/coverage';
import type { Left, Reverted, Subject } from './request';

const MAX_PATH_SHOWN = 160;
const MAX_PATHS_SHOWN = 20;
const MAX_FAILURES = 20;

/** What an undo or a rewind did, or would do: a heading for each list of paths, and then whole sentences. */
export function describeReverted(
  { workspace, restored, removed, uncertain, notes, failed }: Reverted,
  { dryRun = false } = {},
): { sentence: string; paths?: string[] }[] {
  const place = { workspace };
  const list = (sentence: string, paths: readonly string[]): { sentence: string; paths: string[] }[] =>
    paths.length === 0 ? [] : [{ sentence, paths: paths.map((path) => shortPath(path, place)) }];
  const plain = (text: string): string => onOneLine(text.replaceAll(`${place.workspace}/`, ''));
  const cannot = dryRun ? 'Cannot put back' : 'Could not put back';
  const failures = failed
    .slice(0, MAX_FAILURES)
    .map(({ path, reason }) => `${cannot} ${truncate(shortPath(path, place), MAX_PATH_SHOWN)}: ${plain(reason)}.`);
  if (failed.length > failures.length)
    failures.push(`${cannot} ${plural(failed.length - failures.length, 'other')}, which --json lists.`);
  const isAllUncertain = uncertain.length > 0 && uncertain.length === restored.length + removed.length;
  const doubt = 'changed while a command ran that did not name';
  const parts = [
    ...list(`${dryRun ? 'Would restore' : 'Restored'} ${plural(restored.length, 'file')}.`, restored),
    ...list(`${dryRun ? 'Would remove' : 'Removed'} ${plural(removed.length, 'file')}.`, removed),
    ...(isAllUncertain
      ? [{ sentence: `All of that ${doubt} it, so some may be your own doing.` }]
      : list(
          `Of those, ${uncertain.length} ${doubt} ${uncertain.length === 1 ? 'it' : 'them'}, and may be your own doing.`,
          uncertain,
        )),
    ...[...notes.map(plain), ...failures].map((sentence) => ({ sentence })),
  ];
  return parts.length > 0 ? parts : [{ sentence: 'Every file is already as it was.' }];
}

/** What an undo or a rewind is called in the log, where it must not look like the others. */
export function describeRevert(subject: Subject, paths: readonly string[] = []): string {
  const [first] = paths;
  const others = paths.length > 1 ? ` and ${plural(paths.length - 1, 'other')}` : '';
  const files = first === undefined ? undefined : shortPath(first, subject) + others;
  if (subject.kind === 'rewind') return `${files ? `Revert ${files}` : 'Rewind'} to before: ${subject.title}`;
  // The restoring of a version names its file already.
  if (subject.description === `Restore ${files ?? ''}`) return `${subject.description} to version ${subject.id}`;
  return files ? `Restore ${files} from before: ${subject.description}` : `Undo: ${subject.description}`;
}

/** As a terminal whose folder is `folder` shows it. */
export function revertedLines(result: Reverted, folder: string, options: { dryRun?: boolean } = {}): string[] {
  return [
    ...describeReverted(result, options).flatMap(({ sentence, paths = [] }) => [
      sentence,
      ...paths.slice(0, MAX_PATHS_SHOWN).map((path) => `  ${path}`),
      ...(paths.length > MAX_PATHS_SHOWN ? [`  and ${plural(paths.length - MAX_PATHS_SHOWN, 'other')}`] : []),
    ]),
    ...hintsFor(result.failed, folder),
    ...(result.replaced ? [`What this replaced is saved too: \`belay undo ${result.replaced}\` brings it back.`] : []),
  ];
}

/** How to get at what was left. */
function hintsFor(failed: readonly Left[], folder: string): string[] {
  const shown = failed.flatMap(({ path, version }) => {
    const name = shortPath(path, { workspace: folder });
    const typed = /^[\w./@+=:,][\w./@+=:,-]*$/.test(name)
      ? name
      : `'${name.replace(/^-/, './-').replaceAll("'", String.raw`'\''`)}'`;
    return version === undefined
      ? []
      : [`\`belay history ${typed} --show ${version}\` prints the version that was not put back.`];
  });
  const force = 'With --force, Belay puts that back too, and saves what it replaces.';
  return [...shown.slice(0, MAX_FAILURES), ...(failed.some(({ canForce }) => canForce) ? [force] : [])];
}

/** Such as "data/dump.sql (1.2 GiB): it is larger than 256 MiB". */
export function describeNotCovered({ path, why, bytes, files }: NotCovered, place: { workspace: string }): string {
  const size = [files !== undefined && plural(files, 'file'), bytes !== undefined && formatBytes(bytes)]
    .filter(Boolean)
    .join(', ');
  return `${shortPath(path, place)}${size && ` (${size})`}: ${onOneLine(why)}`;
}

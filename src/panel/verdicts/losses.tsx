import type { JSX } from 'preact';
import { databaseName, describeTable } from '../../core/databases';
import type { FileLoss, HistoryLoss, LostItem } from '../../core/loss';
import { HOW_LOST } from '../../core/loss-summary';
import { onOneLine, plural } from '../../core/text';
import { COMPARE, UNDO, type VerdictDetail } from '../endpoints';
import { act } from '../host';
import { Button, Icon, IconButton, Section } from '../parts/controls';
import { LongList } from '../parts/long-list';
import { pathIn, shortTime } from '../parts/wording';

const KIND_NAMES: Record<FileLoss['kind'], string> = {
  modified: 'uncommitted',
  untracked: 'untracked',
  ignored: 'git-ignored',
  outside: 'outside the workspace',
  unsaved: 'unsaved',
};

const OWNER_NAMES: Record<FileLoss['owner'], string> = {
  person: 'yours',
  agent: "the agent's",
  'other-session': "another session's",
};

/** What the action really destroyed, what it was expected to lose, and what its snapshot holds, as one list. */
export function Losses({ verdict }: { verdict: VerdictDetail }): JSX.Element | null {
  const { id, losses, lost, undoable, saved } = verdict;
  if (losses.length + lost.length === 0 && undoable && saved === null) return null;
  const snapshot = saved === 'expired' ? null : saved;
  const savedFiles = new Set(snapshot?.files);
  const destroyed = new Set(lost.map(({ path }) => path));
  const foreseen = losses.filter((loss) => !('path' in loss && destroyed.has(loss.path)));
  const listed = new Set([...destroyed, ...losses.map((loss) => ('path' in loss ? loss.path : undefined))]);
  const items = [
    ...lost,
    ...foreseen,
    ...[...savedFiles].filter((path) => !listed.has(path)).map((path) => ({ path })),
  ];
  const undo = snapshot && (
    <Button icon="discard" onClick={() => act(UNDO, { id })}>
      Undo…
    </Button>
  );
  return (
    <Section title={lost.length > 0 ? 'What it destroyed' : 'At stake'} aside={undo}>
      <p>
        {verdict.lossSummary && `${onOneLine(verdict.lossSummary)}. `}
        {describeSnapshot(verdict)}{' '}
        {!undoable && <strong>{snapshot ? 'Not all of this can' : 'This cannot'} be undone.</strong>}
      </p>
      <LongList
        items={items}
        draw={(item) =>
          'path' in item ? (
            <FileLine file={item} verdict={verdict} isSaved={savedFiles.has(item.path)} />
          ) : (
            <HistoryLine {...item} />
          )
        }
      />
    </Section>
  );
}

function describeSnapshot({ saved, isWaiting, undoable }: VerdictDetail): string {
  if (saved === null) return isWaiting && undoable ? 'Belay saves a snapshot first.' : '';
  if (saved === 'expired') return 'Its snapshot is no longer kept.';
  const { files, refs, complete, restored } = saved;
  const contents = onOneLine([...(files.length > 0 ? [plural(files.length, 'file')] : []), ...refs].join(', '));
  return `Belay saved ${complete ? '' : 'only '}${contents} first.${restored === null ? '' : ` Restored ${shortTime(restored)}.`}`;
}

function FileLine(props: {
  file: FileLoss | LostItem | { path: string };
  verdict: VerdictDetail;
  isSaved: boolean;
}): JSX.Element {
  const { file, verdict, isSaved } = props;
  const target = { id: verdict.id, path: file.path };
  const table = 'table' in file ? file.table : undefined;
  const name = table ? databaseName(file.path, verdict) : pathIn(verdict.workspace, file.path);
  return (
    <>
      <Icon name={table ? 'database' : 'file'} />
      <span class="path">{name}</span>
      {'kind' in file && <span class="quiet">{[OWNER_NAMES[file.owner], ...factsOf(file)].join(' · ')}</span>}
      {isSaved && (
        <span class="file-actions">
          <IconButton icon="git-compare" label={`Compare ${name}`} onClick={() => act(COMPARE, target)} />
          <IconButton icon="discard" label={`Restore ${name}`} onClick={() => act(UNDO, target)} />
        </span>
      )}
    </>
  );
}

function HistoryLine({ kind, name, count }: HistoryLoss): JSX.Element {
  return (
    <>
      <Icon name={kind === 'stash' ? 'git-stash' : 'git-branch'} />
      <span class="path">{onOneLine(name)}</span>
      <span class="quiet">{kind === 'stash' ? 'stash' : plural(count, 'unpushed commit')}</span>
    </>
  );
}

function factsOf(file: FileLoss | LostItem): string[] {
  if (!('how' in file)) return [KIND_NAMES[file.kind], sizeOf(file)];
  const { kind, how, table, unsaved } = file;
  return [
    ...(table ? [describeTable(table)] : [kind === 'file' ? sizeOf(file) : kind, HOW_LOST[how]]),
    ...(unsaved ? [`no copy, because ${onOneLine(unsaved)}`] : []),
  ];
}

function sizeOf({ bytes, added, removed = 0 }: Pick<FileLoss, 'bytes' | 'added' | 'removed'>): string {
  if (added !== undefined) return `+${added}\u00a0−${removed}`;
  if (bytes < 1000) return plural(bytes, 'byte');
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

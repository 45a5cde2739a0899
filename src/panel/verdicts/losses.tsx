import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FileLoss, HistoryLoss } from '../../core/loss';
import { onOneLine, plural } from '../../core/text';
import { COMPARE, UNDO, type VerdictDetail } from '../endpoints';
import { act } from '../host';
import { Button, Icon, IconButton, Link, Section } from '../parts/controls';
import { pathIn, shortTime } from '../parts/wording';

const FIRST_SHOWN = 12;
const THEN_SHOWN = 500;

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

/** What the action would lose and what its snapshot holds, as one list. */
export function Losses({ verdict }: { verdict: VerdictDetail }): JSX.Element | null {
  const { id, losses, undoable, saved } = verdict;
  if (losses.length === 0 && undoable && saved === null) return null;
  const snapshot = saved === 'expired' ? null : saved;
  const savedFiles = new Set(snapshot?.files);
  const listed = new Set(losses.map((loss) => ('path' in loss ? loss.path : undefined)));
  const items = [...losses, ...[...savedFiles].filter((path) => !listed.has(path)).map((path) => ({ path }))];
  const undo = snapshot && (
    <Button icon="discard" onClick={() => act(UNDO, { id })}>
      Undo…
    </Button>
  );
  return (
    <Section title="At stake" aside={undo}>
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

function FileLine(props: { file: FileLoss | { path: string }; verdict: VerdictDetail; isSaved: boolean }): JSX.Element {
  const { file, verdict, isSaved } = props;
  const target = { id: verdict.id, path: file.path };
  const name = pathIn(verdict.workspace, file.path);
  return (
    <>
      <Icon name="file" />
      <span class="path">{name}</span>
      {'kind' in file && (
        <span class="quiet">{[OWNER_NAMES[file.owner], KIND_NAMES[file.kind], sizeOf(file)].join(' · ')}</span>
      )}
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

function LongList<Item>({ items, draw }: { items: Item[]; draw: (item: Item) => JSX.Element }): JSX.Element | null {
  const [shown, setShown] = useState(FIRST_SHOWN);
  if (items.length === 0) return null;
  return (
    <ul class="files">
      {items.slice(0, shown).map((item) => (
        <li>{draw(item)}</li>
      ))}
      {items.length > shown && (
        <li>
          <Link onClick={() => setShown(shown + THEN_SHOWN)}>
            Show {Math.min(THEN_SHOWN, items.length - shown)} more
          </Link>
        </li>
      )}
    </ul>
  );
}

function sizeOf({ bytes, added, removed = 0 }: FileLoss): string {
  if (added !== undefined) return `+${added}\u00a0−${removed}`;
  if (bytes < 1000) return plural(bytes, 'byte');
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

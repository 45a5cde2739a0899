import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { FileLoss, Loss } from '../../core/loss';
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

export function Losses({ verdict }: { verdict: VerdictDetail }): JSX.Element | null {
  const { losses, lossSummary, undoable, workspace, isWaiting } = verdict;
  if (losses.length === 0 && undoable) return null;
  return (
    <Section title="At stake">
      <p>
        {lossSummary && `${onOneLine(lossSummary)}. `}
        {undoable ? isWaiting && 'Belay saves a snapshot first.' : <strong>This cannot be undone.</strong>}
      </p>
      <LongList items={losses} draw={(loss) => <LossLine loss={loss} workspace={workspace} />} />
    </Section>
  );
}

function LossLine({ loss, workspace }: { loss: Loss; workspace: string }): JSX.Element {
  if (!('path' in loss)) {
    return (
      <>
        <Icon name={loss.kind === 'stash' ? 'git-stash' : 'git-branch'} />
        <span class="path">{onOneLine(loss.name)}</span>
        <span class="quiet">{loss.kind === 'stash' ? 'stash' : plural(loss.count, 'unpushed commit')}</span>
      </>
    );
  }
  const size = loss.added === undefined ? sizeOf(loss.bytes) : `+${loss.added} −${loss.removed ?? 0}`;
  return (
    <>
      <Icon name="file" />
      <span class="path">{pathIn(workspace, loss.path)}</span>
      <span class="quiet">{[OWNER_NAMES[loss.owner], KIND_NAMES[loss.kind], size].join(' · ')}</span>
    </>
  );
}

export function Snapshot({ verdict: { id, saved, workspace } }: { verdict: VerdictDetail }): JSX.Element | null {
  if (saved === null) return null;
  if (saved === 'expired') {
    return (
      <Section title="Snapshot">
        <p class="quiet">The snapshot that was saved before this action is no longer kept.</p>
      </Section>
    );
  }
  const { files, refs, complete, restored } = saved;
  const undo = (
    <Button icon="discard" onClick={() => act(UNDO, { id })}>
      Undo…
    </Button>
  );
  return (
    <Section title="Snapshot" aside={undo}>
      <p>
        Saved first{!complete && ', but only in part'}:{' '}
        {onOneLine([...(files.length > 0 ? [plural(files.length, 'file')] : []), ...refs].join(', '))}.
        {restored !== null && ` Restored ${shortTime(restored)}.`}
      </p>
      <LongList
        items={files}
        draw={(path) => (
          <>
            <Icon name="file" />
            <span class="path">{pathIn(workspace, path)}</span>
            <IconButton
              icon="diff"
              label={`Compare ${pathIn(workspace, path)}`}
              onClick={() => act(COMPARE, { id, path })}
            />
            <IconButton
              icon="discard"
              label={`Restore ${pathIn(workspace, path)}`}
              onClick={() => act(UNDO, { id, path })}
            />
          </>
        )}
      />
    </Section>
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

function sizeOf(bytes: number): string {
  if (bytes < 1000) return plural(bytes, 'byte');
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

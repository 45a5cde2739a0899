import type { JSX } from 'preact';
import type { Stretch } from '../../core/sessions/timeline';
import { act, useAnswer } from '../host';
import { Icon, IconButton, Link, Pending, type Tone } from '../parts/controls';
import { LongList } from '../parts/long-list';
import { pathIn } from '../parts/wording';
import { FILES, KEEP_FILE, REVERT_FILE, REVIEW, type FileRow } from './endpoints';

const LOOKS: Record<FileRow['kind'], { icon: string; tone: Tone }> = {
  added: { icon: 'diff-added', tone: 'good' },
  modified: { icon: 'diff-modified', tone: 'info' },
  deleted: { icon: 'diff-removed', tone: 'error' },
  renamed: { icon: 'diff-renamed', tone: 'info' },
};

export function ChangedFiles({ stretch }: { stretch: Stretch }): JSX.Element {
  const files = useAnswer(FILES, stretch);
  if (!files.value) return <Pending {...files} />;
  return <LongList label="Files" items={files.value} draw={(file) => <FileLine file={file} stretch={stretch} />} />;
}

function FileLine({ file, stretch }: { file: FileRow; stretch: Stretch }): JSX.Element {
  const { path, kind, from, lines, isKept, isReverted, isUncertain } = file;
  const name = pathIn(stretch.workspace, path);
  const facts = [
    isReverted ? 'reverted' : isKept && 'kept',
    from === undefined ? kind : `renamed from ${pathIn(stretch.workspace, from)}`,
    lines && lines.added + lines.removed > 0 && `+${lines.added}\u00a0−${lines.removed}`,
    isUncertain && "may be someone else's",
  ];
  return (
    <>
      <Icon name={LOOKS[kind].icon} tone={LOOKS[kind].tone} />
      <span class="path">
        <Link onClick={() => act(REVIEW, { stretch, path })}>{name}</Link>
      </span>
      <span class="quiet">{facts.filter(Boolean).join(' · ')}</span>
      <span class="file-actions choice">
        {!isReverted && !isKept && (
          <IconButton icon="check" label={`Keep ${name}`} onClick={() => act(KEEP_FILE, { stretch, path })} />
        )}
        {!isReverted && (
          <IconButton icon="discard" label={`Revert ${name}`} onClick={() => act(REVERT_FILE, { stretch, path })} />
        )}
      </span>
    </>
  );
}

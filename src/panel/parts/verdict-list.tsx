import type { JSX } from 'preact';
import { onOneLine } from '../../core/text';
import type { VerdictRow } from '../endpoints';
import { Icon } from './controls';
import { moveWithKeys } from './keys';
import { folderName, fullTime, lookOf, pathIn, shortTime } from './wording';

interface Props {
  label: string;
  rows: VerdictRow[];
  selected?: string;
  onPick: (id: string) => void;
  /** Whether the arrow keys pick a row as well as move to it. */
  followsFocus?: () => boolean;
}

export function VerdictList({ label, rows, selected, onPick, followsFocus = () => false }: Props): JSX.Element {
  const tabStop = rows.find(({ id }) => id === selected) ?? rows[0];
  return (
    <div class="rows" role="listbox" aria-label={label} onKeyDown={moveWithKeys('[role=option]', 'down', followsFocus)}>
      {rows.map((row) => (
        <button
          key={row.id}
          class="row"
          role="option"
          aria-selected={row.id === selected}
          tabIndex={row === tabStop ? 0 : -1}
          onClick={() => onPick(row.id)}
        >
          <RowContent {...row} />
        </button>
      ))}
    </div>
  );
}

function RowContent(row: VerdictRow): JSX.Element {
  const { at, agent, workspace, workedIn, decision, decidedBy, answer, snapshot } = row;
  const { label, icon, tone } = lookOf(decision, answer);
  const isOrdinary = decision === 'pass' && answer === null;
  const facts = [
    !isOrdinary && label,
    decision !== 'pass' && decidedBy,
    `${agent} in ${folderName(workedIn ?? workspace)}`,
  ];
  return (
    <>
      <Icon name={icon} tone={tone} />
      <code class="clipped" title={onOneLine(row.action)}>
        {shortAction(row)}
      </code>
      <time class="quiet" title={fullTime(at)}>
        {shortTime(at)}
      </time>
      <span class="facts quiet">
        {isOrdinary && <span class="unseen">{label}</span>}
        <span class="clipped">{onOneLine(facts.filter(Boolean).join(' · '))}</span>
        {snapshot !== null && (
          <span class="codicon codicon-history" role="img" aria-label="Has a snapshot" title="Has a snapshot" />
        )}
      </span>
    </>
  );
}

/** The workspace is named below a row, and its path would push a file's name out of sight. */
export function shortAction({ action, workspace, workedIn }: VerdictRow): string {
  const [, verb, path] = /^(read|write|edit) (.*)/s.exec(action) ?? [];
  return path === undefined ? onOneLine(action) : `${verb} ${pathIn(workedIn ?? workspace, path)}`;
}

import type { JSX } from 'preact';
import { onOneLine } from '../../core/text';
import type { VerdictRow } from '../endpoints';
import { Icon } from './controls';
import { moveWithKeys } from './keys';
import { folderName, fullTime, lookOf, shortTime } from './wording';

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

function RowContent({ at, agent, workspace, decision, decidedBy, answer, snapshot, ...row }: VerdictRow): JSX.Element {
  const { label, icon, tone } = lookOf(decision, answer);
  // The workspace is named below, and its path would push the file's name out of sight.
  const action = onOneLine(row.action.replace(/^(read|write|edit) (.*)/s, shorten));
  function shorten(whole: string, verb: string, path: string): string {
    return path.startsWith(`${workspace}/`) ? `${verb} ${path.slice(workspace.length + 1)}` : whole;
  }
  const facts = [label, decision !== 'pass' && decidedBy, snapshot && 'snapshot', agent, folderName(workspace)];
  return (
    <>
      <Icon name={icon} tone={tone} />
      <code class="clipped" title={onOneLine(row.action)}>
        {action}
      </code>
      <time class="quiet" title={fullTime(at)}>
        {shortTime(at)}
      </time>
      <span class="facts quiet clipped">{onOneLine(facts.filter(Boolean).join(' · '))}</span>
    </>
  );
}

import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { shortLevel } from '../../core/arbiter/levels';
import { onOneLine } from '../../core/text';
import type { TrustMark } from '../../core/arbiter/trust-mark';
import { Icon } from '../parts/controls';
import { moveWithKeys } from '../parts/keys';
import { fullTime, shortTime, type Look } from '../parts/wording';

export function lookOfMark({ kind, level }: TrustMark): Look {
  switch (kind) {
    case 'violation':
      return { label: 'Violation', icon: 'warning', tone: 'error' };
    case 'freeze':
      return { label: 'Frozen by you', icon: 'lock', tone: 'info' };
    case 'session-freeze':
      return { label: 'Session frozen', icon: 'lock', tone: 'info' };
    case 'restore':
      return { label: level ? `Unfrozen, up to ${shortLevel(level)}` : 'Unfrozen', icon: 'unlock', tone: 'good' };
  }
}

interface Props {
  marks: TrustMark[];
  selected: number | undefined;
  onPick: (mark: TrustMark) => void;
}

export function MarkList({ marks, selected, onPick }: Props): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  const shown = useRef(selected);
  useEffect(() => {
    if (shown.current !== selected) list.current?.querySelector<HTMLElement>('[aria-selected=true]')?.focus();
    shown.current = selected;
  }, [selected]);
  if (marks.length === 0) return <p class="quiet">None in this period.</p>;
  return (
    <div
      class="rows"
      role="listbox"
      aria-label="Events"
      ref={list}
      onKeyDown={moveWithKeys('[role=option]', 'down', () => false)}
    >
      {marks.map((mark, at) => {
        const { label, icon, tone } = lookOfMark(mark);
        return (
          <button
            key={mark.seq}
            class="row"
            role="option"
            aria-selected={mark.seq === selected}
            tabIndex={at === 0 ? 0 : -1}
            onClick={() => onPick(mark)}
          >
            <Icon name={icon} tone={tone} />
            <span class="clipped">
              {label}
              {mark.action !== null && <code class="after">{onOneLine(mark.action)}</code>}
            </span>
            <time class="quiet" title={fullTime(mark.at)}>
              {shortTime(mark.at)}
            </time>
          </button>
        );
      })}
    </div>
  );
}

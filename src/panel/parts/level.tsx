import type { JSX } from 'preact';
import { LEVELS, shortLevel, type Level } from '../../core/arbiter/levels';
import { LEVEL_LOOKS } from './wording';

/** A level as four steps, its name and what it means for a call. */
export function LevelMeter({ level, isFrozen }: { level: Level; isFrozen?: boolean }): JSX.Element {
  const { label, tone } = LEVEL_LOOKS[level];
  return (
    <span class="level" title={level}>
      <span class={`steps tone-${tone}`} aria-hidden="true">
        {[1, 2, 3, 4].map((step) => (
          <i key={step} class={step <= LEVELS.indexOf(level) ? 'reached' : ''} />
        ))}
      </span>
      <strong>{shortLevel(level)}</strong> {isFrozen ? 'Frozen' : label}
    </span>
  );
}

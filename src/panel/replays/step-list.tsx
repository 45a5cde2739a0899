import type { ComponentChildren, JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { moveWithKeys } from '../parts/keys';

/** A long run is drawn only this far either side of the current page of steps. */
const REACH = 100;

interface Props<Item> {
  label: string;
  items: Item[];
  at: number;
  goTo: (index: number) => void;
  children: (item: Item, index: number) => ComponentChildren;
}

export function StepList<Item>({ label, items, at, goTo, children }: Props<Item>): JSX.Element {
  const list = useRef<HTMLDivElement>(null);
  useEffect(() => list.current?.querySelector('[aria-selected=true]')?.scrollIntoView({ block: 'nearest' }), [at]);
  const first = Math.max(0, at - (at % REACH) - REACH);
  return (
    <div
      ref={list}
      class="step-list"
      role="listbox"
      aria-label={label}
      onKeyDown={moveWithKeys('[role=option]', 'down')}
    >
      {items.slice(first, first + 3 * REACH).map((item, offset) => {
        const index = first + offset;
        return (
          <button
            key={index}
            class="row"
            role="option"
            aria-selected={index === at}
            tabIndex={index === at ? 0 : -1}
            onClick={() => goTo(index)}
          >
            {children(item, index)}
          </button>
        );
      })}
    </div>
  );
}

import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Link } from './controls';

const FIRST_SHOWN = 12;
const THEN_SHOWN = 500;

interface Props<Item> {
  items: Item[];
  draw: (item: Item) => JSX.Element;
  label?: string;
}

export function LongList<Item>({ items, draw, label }: Props<Item>): JSX.Element | null {
  const [shown, setShown] = useState(FIRST_SHOWN);
  if (items.length === 0) return null;
  return (
    <ul class="files" aria-label={label}>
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

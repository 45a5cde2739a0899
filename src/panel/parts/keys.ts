const STEPS: Record<'across' | 'down', Partial<Record<string, number>>> = {
  across: { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity },
  down: { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity },
};

/** A key handler for a group with one tab stop. It moves the focus among the items, and picks the new one if told to. */
export function moveWithKeys(
  selector: string,
  direction: keyof typeof STEPS,
  shouldPick = (): boolean => true,
): (event: KeyboardEvent) => void {
  return (event) => {
    const step = STEPS[direction][event.key];
    if (step === undefined || event.ctrlKey || event.altKey || event.metaKey) return;
    event.preventDefault();
    const items = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>(selector)];
    const from = items.findIndex((item) => item.contains(event.target as Node));
    const next = items[Math.min(items.length - 1, Math.max(0, from + step))];
    next?.focus();
    if (shouldPick()) next?.click();
  };
}

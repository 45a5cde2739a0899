export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Whether `at` is within `span` of now. It looks both ways, so that a clock set back cannot make a time last. */
export function isRecent(at: number, span: number, now: number): boolean {
  return Math.abs(now - at) < span;
}

/** Such as "7 h 59 min". It is rounded up, so that it never reads as nothing. */
export function timeLeft(until: number, now: number): string {
  const minutes = Math.max(1, Math.ceil((until - now) / MINUTE));
  const parts = { d: Math.floor(minutes / (24 * 60)), h: Math.floor(minutes / 60) % 24, min: minutes % 60 };
  return Object.entries(parts)
    .flatMap(([unit, count]) => (count > 0 ? `${count} ${unit}` : []))
    .slice(0, 2)
    .join(' ');
}

/** Such as "2026-03-02 09:41:07", by the person's own clock. Swedish is the locale that writes it so. */
export function localTime(at: number | string): string {
  return new Date(at).toLocaleString('sv');
}

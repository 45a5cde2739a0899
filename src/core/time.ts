export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Whether `at` is within `span` of now. It looks both ways, so that a clock set back cannot make a time last. */
export function isRecent(at: number, span: number, now: number): boolean {
  return Math.abs(now - at) < span;
}

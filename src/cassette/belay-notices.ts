import { LOSS_MARKER, NOTE_MARKER, OPENING_MARKER, REWIND_MARKER } from '../agents/notice-markers';

/** What an agent puts before a hook's text. What it puts after is part of the same paragraph. */
const WRAPPING = String.raw`(?:(?:SessionStart|UserPromptSubmit|PostToolUse\S*) hook additional context: |<hook_context>)?`;

const paragraphFrom = (marker: string): string =>
  marker.replace(/[^\w\s]/g, String.raw`\$&`) + String.raw`.*(?:\n.+)*\n*`;

const MARKERS = [LOSS_MARKER, REWIND_MARKER, NOTE_MARKER];
const OPENING = new RegExp(WRAPPING + paragraphFrom(OPENING_MARKER), 'g');
/** Only at the start of a paragraph, so that a file or a search that mentions the marker is left alone. */
const LOSSES = new RegExp(
  String.raw`(^|\n\n)(?:<system-reminder>\n)?${WRAPPING}(?:${MARKERS.map(paragraphFrom).join('|')})+`,
  'g',
);

/** A run must replay and compare the same whether or not Belay's hooks were installed, and whatever ids they gave. */
export function withoutBelayNotices(text: string): string {
  const rest = text.includes(OPENING_MARKER) ? text.replace(OPENING, '') : text;
  if (!MARKERS.some((marker) => rest.includes(marker))) return rest;
  // At the end of a tool's output, the blank line before the notice was added with it.
  return rest.replace(LOSSES, (notice, gap: string, at: number) => (at + notice.length === rest.length ? '' : gap));
}

import { onOneLine } from '../core/text';

// VS Code turns `[label](command:…)` into a link in notifications and input boxes, and `$(name)` into an icon in
// labels. An agent's text must do neither.

const WORD_JOINER = '\u2060';

/** For a notification. */
export function literalMessage(text: string): string {
  return onOneLine(text).replace(/\]\((?=https?:|command:|file:)/gi, `]${WORD_JOINER}(`);
}

/** For a notification of progress, which moves to the status bar when it is hidden. */
export function literalProgress(text: string): string {
  return literalMessage(text).replaceAll('$(', `$${WORD_JOINER}(`);
}

/** For a quick pick's item or the status bar. */
export function literalLabel(text: string): string {
  return onOneLine(text).replace(/\$\([a-z0-9-]+(?:~[a-z]+)?\)/gi, '\\$&');
}

/** For an input box's prompt or validation message, which has both links and icons. */
export function literalPrompt(text: string): string {
  return literalLabel(literalMessage(text));
}

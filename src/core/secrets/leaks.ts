import { looksGenerated, looksMadeUp, OFTEN_PUBLIC, TOKENS } from './shapes';

export interface Leak {
  value: string;
  /** What it is, in words that give nothing away. */
  what: string;
}

const MIN_KNOWN_LENGTH = 12;
const isLive = (value: string): boolean => looksGenerated(value) && !looksMadeUp(value);
const TEST_FILE = /(?:^|[/._-])(?:tests?|__tests__|specs?|fixtures?|testdata|examples?|mocks?)(?:[/._-]|$)/i;

/**
 * The secrets in text that is about to be published. This costs the person a question, so the bar is higher than a
 * mask's: a provider's token that does not look made up, or one of the `known` values.
 */
export function leaksIn(text: string, known: readonly string[], file = ''): Leak[] {
  const tokens = (text.match(TOKENS) ?? []).flatMap((value) => {
    if (value.startsWith('-----')) {
      const body = /[A-Za-z\d+/]{60,}(?![^]{0,80}\.\.\.)/.exec(value.slice(0, 400))?.[0];
      return body === undefined || TEST_FILE.test(file) ? [] : { value: body, what: 'a private key' };
    }
    return value.length >= 20 && isLive(value) && !OFTEN_PUBLIC.test(value)
      ? { value, what: `a token that starts with ${value.slice(0, 4)}` }
      : [];
  });
  const values = known.filter((value) => value.length >= MIN_KNOWN_LENGTH && text.includes(value) && isLive(value));
  return [...tokens, ...values.map((value) => ({ value, what: 'a secret from an env file' }))];
}

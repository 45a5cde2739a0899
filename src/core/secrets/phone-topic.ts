import type { Action } from '../action';
import type { Match } from '../rules/rule';

// The topic on which a phone answers has a shape of its own. So it is masked and guarded without being read from disk,
// and still is after it has been forgotten.

/** In `BELAY_HOME`. It holds the topic. */
export const PAIRING_FILE = 'phone.json';
export const PHONE_TOPIC_PREFIX = 'belay-ask-';
export const PHONE_TOPIC_LENGTH = 24;
export const PHONE_TOPIC = new RegExp(`${PHONE_TOPIC_PREFIX}[a-z2-9]{${PHONE_TOPIC_LENGTH}}`);

/** Whoever can use the topic can approve calls, so an action of any kind that names it is tampering. */
export function phoneTopicMatches(action: Action): Match[] {
  const text = JSON.stringify(action);
  // Quotes, escapes and percent signs can break the name up without changing it.
  const plain = text.replace(/["'`\\]/g, '').replace(/%[2-7][\da-f]/gi, decodeURIComponent);
  if (!PHONE_TOPIC.test(plain)) return [];
  return [
    { rule: 'belay-tamper', segment: `${PHONE_TOPIC_PREFIX}…`, detail: 'names the topic on which the phone answers' },
  ];
}

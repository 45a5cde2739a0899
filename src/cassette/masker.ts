import { MASK, maskTokens } from '../core/mask';
import { isSecretName } from '../core/analysis/secret-names';
import type { Exchange, Payload } from './file/format';
import type { Edit } from './file/json';
import { remembering } from './remembering';
import { editPayload } from './streams';

/** A shorter key is a stand-in such as `dummy`, and masking it everywhere would damage ordinary text. */
const MIN_KEY_LENGTH = 8;

const LABEL = String.raw`(?:api[_-]?key|(?:access|secret|private)[_-]?key|(?:access|refresh|auth|authorization|session|id)[_-]?token|secret|passw(?:or)?d)`;
const SECRET_FIELD = new RegExp(`${LABEL}$|^authorization$`, 'i');

/**
 * Narrower than the log's patterns: a mask in source code would be written to disk by a replay. So a labelled value
 * must be a literal, not an expression. Group 1 is kept.
 */
const LABELLED = [
  /(:\/\/[^\s/:@]{0,200}:)(?![$<{%])[^\s/@"']{3,200}(?=@)/g,
  /(\b(?:Bearer|Authorization: Basic) )(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16,}/g,
  /([?&](?:key|api_?key|(?:access_)?token|sig|signature)=)[\w.~%+/-]{16,}/gi,
  /((?:SECRET|TOKEN|PASSWORD|PASSWD|_KEY|_PASS)=["']?)(?!process\.env|os\.environ)[\w+@!#%^*~-][\w+/@!#%^*~.=-]{7,}(?=["'\s]|$)/g,
  new RegExp(String.raw`(${LABEL}["']?(?:: ?| ?= ?)["'])(?=[^\s"']{0,200}\d)[^\s"'$<{][^\s"']{7,}(?=["'])`, 'gi'),
];

export const isCredentialName = (name: string): boolean =>
  isSecretName(name) || /^(?:sig|auth|jwt)$|signature$|authorization$/i.test(name);

/** Masks the keys that requests have carried, wherever they turn up, and whatever else looks like a secret. */
export class Masker {
  /** Longest first, as one key may hold another. */
  #keys: string[] = [];
  #mask = remembering(maskShapes);

  #learnKey(key: string): void {
    if (key.length < MIN_KEY_LENGTH || this.#keys.includes(key)) return;
    const escaped = JSON.stringify(key).slice(1, -1);
    const forms = [
      key,
      encodeURIComponent(key),
      escaped,
      escaped.replaceAll('/', '\\/'),
      Buffer.from(key).toString('base64'),
    ];
    this.#keys = [...new Set([...this.#keys, ...forms])].sort((a, b) => b.length - a.length);
    this.#mask = remembering((text) => maskShapes(this.#maskKeys(text)));
  }

  learn(path: string, headers: readonly [string, string][]): void {
    for (const [name, value] of [...headers, ...new URLSearchParams(/\?(.*)/.exec(path)?.[1])]) {
      // Each request has its own idempotency key, which is no secret.
      if (!isCredentialName(name) || /idempotency/i.test(name)) continue;
      const keys =
        name === 'cookie' ? value.split(';').map((pair) => pair.replace(/^[^=]*=/, '')) : [value.replace(/^\w+ +/, '')];
      if (/^basic /i.test(value)) keys.push(...Buffer.from(value.slice(6), 'base64').toString().split(':'));
      for (const key of keys) this.#learnKey(key.trim());
    }
  }

  request(request: Exchange['request']): Exchange['request'] {
    const path = request.path.replace(/([?&]([^=&]*)=)[^&]*/g, (pair, label: string, name: string) =>
      isCredentialName(name) ? label + MASK : pair,
    );
    return { ...this.payload(request), path: this.text(path, '') };
  }

  payload<Whole extends Payload>(payload: Whole): Whole {
    const headers = payload.headers?.map(([name, value]): [string, string] => [name, this.text(value, '')]);
    return { ...editPayload(payload, this.text), headers };
  }

  readonly text: Edit = (text, field) => {
    if (text.length < MIN_KEY_LENGTH) return text;
    if (SECRET_FIELD.test(field) && /^(?:\w+ )?[^\s$<{]\S+$/.test(text)) return MASK;
    // Signed or encrypted reasoning may look like a token by chance, and a provider refuses it once it is changed.
    const isSealed = text.length > 200 && /^(?:signature|thoughtSignature|encrypted_content)$/.test(field);
    return isSealed ? this.#maskKeys(text) : this.#mask(text);
  };

  #maskKeys(text: string): string {
    return this.#keys.reduce((rest, key) => rest.replaceAll(key, MASK), text);
  }
}

function maskShapes(text: string): string {
  // In JSON that was cut short, an escape such as \n hides the start of a token.
  const masked = maskTokens(text).replace(/(?<=\\[nrt])[\w.-]{16,}/g, maskTokens);
  return LABELLED.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), masked);
}

export function holdsMask(payload: Payload): boolean {
  let found = false;
  editPayload(payload, (text) => {
    found ||= text.includes(MASK);
    return text;
  });
  return found;
}

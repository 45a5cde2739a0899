import { formsOf, MASK, maskSource, maskValues } from '../core/mask';
import { isSecretName } from '../core/analysis/secret-names';
import { envSecretsIn } from '../core/secrets/known';
import { FIELD_LABEL } from '../core/secrets/labels';
import { looksGenerated } from '../core/secrets/shapes';
import { diskView, toPortablePath } from '../storage/disk/disk-view';
import type { Exchange, Payload } from './file/format';
import type { Edit } from './file/json';
import type { RecordedPaths } from './places';
import { remembering } from './remembering';
import { editPayload } from './streams';

/** A shorter key is a stand-in such as `dummy`, and masking it everywhere would damage ordinary text. */
const MIN_KEY_LENGTH = 8;

const SECRET_FIELD = new RegExp(`${FIELD_LABEL}$|^authorization$`, 'i');
const LIKELY_SECRET_FIELD = /(?:^auth|token|[_-]pass|pwd|passphrase|credentials?)$/i;
/** An env file may gain a secret while the agent works. */
const REREAD_AFTER_MS = 1000;

export const isCredentialName = (name: string): boolean =>
  isSecretName(name) || /^(?:sig|auth|jwt)$|signature$|authorization$/i.test(name);

/** Masks the keys that requests have carried, wherever they turn up, and whatever else looks like a secret. */
export class Masker {
  /** Longest first, as one key may hold another. */
  #keys: string[] = [];
  #envSecrets: string[] = [];
  #readAt = -Infinity;
  #mask = this.#freshMask();

  /** The secrets in the env files of `folders` are masked too. */
  constructor(private readonly folders: readonly string[] = []) {
    this.#learnEnvFiles();
  }

  #freshMask(): (text: string) => string {
    return remembering((text) => maskSource(maskValues(text, this.#keys), this.#envSecrets));
  }

  #learnKey(key: string): void {
    if (key.length < MIN_KEY_LENGTH || this.#keys.includes(key)) return;
    this.#keys = withForms(this.#keys, [key]);
    this.#mask = this.#freshMask();
  }

  #learnEnvFiles(): void {
    if (performance.now() - this.#readAt < REREAD_AFTER_MS) return;
    this.#readAt = performance.now();
    const secrets = withForms(
      this.#envSecrets,
      envSecretsIn(
        diskView,
        this.folders.map((folder) => toPortablePath(folder)),
      ),
    );
    if (secrets.length === this.#envSecrets.length) return;
    this.#envSecrets = secrets;
    this.#mask = this.#freshMask();
  }

  learn(path: string, headers: readonly [string, string][]): void {
    this.#learnEnvFiles();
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
    if (LIKELY_SECRET_FIELD.test(field) && !/\s/.test(text) && looksGenerated(text)) return MASK;
    // Signed or encrypted reasoning may look like a token by chance, and a provider refuses it once it is changed.
    const isSealed = text.length > 200 && /^(?:signature|thoughtSignature|encrypted_content)$/.test(field);
    return isSealed ? maskValues(text, this.#keys) : this.#mask(text);
  };
}

/** The folders of a run whose env files count. */
export function foldersOf({ repository, folder }: RecordedPaths, otherwise?: string): string[] {
  return [repository, folder ?? otherwise].filter((path) => path !== undefined);
}

function withForms(known: readonly string[], values: readonly string[]): string[] {
  return [...new Set([...known, ...formsOf(values)])].sort((a, b) => b.length - a.length);
}

export function holdsMask(payload: Payload): boolean {
  let found = false;
  editPayload(payload, (text) => {
    found ||= text.includes(MASK);
    return text;
  });
  return found;
}

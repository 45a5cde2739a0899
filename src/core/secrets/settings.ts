import { maskSecrets, maskTokens } from '../mask';
import { looksGenerated, OFTEN_PUBLIC } from './shapes';

/**
 * - `plain` is on the allowlist, and may be shown.
 * - `private` is masked, but is no reason to stop a call.
 * - `opaque` cannot be told from a secret, and is treated as one.
 * - `credential` is a secret by its name or its shape.
 */
export type Sensitivity = 'plain' | 'private' | 'opaque' | 'credential';

const anyOf = (words: string): string => `(?:${words.trim().split(/\s+/).join('|')})`;

const SECRET_NAME = new RegExp(
  `SECRET|PASSW|PHRASE|MNEMONIC|CREDENTIAL|(?:TOKEN|KEY|PASS|PWD)(?:_|\\d|$)|(?:^|_)${anyOf(
    'KEYS PW PIN PAT PSK OTP CVV SALT PEPPER SEED AUTH CODE COOKIE SIGNATURE HASH LICENSE',
  )}$`,
);
const ABOUT_A_SECRET = new RegExp(
  `_${anyOf(`FILE PATH DIR URL URI ENDPOINT NAME HEADER TYPE ALGORITHM PREFIX ENABLED TTL LIFETIME EXPIRY EXPIRATION
    EXPIRES(?:_IN)? SECONDS MINUTES HOURS DAYS LENGTH LIMIT ROUNDS`)}$|(?:COUNTRY|CURRENCY|LANGUAGE|SORT|CACHE)_(?:CODE|KEY)$`,
);
/** Names whose values describe a set-up. */
const DESCRIPTIVE_NAME = new RegExp(
  `(?:^|_)(?:${anyOf(`PORT HOSTS? HOSTNAME DOMAINS? ORIGINS? URL URI ENDPOINT ADDR(?:ESS)? NAME TITLE ENV(?:IRONMENT)? STAGE MODE
    LEVEL REGION ZONE BUCKET DATABASE DB SCHEMA USER(?:NAME)? EMAIL FROM MODEL DRIVER CONNECTION PROVIDER BACKEND CHANNEL
    STORE DISK QUEUE MAILER TYPE FORMAT ALGORITHM VERSION TAG BRANCH PREFIX PATH DIR FILE ROOT LOCALE LANG(?:UAGE)? TZ
    TIMEZONE CURRENCY THEME FLAGS FEATURES TIMEOUT TTL INTERVAL DELAY EXPIRY EXPIRES(?:_IN)? MS SECONDS MINUTES HOURS DAYS
    SIZE BYTES LENGTH LIMIT COUNT RATE RETRIES ROUNDS WORKERS THREADS CONCURRENCY TEMPERATURE`)}$|(?:MAX|MIN)(?:_|$))`,
);
/** A bundler puts these in the page that every visitor gets. */
const PUBLIC_NAME = /(?:^|_)(?:PUBLIC|PUBLISHABLE)_|^(?:VITE|REACT_APP|VUE_APP|GATSBY)_/;

const SWITCH = /^(?:true|false|yes|no|on|off|null|none|[01]|)$/i;
const COMMON_WORD = new RegExp(
  `^${anyOf(`dev(?:elopment)? prod(?:uction)? staging test(?:ing)? local(?:host)? debug info warn(?:ing)? error trace verbose
    enabled disabled auto default always never json text utf-?8 utc https? \\d\\d?`)}$`,
  'i',
);
const REFERENCE = /\$\{[A-Za-z_]\w{0,60}\}|\$[A-Z]{2,20}(?:_[A-Z]{1,20}){0,6}\b/g;
const DEFAULT_PASSWORD = /^(?:postgres|mysql|root|admin|guest|pass(?:word)?|secret|test|dev|minioadmin)$/i;
const PLACEHOLDER_WORD =
  /^(?:change(?:me|this|it)?|replace(?:me)?|your\w*|placeholder|example|sample|dummy|fake|todo|tbd|fixme|redacted|insert|unset|here|x{3,})$/i;
const URL_PASSWORD = /:\/\/[^\s/:@]{0,200}:(?!\d{1,5}[/?, ])(.{1,500})@/;

/** How secret the value of a setting is, and the part of it that is the secret. */
export function judgeSetting(typedName: string, value: string): { sensitivity: Sensitivity; secret: string } {
  const name = typedName
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .replace(/[.-]/g, '_')
    .toUpperCase();
  const password = URL_PASSWORD.exec(value)?.[1];
  if (password === undefined) return { sensitivity: sensitivityOf(name, value), secret: value };
  const ofPassword = sensitivityOf('PASSWORD', password);
  if (ofPassword === 'credential') return { sensitivity: ofPassword, secret: password };
  const ofRest = sensitivityOf(name, value.replace(`:${password}@`, '@'));
  return { sensitivity: ofRest === 'plain' ? ofPassword : ofRest, secret: value };
}

function sensitivityOf(name: string, written: string): Sensitivity {
  const value = written.replace(REFERENCE, 'x');
  if (SWITCH.test(value) || written.replace(REFERENCE, '') === '' || isPlaceholder(value)) return 'plain';
  const isPublic = PUBLIC_NAME.test(name) && !/SECRET|PASS|PRIVATE|TOKEN/.test(name);
  if (maskTokens(value) !== value) return isPublic && OFTEN_PUBLIC.test(value) ? 'private' : 'credential';
  if (SECRET_NAME.test(name) && !ABOUT_A_SECRET.test(name)) {
    const isFile = /^[.~]{0,2}\/.*\.\w{2,4}$/.test(value) && isWords(value);
    return isPublic || isFile || DEFAULT_PASSWORD.test(value) ? 'private' : 'credential';
  }
  if (COMMON_WORD.test(value)) return 'plain';
  if (maskSecrets(value) !== value) return 'opaque';

  const isDescriptive = DESCRIPTIVE_NAME.test(name);
  const isAddress = /^[a-z+]{2,20}:\/\//.test(value);
  if (isWords(isAddress ? value.replace(/[?&=]/g, '/') : value)) {
    const isPhrase = !/[./,]/.test(value) && (value.match(/[a-z]{3,}/gi) ?? []).length > 3;
    if (isPhrase) return isDescriptive ? 'private' : 'opaque';
    return isDescriptive || isAddress ? 'plain' : 'private';
  }
  const isTame = !looksGenerated(value) && !/[!#$%^&=\\]/.test(isAddress ? '' : value);
  return isPublic || (isTame && (isDescriptive || /^\d{1,9}0{3}$|^[^a-z]*\*[^a-z]*$|^--/i.test(value)))
    ? 'private'
    : 'opaque';
}

function isPlaceholder(value: string): boolean {
  if (/^(?:[a-z]{2,10}[_-]){0,3}(?:x{3,}|\*{3,}|\.{3})$/i.test(value)) return true;
  const words = value.match(/[a-z\d]+/gi) ?? [];
  if (words.length > 10 || !words.every((word) => /^(?:[a-z]{1,12}|[A-Z]{1,12}|[A-Z][a-z]{1,11}|\d\d?)$/.test(word)))
    return false;
  if (/^(?:<[\w -]+>|\[[\w -]+\]|\{\{[\w .-]+\}\})$/.test(value)) return true;
  return /^[\w .!-]+$/.test(value) && words.some((word) => PLACEHOLDER_WORD.test(word));
}

/** Whether it is made of words, small numbers and the punctuation of hosts, paths and lists. */
export function isWords(value: string): boolean {
  if (value.length > 200 || !/^[\w ./:,@~*+-]*$/.test(value)) return false;
  const parts = value.replace(/\b\d{1,3}(?:\.\d{1,3}){3}\b|\b20[1-3]\d{5}\b/g, '').match(/[a-z\d]+/gi) ?? [];
  const others = parts.filter((part) => !isWord(part));
  const mixed = others.filter((part) => /[a-z]/i.test(part));
  return (
    mixed.length <= 2 &&
    others.join('').length <= 16 &&
    others.every((part) => /^(?:\d{1,5}|[a-z]{1,5}\d{1,2}|\d{1,4}[a-z]{1,2}|[A-Z]{2}\d{3})$/.test(part)) &&
    (others.length <= 3 || others.every((part) => part.length < 4) || /[./]/.test(value))
  );
}

function isWord(part: string): boolean {
  const isNatural = /^(?:[a-z]{1,13}|[A-Z]{1,13}|(?:[A-Z][a-z]{1,12}){1,2})$/.test(part);
  return isNatural && (part.length <= 5 || !/[^aeiouy]{5}/i.test(part));
}

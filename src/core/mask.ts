import { LABELS, LITERAL_LABELS, type Labels } from './secrets/labels';
import { looksGenerated, TOKENS } from './secrets/shapes';
import { replaceAssigned, withVariablesFilled } from './secrets/variables';

export const MASK = '[masked]';

/** A shorter value turns up in ordinary text by chance. */
export const MIN_VALUE_LENGTH = 6;
const MAX_LEARNT = 64;
const QUOTING_FIELDS = new Set(['action', 'segment', 'detail', 'name', 'reason', 'alternative']);

/** Whether a value that stands after this label is to be masked. */
type Judge = (value: string, label: string) => boolean;

/** Masks only what is unmistakably a credential, so that source code stays as it is. */
export function maskTokens(text: string): string {
  return text.replace(TOKENS, MASK);
}

/** Masks anything that looks like a credential in a command or a message, and the `known` values wherever they are. */
export function maskSecrets(text: string, known: readonly string[] = []): string {
  const plain = maskAssigned(text, passedOnIn(text));
  return maskLabelled(maskTokens(maskValues(plain, known)), [...LITERAL_LABELS, ...LABELS], () => true);
}

/** The same for text that may be source code, where `token = next` is no secret and a mask would break a replay. */
export function maskSource(text: string, known: readonly string[] = []): string {
  // In JSON that was cut short, an escape such as \n hides the start of a token.
  const shapeless = maskTokens(text).replace(/(?<=\\[nrt])[\w.-]{16,}/g, maskTokens);
  // Older cassettes were masked as far as this, so going on from here masks them and a live request alike.
  const asStored = maskLabelled(shapeless, LITERAL_LABELS, () => true);
  return maskLabelled(maskValues(asStored, known), LABELS, isLiteral);
}

/** `values` come longest first, as one may hold another. */
export function maskValues(text: string, values: readonly string[]): string {
  return values.reduce((rest, value) => rest.replaceAll(value, MASK), text);
}

/** A copy of plain data with these values masked in the texts that quote an action. */
export function maskValuesIn<Data>(data: Data, values: readonly string[]): Data {
  if (values.length === 0) return data;
  const mask = (key: string, value: unknown): unknown =>
    typeof value === 'string' && QUOTING_FIELDS.has(key) ? maskValues(value, values) : value;
  return JSON.parse(JSON.stringify(data, mask)) as Data;
}

/** Each value as it is and as it is commonly encoded, longest first. */
export function formsOf(values: readonly string[]): string[] {
  const forms = values.flatMap((value) => {
    const escaped = JSON.stringify(value).slice(1, -1);
    const bytes = Buffer.from(value);
    return [
      value,
      encodeURIComponent(bytes.toString()),
      escaped,
      escaped.replaceAll('/', '\\/'),
      bytes.toString('base64'),
    ];
  });
  return [...new Set(forms)].sort((a, b) => b.length - a.length);
}

/** The values that a label gives away in this text, so that they can be masked where they stand with none. */
export function labelledValuesIn(text: string): string[] {
  return [...new Set([...valuesAtLabels(text, MIN_VALUE_LENGTH), ...passedOnIn(text)])].filter(
    ({ length }) => length >= MIN_VALUE_LENGTH,
  );
}

function valuesAtLabels(text: string, shortest: number): string[] {
  const found = new Set<string>();
  maskLabelled(text, [...LABELS, ...LITERAL_LABELS], (value) => {
    if (value.length >= shortest && found.size < MAX_LEARNT && !value.includes(MASK)) found.add(value);
    return false;
  });
  return [...found];
}

/** The values of the text's own variables that it goes on to use as credentials, as in `P=x; mysql -p$P`. */
function passedOnIn(text: string): string[] {
  const { values, filled } = withVariablesFilled(text);
  if (values.length === 0) return [];
  const used = valuesAtLabels(filled, 1);
  const isPartOf = (secret: string, value: string): boolean =>
    secret.includes(value) && value.length >= Math.min(secret.length, MIN_VALUE_LENGTH);
  return values.filter((value) => used.some((secret) => isPartOf(secret, value)));
}

function maskAssigned(text: string, values: readonly string[]): string {
  return values.length === 0 ? text : replaceAssigned(text, (value) => (values.includes(value) ? MASK : value));
}

function maskLabelled(text: string, groups: readonly Labels[], isSecret: Judge): string {
  let masked = text;
  for (const { cue, patterns, isWeak } of groups) {
    if (!cue.test(masked)) continue;
    for (const pattern of patterns) {
      masked = masked.replace(pattern, (whole, label: string) => {
        const [opening, value, closing] = unwrapped(whole.slice(label.length));
        const counts = !isWeak || value.includes(MASK) || (value.length >= 12 && looksGenerated(value));
        return counts && value !== '' && isSecret(value, label) ? label + opening + MASK + closing : whole;
      });
    }
  }
  return masked;
}

/** Apart from its quotes, or from the punctuation that follows a bare value. */
function unwrapped(written: string): [opening: string, value: string, closing: string] {
  const opening = /^(?:\\*"|\$?'|`)?/.exec(written)?.[0] ?? '';
  const rest = written.slice(opening.length);
  const closing = (opening ? /["'`]$/ : /(?:\\[nr]|[,)}`\\]){1,6}$/).exec(rest.slice(-12))?.[0] ?? '';
  return [opening, rest.slice(0, rest.length - closing.length), closing];
}

/** Whether a value is written out, and not a name, a type or an expression. */
function isLiteral(value: string, label: string): boolean {
  if (/^[\w.$]{1,200}[(<]|^[$<{(]/.test(value)) return false;
  if (value.includes(MASK)) return true;
  if (/\bkey\W*$/i.test(label) && value.length < 20) return false;
  if (looksGenerated(value)) return true;
  const isName = /^[A-Za-z_.]+(?:\d|\d{1,5}[A-Z_.][\w.]*)$/.test(value);
  return (
    /pass|pwd|secret|:\/\/| -/i.test(label) && /^(?=.{0,200}\d)(?=.{0,200}[a-z])[^\s[]{8,}$/i.test(value) && !isName
  );
}

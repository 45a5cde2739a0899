import { MASK, maskTokens } from '../mask';
import { isWords, judgeSetting, type Sensitivity } from './settings';
import { looksGenerated } from './shapes';

/** One line of a file of `NAME=value` settings. */
export interface EnvLine {
  text: string;
  /** With all that is not plainly harmless replaced. */
  masked: string;
  /** The secret, or this line's part of one. Absent if the line holds none. */
  secret?: string;
  /** It is a secret by its name or its shape, and not merely unreadable. */
  isCredential?: boolean;
}

export const MAX_ENV_FILE = 64 * 1024;

const SETTING =
  /^(\s{0,40}(?:#+ {0,4})?(?:export\s{1,8}|set |\$env:)?([A-Za-z_][\w.-]{0,100})(?:\s{0,40}=|:(?=\s))\s{0,40})([^]*)$/;
const NAME_PART =
  /^(?:(?:[A-Z]{1,15}|[a-z]{1,15}|[A-Z]?[a-z]{2,15}(?:[A-Z][a-z]{1,16}){0,4})(?:\d{1,3}[A-Za-z]{0,3})?|\d{0,4}[A-Z]{0,2})$/;
const TELLS_A_SECRET = /(?:pass\w{0,6}|pwd|secret|token|key|pin)\b.{0,40}?(?: is| was|:|=) {0,4}\S{4,200}$/i;

/** Whatever the quoting and the line ends. A line that cannot be read is taken for a part of a secret. */
export function readEnvFile(content: string): EnvLine[] {
  // Without its byte order mark and its zero bytes, UTF-16 reads as any other file.
  const texts = content.replace(/^[\uFEFF\uFFFD]+|\0/g, '').split(/\r\n|\r|\n/);
  if (texts.at(-1) === '') texts.pop();
  const lines: EnvLine[] = [];
  while (lines.length < texts.length) {
    const first = lines.length;
    const last = lastLineOfValue(texts, first);
    lines.push(readLine(texts[first] ?? '', last > first));
    for (const text of texts.slice(first + 1, last + 1))
      lines.push({ text, masked: MASK, secret: text.replace(/^[\s#]+|["'`\\]$/g, '').trim() || undefined });
  }
  return withoutRepeats(lines);
}

/** A value goes on over further lines inside quotes, after a backslash, or as a key in armour. */
function lastLineOfValue(texts: readonly string[], first: number): number {
  const text = texts[first] ?? '';
  const value = SETTING.exec(text)?.[3] ?? '';
  const next = (ends: (line: string) => boolean): number => texts.findIndex((line, at) => at > first && ends(line));
  const quote = /^["'`]/.exec(value)?.[0];
  if (text.includes('-----BEGIN') && !text.includes('-----END')) {
    const end = next((line) => line.includes('-----END'));
    return end < 0 ? texts.length - 1 : end;
  }
  if (quote)
    return closingAt(value.slice(1), quote) < 0
      ? Math.max(
          first,
          next((line) => closingAt(line, quote) >= 0),
        )
      : first;
  return value.endsWith('\\')
    ? Math.max(
        first,
        next((line) => !line.endsWith('\\')),
      )
    : first;
}

function closingAt(text: string, quote: string): number {
  return text.replace(/\\./g, '__').indexOf(quote);
}

function readLine(text: string, goesOn: boolean): EnvLine {
  const [, head, name = '', written = ''] = SETTING.exec(text) ?? [];
  const isComment = /^\s*#/.test(text);
  const isSetting = head !== undefined && name.split(/[_.-]/).every((part) => NAME_PART.test(part));
  if (!isSetting || (isComment && !head.includes('='))) {
    const prose = text.replace(/^[\s#]+/, '').trim();
    const sensitivity = goesOn ? 'opaque' : judgeProse(prose, isComment);
    return lineOf(text, isComment ? '# ' : '', sensitivity, prose);
  }
  const [value, remark] = partsOf(written);
  const { sensitivity, secret } = judgeSetting(name, value);
  if (isSecret(sensitivity)) return lineOf(text, head, sensitivity, secret);
  if (goesOn) return lineOf(text, head, 'opaque', written);
  const ofRemark = judgeProse(remark, true);
  if (isSecret(ofRemark)) return lineOf(text, head, ofRemark, remark);
  return lineOf(text, head, ofRemark === 'plain' ? sensitivity : ofRemark, '');
}

/** The value without its quotes, and the comment after it. */
function partsOf(written: string): [value: string, remark: string] {
  const quote = /^["'`]/.exec(written)?.[0];
  const closing = quote ? closingAt(written.slice(1), quote) + 1 : 0;
  const after = written.slice(closing + 1).trim();
  if (closing > 0 && /^(?:#|;?$)/.test(after)) return [written.slice(1, closing), after.slice(1).trim()];
  const hash = quote ? -1 : written.search(/(?:^|\s)#\s|\s#/);
  return hash < 0 ? [written.trim(), ''] : [written.slice(0, hash).trim(), written.slice(hash + 2).trim()];
}

function judgeProse(prose: string, isComment: boolean): Sensitivity {
  if (maskTokens(prose) !== prose) return 'credential';
  if (looksGenerated(prose) || TELLS_A_SECRET.test(prose.slice(-400))) return 'opaque';
  const isReadable = prose.split(/[\s()"'`!?;=#]+/).every(isWords);
  if (prose === '' || /^\[[a-z ]{1,20}\]$/i.test(prose)) return 'plain';
  if (!isComment) return isReadable && prose.includes(' ') && !prose.includes('=') ? 'private' : 'opaque';
  const mayTell = /\w=/.test(prose) || /(?:pass\w{0,6}|pwd|secret|phrase)\b.*\w/i.test(prose.slice(0, 400));
  return isReadable && !mayTell ? 'plain' : 'private';
}

function isSecret(sensitivity: Sensitivity): boolean {
  return sensitivity === 'opaque' || sensitivity === 'credential';
}

function lineOf(text: string, head: string, sensitivity: Sensitivity, secret: string): EnvLine {
  if (sensitivity === 'plain') return { text, masked: text };
  const masked = head + MASK;
  return isSecret(sensitivity)
    ? { text, masked, secret, isCredential: sensitivity === 'credential' }
    : { text, masked };
}

/** A password may be the same word as the name of its user or its database. */
function withoutRepeats(lines: readonly EnvLine[]): EnvLine[] {
  const secrets = lines.flatMap(({ secret = '', isCredential }) => (isCredential && secret.length > 2 ? secret : []));
  return lines.map((line) => {
    const head = SETTING.exec(line.masked)?.[1] ?? '';
    const shown = line.masked.slice(head.length);
    return secrets.some((secret) => shown.includes(secret)) ? { ...line, masked: head + MASK } : line;
  });
}

import { MAX_ENV_FILE, readEnvFile, type EnvLine } from '../../secrets/env-file';
import type { Excerpt } from '../../secrets/excerpt';
import { envSecretsIn } from '../../secrets/known';
import { looksGenerated, looksMadeUp } from '../../secrets/shapes';
import { placeOf } from '../files/zones';
import type { AnalysisScope } from '../scope';
import { isEnvFile, isSecretFile } from '../secret-files';
import { display, numberedToken, replaceTokens, secretsIn, token, UNKNOWN } from '../values';

// An excerpt travels through a command as a secret token with INTACT after it. A program that cannot be followed keeps
// the token and drops that mark, so from there on no filter can narrow the excerpt.

const INTACT = token('unknown', '');
const INTACT_EXCERPTS = new RegExp(`(${token('secretFile', '')}[\\uF700-\\uF77F]*)${INTACT}(?![\\uF700-\\uF77F])`, 'g');
/** Steps that may bring a file which is not there yet. */
const FETCHES =
  /\b(?:scp|rsync|env pull|(?:docker|kubectl|s3|gsutil) cp|decrypt|git (?:checkout|restore) .{0,200}\.env)/;
const SHORTEST_REAL_KEY = 20;

/** Gives nothing if it cannot tell which lines come out. */
export type LinePicker = (lines: readonly EnvLine[]) => readonly EnvLine[] | undefined;

/** The lines of an env-style file. Nothing for any other file, and wherever the name must decide. */
export function envLinesAt(scope: AnalysisScope, path: string): EnvLine[] | undefined {
  if (!isEnvFile(path)) return undefined;
  const { places, run } = scope;
  const { zone } = placeOf(path, places);
  const isNear = zone === 'workspace' || zone === 'temp';
  if (!run.disk.existed(path)) return isNear && !FETCHES.test(run.text) ? [] : undefined;
  const content = run.context.disk.readText(path, MAX_ENV_FILE);
  if (content === undefined) return undefined;
  run.spend(content.length / 500);
  const read = /\r(?!\0?\n)/.test(content) ? asOneLine(readEnvFile(content)) : readEnvFile(content);
  const lines = zone === 'temp' ? withoutDummies(scope, read) : read;
  // A file such as .envrc is a script as often as it is a store of secrets.
  if (!isSecretFile(path, places))
    return !/\/(?:node_modules|fixtures|testdata)\//.test(path) && lines.some(({ isCredential }) => isCredential)
      ? lines
      : undefined;
  return isNear || lines.some(({ secret }) => secret !== undefined) ? lines : undefined;
}

/** A carriage return alone ends a setting, but no line for `head` or `grep`, which then print it all. */
function asOneLine(lines: readonly EnvLine[]): EnvLine[] {
  const text = lines.map((line) => line.text).join('\r');
  const masked = lines.map((line) => line.masked).join('\n');
  const secret = lines.flatMap((line) => line.secret ?? []).join('\r');
  return [secret === '' ? { text, masked } : { text, masked, secret, isCredential: true }];
}

/** An agent tries things out in temp with values of its own. A copy of a real secret is still one. */
function withoutDummies({ run, places }: AnalysisScope, lines: readonly EnvLine[]): EnvLine[] {
  const real = new Set(envSecretsIn(run.context.disk, [places.workspace.root]));
  const isReal = (secret = ''): boolean =>
    real.has(secret) || (secret.length >= SHORTEST_REAL_KEY && looksGenerated(secret) && !looksMadeUp(secret));
  return lines.map((line) => (isReal(line.secret) ? line : { text: line.text, masked: line.masked }));
}

/** What stands for the excerpt in a command's text. With no secret in it, it is just unknown text. */
export function textOf(scope: AnalysisScope, excerpt: Excerpt, isIntact = true): string {
  if (excerpt.lines.every(({ secret }) => secret === undefined)) return UNKNOWN;
  const name = numberedToken('secretFile', excerpt.file, scope.run.nextSerial());
  scope.run.spend(excerpt.lines.length / 50);
  scope.run.excerpts.set(name, excerpt);
  return isIntact ? name + INTACT : name;
}

/** The excerpts that filters can still narrow, and the rest of the text. */
export function excerptsIn(scope: AnalysisScope, text: string): { excerpts: Excerpt[]; rest: string } {
  const excerpts: Excerpt[] = [];
  // Known text after an excerpt means that it went through a word, as with `echo $(cat .env)`, and lost its lines.
  const first = text.search(INTACT_EXCERPTS);
  if (first < 0 || replaceTokens(text.slice(first), '') !== '') return { excerpts, rest: text };
  const rest = text.replace(INTACT_EXCERPTS, (whole, name: string) => {
    const excerpt = scope.run.excerpts.get(name);
    if (excerpt) excerpts.push(excerpt);
    return excerpt ? '' : whole;
  });
  return { excerpts, rest };
}

/**
 * What a filter leaves of text whose only secrets are excerpts, or nothing if that cannot be told. A picker that
 * `counts` lines from a fixed place needs the excerpt to be the whole text.
 */
export function narrowed(scope: AnalysisScope, text: string, pick: LinePicker, counts = false): string | undefined {
  const { excerpts, rest } = excerptsIn(scope, text);
  if (excerpts.length === 0 || secretsIn(rest).length > 0) return undefined;
  if (counts && (excerpts.length > 1 || rest !== '')) return undefined;
  let left = rest === '' ? '' : UNKNOWN;
  for (const excerpt of excerpts) {
    const lines = pick(excerpt.lines);
    if (!lines) return undefined;
    left += textOf(scope, { ...excerpt, lines });
  }
  return left;
}

/** A file's content once the action has added to it. What the model typed itself is no secret from it. */
export function withAppended(scope: AnalysisScope, content: string, appended: string): string {
  const added = (): EnvLine[] => readEnvFile(display(appended)).map(({ text, masked }) => ({ text, masked }));
  const pick: LinePicker = (lines) => (secretsIn(appended).length > 0 ? undefined : [...lines, ...added()]);
  return narrowed(scope, content, pick, true) ?? content + appended;
}

import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { visit, type JSONPath } from 'jsonc-parser';
import { entrySetupOf, labelOf } from '../../agents/registry';
import type { Leniency } from '../../agents/shared/hook-setup';
import { blankByteOrderMark, LineError, lineOf, parseJsonObject } from '../../core/policy/jsonc';
import { isRecord, type Fields } from '../../core/record';
import { unlessMissing } from '../../storage/files';
import type { Home } from '../../storage/home';
import { wantedEntry } from '../hook-command';

/** One of Belay's entries in an agent's settings. */
export interface OwnEntry {
  event: string;
  path: JSONPath;
  entry: Fields;
  /** Whether a matcher keeps some calls from it. */
  isNarrowed: boolean;
}

/** A command that is the launcher and no more. A person's script that wraps it is theirs. */
const LAUNCHER_CALL = /^(?:cmd \/d \/c call .*|'.*|"[^"]*|\S*|(?:[^\s"]|"[^"]*")*)[\\/]belay-hook(?:\.cmd)?['"]? \w+$/;

/** Nothing if there is no such file. Other encodings are refused, since writing one back would change its bytes. */
export function readSettings(file: string): string | undefined {
  const bytes = unlessMissing(() => readFileSync(file));
  if (bytes === undefined || (isUtf8(bytes) && !bytes.includes(0))) return bytes?.toString();
  const lines = bytes.toString('latin1').split('\n');
  const line = lines.findIndex((text) => text.includes('\0') || !isUtf8(Buffer.from(text, 'latin1')));
  throw new LineError(line + 1, 'not UTF-8 text, which is what agents read');
}

/** Belay reads more kinds of JSON than the agents do. Throws a `LineError` for the first thing that this one cannot. */
export function requireReadable(text: string, agent: string): void {
  const [label, hooks] = [labelOf(agent), entrySetupOf(agent)];
  const found = (what: Leniency, line: number): void => {
    if (!hooks.tolerates.includes(what)) throw new LineError(line + 1, `${label} cannot read a file with ${what}`);
  };
  if (text.startsWith('\uFEFF')) found('a byte order mark', 0);
  let commaLine = 0;
  visit(blankByteOrderMark(text), {
    onComment: (_offset, _length, line) => found('a comment', line),
    onSeparator: (_character, _offset, _length, line) => void (commaLine = line),
    onError: () => found('a trailing comma', commaLine),
  });
}

/** Throws a `LineError` if the file is broken where Belay would have to write. */
export function ownEntries(text: string, agent: string): OwnEntry[] {
  const { hooks = {} } = parseJsonObject(text);
  if (!isRecord(hooks)) throw new LineError(lineOf(text, ['hooks']), '"hooks" must be an object');
  return Object.entries(hooks).flatMap(([event, items]) => {
    if (!Array.isArray(items)) {
      if (!eventsOf(agent).includes(event)) return [];
      throw new LineError(lineOf(text, ['hooks', event]), `"${event}" must be a list`);
    }
    return items.flatMap((item: unknown, index) => {
      if (!isRecord(item)) return [];
      const path = ['hooks', event, index];
      const isNarrowed = ![undefined, '', '*', '.*'].some((everything) => item.matcher === everything);
      if (!Array.isArray(item.hooks)) return isOwn(item) ? [{ event, path, entry: item, isNarrowed }] : [];
      return item.hooks.flatMap((entry: unknown, inner) =>
        isOwn(entry) ? [{ event, path: [...path, 'hooks', inner], entry, isNarrowed }] : [],
      );
    });
  });
}

/** The events that do not have exactly one entry that does its job. A longer timeout or an added key is fine. */
export function unsoundEvents(entries: readonly OwnEntry[], agent: string, home: Home): string[] {
  return eventsOf(agent).filter((event) => {
    const [found, second] = entries.filter((own) => own.event === event);
    if (!found || second || found.isNarrowed || found.entry.async === true || 'if' in found.entry) return true;
    return Object.entries(wantedEntry(agent, event, home)).some(([key, wanted]) => {
      const actual = found.entry[key];
      if (typeof wanted === 'number') return typeof actual !== 'number' || actual < wanted;
      return !isDeepStrictEqual(actual, wanted);
    });
  });
}

function eventsOf(agent: string): string[] {
  const { events, laterEvents = [] } = entrySetupOf(agent);
  return [...events, ...laterEvents];
}

function isOwn(entry: unknown): entry is Fields {
  if (!isRecord(entry)) return false;
  const withArguments = [entry.command, entry.args ?? []].flat().join(' ');
  return [withArguments, entry.bash, entry.powershell].some((command) => LAUNCHER_CALL.test(String(command)));
}

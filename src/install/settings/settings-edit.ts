import type { JSONPath } from 'jsonc-parser';
import { entrySetupOf } from '../../agents/registry';
import type { Home } from '../../storage/home';
import { wantedEntry } from '../hook-command';
import { ownEntries, unsoundEvents } from './entries';
import { append, interiorAt, nodeAt, remove, withInterior } from './json-text';

/** What a file's text no longer shows once the hooks are in, and an uninstall needs in order to give it back. */
export interface Traces {
  /** Set if there were no settings: the file's blank text, or null for no file. */
  blank?: string | null;
  /** The white space inside each object or list that the person had left empty, by its path. */
  empties: Record<string, string>;
}

/** An entry that is sound stays where it is, because Codex ties its trust to the position. */
export function withHooks(
  original: string | undefined,
  agent: string,
  home: Home,
  earlier: Traces | undefined,
): { text: string; traces: Traces } {
  const entries = ownEntries(original ?? '', agent);
  const traces: Traces = entries.length > 0 && earlier ? structuredClone(earlier) : { empties: {} };
  let text = original ?? '';
  if (!nodeAt(text, [])) {
    traces.blank = original ?? null;
    text = seeded(text, agent);
  }
  const unsound = unsoundEvents(entries, agent, home);
  text = withoutEntries(text, agent, traces, (event) => unsound.includes(event));

  for (const event of unsound) {
    const entry = wantedEntry(agent, event, home);
    const item = entrySetupOf(agent).shape === 'nested' ? { hooks: [entry] } : entry;
    const [path, key, value]: [JSONPath, string | undefined, unknown] = nodeAt(text, ['hooks', event])
      ? [['hooks', event], undefined, item]
      : nodeAt(text, ['hooks'])
        ? [['hooks'], event, [item]]
        : [[], 'hooks', { [event]: [item] }];
    const interior = interiorAt(text, path);
    if (interior.trim() === '') traces.empties[path.join('.')] = interior;
    text = append(text, path, key, value);
  }
  return { text: withLabels(text, agent), traces };
}

function withLabels(original: string, agent: string): string {
  const { labels = {} } = entrySetupOf(agent);
  let text = original;
  for (const { event, path, entry } of ownEntries(original, agent)) {
    for (const [key, value] of Object.entries(labels[event] ?? {})) {
      if (!(key in entry)) text = append(text, path, key, value);
    }
  }
  return text;
}

/** Nothing if install made the file, and it holds nothing else. */
export function withoutHooks(original: string, agent: string, traces: Traces = { empties: {} }): string | undefined {
  const text = withoutEntries(original, agent, traces, () => true);
  const { blank } = traces;
  return blank !== undefined && text === seeded(blank ?? '', agent) ? (blank ?? undefined) : text;
}

function seeded(blank: string, agent: string): string {
  return blank + (blank.trim() === '' || blank.endsWith('\n') ? '' : '\n') + entrySetupOf(agent).seed;
}

function withoutEntries(original: string, agent: string, traces: Traces, goes: (event: string) => boolean): string {
  const leaving = ownEntries(original, agent).filter(({ event }) => goes(event));
  // From the end, so that the paths of the others still hold.
  return leaving.reduceRight((text, { path }) => removeAndTidy(text, path, traces), original);
}

/** Also removes what held nothing else, unless the person had it there before. */
function removeAndTidy(original: string, path: JSONPath, traces: Traces): string {
  const text = remove(original, path);
  const parent = path.slice(0, -1);
  if (interiorAt(text, parent).trim() !== '') return text;
  const before = traces.empties[parent.join('.')];
  if (before !== undefined || parent.length === 0) return withInterior(text, parent, before ?? '');
  const isGroupsList = parent.length === 4;
  return removeAndTidy(text, isGroupsList ? parent.slice(0, -1) : parent, traces);
}

import { isUtf8 } from 'node:buffer';
import { applyPatch, diffLines, structuredPatch } from 'diff';
import type { ReviewedFile } from '../../core/sessions/timeline';
import { contentKeysOf, type Version } from '../log/version';
import { readVersions, whyUnread } from '../objects/contents';
import type { ObjectStore } from '../objects/object-store';
import type { NetChange, Run } from './net-changes';

const MAX_COUNTED_BYTES = 2 ** 20;
const MAX_SHOWN_BYTES = 8 * 2 ** 20;
/** A comparison that takes longer is given up. */
const DIFF_LIMITS = { timeout: 200 };
const MAX_REMEMBERED = 20_000;

type Lines = ReviewedFile['lines'];

/** The two sides of one diff. A side is absent where there was no file. */
export interface Sides {
  before?: Uint8Array;
  after?: Uint8Array;
}

/** A page asks again at every call, and a version's content never changes. */
const counted = new Map<string, Lines>();

/** How many lines each change added and removed. Nothing for one that cannot be counted. */
export async function countLines(objects: ObjectStore, files: readonly NetChange[]): Promise<Lines[]> {
  if (counted.size > MAX_REMEMBERED) counted.clear();
  const keyOf = ({ before, after }: Run): string =>
    JSON.stringify([before, after].map((side) => side && contentKeysOf(side)));
  const runs = files.flatMap((file) => file.runs).filter((run) => !counted.has(keyOf(run)));
  const contents = await readVersions(objects, versionsIn(runs), MAX_COUNTED_BYTES);
  for (const run of runs) {
    const [before, after] = [run.before, run.after].map((side) => (side ? textOf(contents.get(side)) : ''));
    counted.set(keyOf(run), before === undefined || after === undefined ? undefined : linesBetween(before, after));
  }
  return files.map((file) =>
    file.runs
      .map((run) => counted.get(keyOf(run)))
      .reduce((sum, lines) => sum && lines && { added: sum.added + lines.added, removed: sum.removed + lines.removed }),
  );
}

/**
 * For each file, diffs that hold the agent's changes and no others, or why there are none. What someone else changed
 * in between is put on both sides. Where that cannot be done, the file gets a diff for each run.
 */
export async function diffsOf(objects: ObjectStore, files: readonly NetChange[]): Promise<(Sides[] | string)[]> {
  const contents = await readVersions(objects, versionsIn(files.flatMap(({ runs }) => runs)), MAX_SHOWN_BYTES);
  return files.map(({ runs }) => {
    const unread = versionsIn(runs).find((version) => !contents.has(version));
    if (unread) return whyUnread(unread, objects, MAX_SHOWN_BYTES);
    const diffs: Sides[] = [];
    for (const run of runs.toReversed()) {
      const sides = { before: run.before && contents.get(run.before), after: run.after && contents.get(run.after) };
      const [later] = diffs;
      const earlier = later?.before && takenBack(sides, later.before);
      if (later && earlier) later.before = earlier;
      else diffs.unshift(sides);
    }
    return diffs;
  });
}

/** `content` without this change. Nothing if the lines that it touched have changed since. */
function takenBack({ before, after }: Sides, content: Uint8Array): Uint8Array | undefined {
  const [from, to, text] = [after, before, content].map(textOf);
  if (from === undefined || to === undefined || text === undefined) return undefined;
  const patch = structuredPatch('', '', from, to, '', '', { ...DIFF_LIMITS, context: 1 });
  const result = patch && applyPatch(text, patch);
  return typeof result === 'string' ? Buffer.from(result) : undefined;
}

function linesBetween(before: string, after: string): Lines {
  const parts = diffLines(before, after, { ...DIFF_LIMITS, stripTrailingCr: true });
  const total = (side: 'added' | 'removed'): number =>
    (parts ?? []).reduce((sum, part) => sum + (part[side] ? part.count : 0), 0);
  return parts && { added: total('added'), removed: total('removed') };
}

function versionsIn(runs: readonly Run[]): Version[] {
  return runs.flatMap(({ before, after }) => [before, after]).filter((version) => version !== undefined);
}

function textOf(content: Uint8Array | undefined): string | undefined {
  return content && !content.includes(0) && isUtf8(content) ? Buffer.from(content).toString() : undefined;
}

import { isSamePart, type FollowedDatabase, type Part, type PartChange, type Parts } from '../log/databases';
import type { Copy } from '../objects/object-store';
import type { Store } from '../store';
import type { Engine } from './engines/engine';

/** What a database held at one time. */
export interface Reading {
  parts: Parts;
  /** Written to the store, but not yet kept. Absent if the rows were only counted. */
  copy?: Pick<Copy, 'object' | 'bytes' | 'pieces'>;
  /** The database's mark and the time, when it began. */
  mark: string | undefined;
  at: number;
  tookMs: number;
}

export async function readDatabase(
  { objects }: Store,
  engine: Engine,
  { mark, copies }: { mark: string | undefined; copies: boolean },
): Promise<Reading> {
  const [at, began, stream] = [Date.now(), performance.now(), copies ? objects.openStream() : undefined];
  const parts = await (stream ? engine.save(stream.write) : engine.describe());
  const copy = stream?.end();
  for (const part of parts.values()) if (copy) Object.assign(part, { object: copy.object, bytes: copy.bytes });
  return { parts, copy, mark, at, tookMs: performance.now() - began };
}

/** Makes it the latest that is known of the database. Gives its parts as they are now, and how they differ. */
export function takeIn(
  id: string,
  followed: FollowedDatabase,
  earlier: Parts,
  reading: Reading,
): { parts: Parts; changes: PartChange[] } {
  if (!reading.copy || followed.unread)
    for (const part of earlier.values()) part.copiedAt ??= part.object ? followed.copy?.at : undefined;
  const parts = reading.copy ? reading.parts : withCopies(reading.parts, earlier);
  Object.assign(followed, { mark: reading.mark, readAt: reading.at, unread: undefined });
  if (reading.copy) noteCopy(followed, reading);
  else followed.countMs = reading.tookMs;
  const changes = [...new Set([...earlier.keys(), ...parts.keys()])]
    .map((name) => ({ path: id, name, before: earlier.get(name), after: parts.get(name) }))
    .filter(({ before, after }) => !isSamePart(before, after));
  return { parts, changes };
}

export function noteCopy(followed: FollowedDatabase, { copy, at, mark, tookMs }: Reading): void {
  const kept = copy && { object: copy.object, bytes: copy.bytes, at, mark };
  Object.assign(followed, { copy: kept, tookMs, copyFault: undefined, isCopyDue: undefined });
}

/** Whether a count of their rows would find them the same. */
export function countsAlike(a: Part | undefined, b: Part | undefined): boolean {
  return isSamePart(a && { ...a, table: a.table && { ...a.table, content: undefined } }, b);
}

/** What was only counted goes on referring to the last copy that had it. */
function withCopies(counted: Parts, earlier: Parts): Parts {
  const merged = (part: Part, known: Part | undefined): Part => {
    if (!known) return part;
    const { object, bytes, copiedAt } = known;
    if (isSamePart(known, part)) return known;
    const sampled = (name: string): number | undefined =>
      known.table?.columns.find((column) => column.name === name)?.sample ?? undefined;
    const columns = part.table?.columns.map(({ name }) => ({ name, sample: sampled(name) })) ?? [];
    return { ...part, table: part.table && { ...part.table, columns }, object, bytes, copiedAt };
  };
  return new Map(Array.from(counted, ([name, part]) => [name, merged(part, earlier.get(name))]));
}

import * as fs from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { CallContext } from '../../../core/call-context';
import { isOnServer } from '../../../core/databases';
import { Deadline } from '../../databases/engines/deadline';
import { PartlyRestoredError } from '../../databases/engines/engine';
import { serverTargets, type Target } from '../../databases/find/targets';
import { causeOf, openEngine } from '../../databases/open';
import type { Store } from '../../store';
import { labelOf, type DatabaseStep } from '../plan/database-plan';
import type { Left } from '../request';

export interface WrittenDatabases {
  done: DatabaseStep[];
  failed: Left[];
  /** One was changed, though not as it should be. */
  isPartial: boolean;
}

/** Takes a plan's steps on databases, and checks each. What they replace must have been saved. */
export async function writeDatabases(
  store: Store,
  context: CallContext,
  steps: readonly DatabaseStep[],
): Promise<WrittenDatabases> {
  const written: WrittenDatabases = { done: [], failed: [], isPartial: false };
  if (steps.length === 0) return written;
  const { root } = context.places.workspace;
  const servers = await serverTargets(context, store.log.state(root), store.log.databases.of(root), {
    fromCalls: steps.map(({ id }) => id).filter(isOnServer),
  });
  for (const step of steps) {
    const target = servers.find(({ id }) => id === step.id) ?? { id: step.id };
    try {
      await restore(store, target, step);
      written.done.push(step);
    } catch (error) {
      const isPartial = error instanceof PartlyRestoredError;
      const outcome = isPartial ? 'It is restored only in part' : 'It is as it was';
      written.failed.push({ path: step.id, reason: `${causeOf(error, target)}. ${outcome}` });
      written.isPartial ||= isPartial;
    }
  }
  return written;
}

async function restore(store: Store, target: Target, { present, parts }: DatabaseStep): Promise<void> {
  const files = new Map<string, string>();
  const fileOf = async (object: string): Promise<string> => {
    const file = files.get(object) ?? store.objects.newDraft();
    if (files.has(object)) return file;
    files.set(object, file);
    await pipeline(store.objects.blocks(object), fs.createWriteStream(file, { mode: 0o600 }));
    return file;
  };
  const engine = openEngine(store, target, new Deadline(Infinity));
  try {
    const sources = new Map<string, string | undefined>();
    for (const { name, after } of parts) sources.set(name, after?.object && (await fileOf(after.object)));
    await engine.mark();
    await engine.restore({ present: { file: await fileOf(present.object), parts: present.parts }, sources });
  } finally {
    for (const file of files.values()) fs.rmSync(file, { force: true });
  }
  const now = await engine.describe().catch((error: unknown) => {
    throw new PartlyRestoredError(`it could not be checked (${causeOf(error, target)})`);
  });
  // A server may word a definition anew, so it is enough that it is no longer the one that was to go.
  const wrong = parts.filter(({ name, present: replaced, after }) => {
    const definition = now.get(name)?.definition;
    return definition !== after?.definition && (!definition || !after || definition === replaced?.definition);
  });
  if (wrong.length > 0) throw new PartlyRestoredError(`${wrong.map(labelOf).join(', ')} did not go back`);
}

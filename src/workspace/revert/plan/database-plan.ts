import { databaseName, isOnServer } from '../../../core/databases';
import { whyNoCopy } from '../../databases/losses';
import { mainFileOf } from '../../disk/sqlite-file';
import { groupBy } from '../../group-by';
import type { LoggedChange, LoggedPartChange } from '../../log/changes';
import { isSamePart, type FollowedDatabase, type Part, type Parts } from '../../log/databases';
import type { Store } from '../../store';
import type { Left } from '../request';
import type { Selection } from '../select/selection';
import { numbersOf, walkBack } from './walk-back';

export interface PartStep {
  name: string;
  /** What must still be there when the step is taken. */
  present?: Part;
  /** Absent if the part is to go. */
  after?: Part;
  reverts: number[];
}

/** All that goes back in one database, together or not at all. */
export interface DatabaseStep {
  id: string;
  /** The copy of what is there now, and all that it holds. */
  present: { object: string; parts: Parts };
  parts: PartStep[];
  /** The numbers of all the changes that it takes back, those of a SQLite database's files included. */
  reverts: number[];
  changesSchema: boolean;
}

export interface DatabasePlan {
  steps: DatabaseStep[];
  left: Left[];
  notes: string[];
  settled: number[];
  /** The changes of files that are not dealt with here, as tables of a SQLite database. */
  files: LoggedChange[];
  /** A database whose schema has to stay as it is. */
  keptSchema?: string;
}

/** Works out which parts of which databases to put back. `copy` saves those with these ids as they are now. */
export async function planDatabases(
  store: Store,
  selection: Selection,
  copy: (ids: string[]) => Promise<unknown>,
): Promise<DatabasePlan> {
  const { files, databases } = selection.changes;
  const followed = (): Map<string, FollowedDatabase> => store.log.databases.of(selection.subject.workspace);
  const byId = groupBy(databases, ({ path }) => path);
  if (byId.size > 0) await copy([...byId.keys()]);
  const now = followed();
  const ofFiles = groupBy(
    files.filter(({ path }) => now.has(mainFileOf(path))),
    ({ path }) => mainFileOf(path),
  );
  // A SQLite file goes back as a file if it came or went, or its tables were not followed all along.
  const ids = [...new Set([...byId.keys(), ...ofFiles.keys()])].filter((id) => {
    const first = Math.min(byId.get(id)?.[0]?.number ?? Infinity, ofFiles.get(id)?.[0]?.number ?? Infinity);
    return isOnServer(id) || (now.get(id)?.since ?? Infinity) < first;
  });
  const plan: DatabasePlan = {
    ...{ steps: [], left: [], notes: [], settled: [] },
    files: files.filter(({ path }) => !ids.includes(mainFileOf(path))),
  };
  for (const id of ids)
    new DatabasePlanner(store, selection, plan, id).plan(
      byId.get(id) ?? [],
      numbersOf(ofFiles.get(id) ?? []),
      now.get(id),
    );
  for (const [id, { isSlow, unread }] of now) {
    if (!ofFiles.has(id) && !(selection.subject.kind === 'rewind' && selection.isWhole)) continue;
    const name = databaseName(id, selection.subject);
    if (unread?.calls.length)
      plan.notes.push(`The latest changes to ${name} could not be read, so they are not taken back.`);
    else if (isSlow)
      plan.notes.push(
        `${name} is copied only once a turn, so a change that left a table's row count alone may not be taken back.`,
      );
  }
  return plan;
}

class DatabasePlanner {
  constructor(
    private readonly store: Store,
    private readonly selection: Selection,
    private readonly result: DatabasePlan,
    private readonly id: string,
  ) {}

  plan(changes: readonly LoggedPartChange[], ofFiles: number[], followed: FollowedDatabase | undefined): void {
    const { store, selection, result, id } = this;
    const { workspace, kind } = selection.subject;
    const present = store.log.databases.partsOf(workspace, id);
    const [steps, barred, settled]: [PartStep[], PartStep[], number[]] = [[], [], []];
    const mayBeOthers = ({ before, after, number }: LoggedPartChange): boolean =>
      (before ?? after)?.readLate === 'shared' && !selection.lost.has(number);
    const has = changes.some(mayBeOthers) ? 'may have' : 'has';
    for (const [name, chain] of groupBy(changes, (change) => change.name)) {
      const step = { name, present: present.get(name), after: this.#wanted(chain, changes), reverts: numbersOf(chain) };
      if (isSamePart(step.present, step.after) || isSamePart(chain[0]?.before, chain.at(-1)?.after))
        settled.push(...step.reverts);
      else if (
        selection.mayReplace(id) ||
        (!chain.some(mayBeOthers) &&
          walkBack(
            chain.map(({ before, after }) => ({ before, after })),
            step.present,
            isSamePart,
          ) === 0)
      )
        steps.push(step);
      else barred.push(step);
    }
    const leaveAll = (reason: string, canForce?: boolean): void => {
      if ([...steps, ...barred].some(changesDefinition)) result.keptSchema = id;
      result.left.push({
        path: id,
        reason,
        canForce,
        isHarmless: !changes.some(({ number }) => selection.lost.has(number)) && canForce,
      });
    };
    const copy = followed?.copy;
    if ((changes.length > 0 || followed?.unread) && (!copy || followed.fault))
      return leaveAll(
        `what is there now cannot be saved first, because ${followed?.fault?.why ?? 'no settings name it any more'}`,
      );
    const [other] = kind === 'rewind' && steps.length > 0 ? store.log.databases.otherFollowers(workspace, id) : [];
    if (other !== undefined && !selection.mayReplace(id)) return leaveAll(`the workspace ${other} uses it too`, true);
    for (const step of steps) {
      const lack = step.after && whyNoCopy(step.after, store.objects);
      if (lack) return leaveAll(`Belay has no copy of ${labelOf(step)}, because ${lack}`);
    }
    // Half a migration would be worse than none.
    if (barred.some(changesDefinition))
      return leaveAll(`someone else ${has} changed ${barred.map(labelOf).join(', ')} since`, true);
    for (const step of barred) {
      const isHarmless = !step.reverts.some((number) => selection.lost.has(number));
      result.left.push({
        path: id,
        reason: `someone else ${has} written to ${labelOf(step)} since`,
        canForce: true,
        isHarmless,
      });
    }
    const done = barred.length === 0 ? [...settled, ...ofFiles] : settled;
    if (!copy || steps.length === 0) return void result.settled.push(...done);
    result.steps.push({
      ...{ id, present: { object: copy.object, parts: present }, parts: steps },
      reverts: [...steps.flatMap(({ reverts }) => reverts), ...done],
      changesSchema: steps.some(changesDefinition),
    });
  }

  /** The part before its first change. It is taken from the earliest copy if that has it, so that few are read. */
  #wanted([first]: readonly LoggedPartChange[], all: readonly LoggedPartChange[]): Part | undefined {
    const earliest = all.find(({ before }) => before);
    if (!first?.before || !earliest?.before || first.scan === earliest.scan) return first?.before;
    const { object, copiedAt } = earliest.before;
    const [next] = this.store.log.changes.ofPart(this.selection.subject.workspace, first, earliest.scan);
    const isThere = next?.number === first.number && (copiedAt ?? first.before.copiedAt) === undefined;
    return isThere && this.store.objects.isListed(object) ? { ...first.before, object } : first.before;
  }
}

export function labelOf({ name, present, after }: PartStep): string {
  return (after ?? present)?.table?.name ?? name.replace(/^[A-Z ]+(?= )/, (type) => type.toLowerCase());
}

function changesDefinition({ present, after }: PartStep): boolean {
  return present?.definition !== after?.definition;
}

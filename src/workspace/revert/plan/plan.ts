import { withinAny } from '../../../core/analysis/paths';
import { databaseName } from '../../../core/databases';
import type { Workspace } from '../../../core/places';
import { digest } from '../../../storage/home';
import type { Checkout } from '../../disk/locate';
import type { Part } from '../../log/databases';
import { contentKeysOf, type Version } from '../../log/version';
import type { Store } from '../../store';
import { planDatabases, type DatabaseStep } from './database-plan';
import { FilePlanner, pathsToHold, type FileStep } from './file-plan';
import { planGit } from './git-plan';
import { GitPlanning, type GitStep } from './git-planning';
import { PresentFiles } from './present-files';
import { PresentGit } from './present-git';
import type { Left, RevertOptions } from '../request';
import type { Selection } from '../select/selection';

/** What it takes to put a workspace back, with a list of steps for each kind of thing that the journal follows. */
export interface Plan {
  selection: Selection;
  files: FileStep[];
  git: GitStep[];
  databases: DatabaseStep[];
  left: Left[];
  notes: string[];
  /** How many files already are as they should be. */
  unchanged: number;
  /** The numbers of the changes that need no step to be taken back. */
  settled: number[];
  /** The paths that the scans around the writing must look at. */
  held: string[];
  /** The checkouts that its steps may be in. */
  checkouts: Checkout[];
}

/** `hold` scans the workspace, and saves what is at these paths and in these databases. */
export async function makePlan(
  store: Store,
  workspace: Workspace,
  selected: Selection,
  options: RevertOptions,
  hold: (what: { paths?: string[]; copies?: string[] }) => Promise<unknown>,
): Promise<Plan> {
  const databases = await planDatabases(store, selected, (copies) => hold({ copies }));
  const selection = { ...selected, changes: { ...selected.changes, files: databases.files } };
  if (databases.keptSchema !== undefined && selected.subject.kind === 'rewind') {
    const left = [...databases.left, leftWithSchema(databases.keptSchema, selected.subject)];
    const nothing = {
      files: [],
      git: [],
      databases: [],
      notes: [],
      unchanged: 0,
      settled: [],
      held: [],
      checkouts: [],
    };
    return { selection: { ...selection, isWhole: false }, left, ...nothing };
  }
  const present = (): PresentFiles => new PresentFiles(store.log.state(workspace.root), workspace);
  const checkouts = [
    ...Object.values(store.log.state(workspace.root).survey.checkouts).map(({ checkout }) => checkout),
    ...selection.operations.flatMap(({ intent }) => intent.extraCheckouts ?? []),
  ];
  const git = await planGit(new GitPlanning(store, selection, options, new PresentGit(checkouts)));
  const held = pathsToHold(git.files, selection, present());
  if (held.length > 0) await hold({ paths: held });
  const files = new FilePlanner(store, selection, git.files, present()).plan();

  const left = [...files.left, ...git.left, ...databases.left, ...selection.left];
  const [isKept, planned] = [withinAny(options.keep), new Set(git.files)];
  const staying = new Set(
    [...files.left, ...selection.changes.files.filter((change) => !planned.has(change))].map(({ path }) => path),
  );
  const gitSteps = git.steps.filter(({ before, needs = [] }) => {
    const needed = needs.find((path) => staying.has(path) || isKept(path));
    if (needed !== undefined)
      left.push({ path: `the stash "${before ?? ''}"`, reason: `it holds ${needed}, which is left`, isHarmless: true });
    return needed === undefined;
  });
  const restoredAsFiles = selected.changes.databases.flatMap(({ path, number }) =>
    files.steps.some((step) => step.path === path) ? number : [],
  );
  return {
    ...{ selection, left, held, checkouts, unchanged: files.unchanged, files: files.steps, git: gitSteps },
    databases: databases.steps,
    notes: [...git.notes, ...files.notes, ...databases.notes, ...selection.notes],
    settled: [...files.settled, ...git.settled, ...databases.settled, ...restoredAsFiles],
  };
}

/** Code without its schema does not start, so a rewind takes back both or neither. */
export function leftWithSchema(id: string, place: { workspace: string }): Left {
  const name = databaseName(id, place);
  return {
    path: 'the rest',
    reason: `the code would not fit the schema of ${name}. \`--keep ${name}\` rewinds all but that database`,
  };
}

export function hasSteps({ files, git, databases }: Plan): boolean {
  return git.length + databases.length > 0 || files.some(({ after, isOptional }) => after ?? !isOptional);
}

/** Equal for two plans that would replace the same things with the same things. */
export function digestOf({ files, git, databases }: Plan): string {
  const keyOf = (version: Version | undefined): unknown =>
    version && [version.kind, version.mode, version.object ?? contentKeysOf(version)];
  const stateOf = (part: Part | undefined): unknown => part && [part.definition, part.table?.content];
  return digest(
    JSON.stringify([
      files.map(({ path, present, after }) => [path, keyOf(present.version), keyOf(after)]),
      git.map(({ root, name, before, after }) => [root, name, before, after]),
      databases.map(({ id, parts }) => [
        id,
        parts.map(({ name, present, after }) => [name, stateOf(present), stateOf(after)]),
      ]),
    ]),
  );
}

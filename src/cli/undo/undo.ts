import type { Command } from 'commander';
import { shortPath } from '../../core/loss-summary';
import type { Governor } from '../../governor/governor';
import type { WorkspaceService } from '../../workspace/service';
import type { Snapshot, SnapshotSummary } from '../../workspace/store/snapshot';
import type { UndoChoice } from '../../workspace/undo/default-undo';
import { ageOf, factsOf, titleOf } from '../../workspace/undo/undo-text';
import { report, withGovernor, type JsonOption } from '../common';
import { entryPath, revertedLines } from './common';

interface UndoOptions extends JsonOption {
  path?: string;
  list?: boolean;
  dryRun?: boolean;
  dismiss?: boolean;
  cwd?: string;
}

export function addUndo(program: Command): void {
  program
    .command('undo')
    .summary('Get back the latest work that an agent destroyed.')
    .description('Get back the latest work that an agent destroyed here. Run it again for the loss before that.')
    .argument('[id]', 'A snapshot as --list shows them, or a call.')
    .option('--path <path>', 'Restore only this file or folder.')
    .option('--dry-run', 'Show what would change, and change nothing.')
    .option('--list', "Show this workspace's snapshots, or what one holds, and restore nothing.")
    .option('--dismiss', 'Restore nothing, and stop showing the loss.')
    .option('--cwd <dir>', 'A folder of the workspace, which need not exist any more.')
    .option('--json', 'Write the result as JSON. With --list, one snapshot a line.')
    .action((id: string | undefined, options: UndoOptions) =>
      withGovernor(async (governor) => {
        const workspaces = await governor.workspaces();
        if (options.list && id === undefined) list(workspaces, options);
        else if (options.list && id !== undefined) show(workspaces.getSnapshot(id), options);
        else if (options.dismiss) dismiss(workspaces, id, options);
        else await undo(governor, choose(workspaces, id, options), options);
      }),
    );
}

async function undo(governor: Governor, { snapshot, why, paths }: UndoChoice, options: UndoOptions): Promise<void> {
  const { dryRun = false } = options;
  const result = await governor.undo(snapshot.id, { paths, dryRun });
  const { description, complete } = snapshot;
  report(options, { ...result, description, why, complete, dryRun }, () =>
    [
      `${dryRun ? 'This would undo' : 'Undoing'} ${why}:`,
      `  ${lineOf(snapshot)}`,
      ...revertedLines(result, snapshot, options),
    ].join('\n'),
  );
  if (result.failed.length > 0) process.exitCode = 1;
}

function choose(workspaces: WorkspaceService, id: string | undefined, options: UndoOptions): UndoChoice {
  const path = entryPath(options);
  if (id !== undefined) {
    return { snapshot: workspaces.getSnapshot(id), why: 'the snapshot you named', paths: path ? [path] : undefined };
  }
  const workspace = workspaces.workspaceAt(options.cwd ?? '.');
  const choice = workspaces.chooseUndo(workspace, path);
  if (choice) return choice;
  const problem = path
    ? `No snapshot holds another version of ${path}.`
    : `There is nothing to undo in ${workspace}. For a file that was only changed, try \`belay undo --path FILE\` or \`belay rewind\`.`;
  throw new Error(`${problem} \`belay undo --list\` shows what is saved.`);
}

function dismiss(workspaces: WorkspaceService, named: string | undefined, options: UndoOptions): void {
  const id = named ?? workspaces.losses?.open(workspaces.workspaceAt(options.cwd ?? '.'))[0]?.id;
  if (id === undefined || !workspaces.losses?.dismiss(id))
    throw new Error(`There is no loss ${id ?? 'here'} to dismiss. \`belay status\` lists them.`);
  report(
    options,
    { id, dismissed: true },
    () => `The loss ${id} is dismissed. \`belay undo ${id}\` still restores it, for as long as it is kept.`,
  );
}

function list(workspaces: WorkspaceService, options: UndoOptions): void {
  const workspace = workspaces.workspaceAt(options.cwd ?? '.');
  const snapshots = workspaces.listSnapshots(workspace);
  for (const snapshot of snapshots) report(options, snapshot, () => lineOf(snapshot));
  if (snapshots.length === 0 && !options.json) report(options, undefined, () => `No snapshots of ${workspace} yet.`);
}

function show(snapshot: Snapshot, options: UndoOptions): void {
  const refs = snapshot.refs.map(({ kind, name, commit }) => `  ${kind} ${name} at ${commit.slice(0, 8)}`);
  const files = snapshot.files.filter(({ kind }) => kind !== 'folder');
  report(options, snapshot, () =>
    [
      lineOf(snapshot),
      ...refs,
      ...files.map(({ path }) => `  ${shortPath(path, snapshot)}`),
      ...snapshot.unsaved.map((path) => `  ${shortPath(path, snapshot)} (not saved)`),
    ].join('\n'),
  );
}

function lineOf(snapshot: SnapshotSummary): string {
  return `${snapshot.id}  ${ageOf(snapshot, Date.now()).padEnd(14)}  ${titleOf(snapshot)}  [${factsOf(snapshot)}]`;
}

import { basename, dirname, resolve } from 'node:path';
import type { Command } from 'commander';
import { childOf } from '../../core/analysis/paths';
import { plural } from '../../core/text';
import { canonicalFolder } from '../../governor/call-context';
import type { UndoChoice } from '../../workspace/undo/default-undo';
import type { Restoration } from '../../workspace/undo/restore';
import type { WorkspaceService } from '../../workspace/service';
import type { Snapshot, SnapshotSummary } from '../../workspace/store/snapshot';
import { ageOf, factsOf, describeRestoration, shortPath, titleOf } from '../../workspace/undo/undo-text';
import { report, withGovernor, type JsonOption } from '../common';

interface UndoOptions extends JsonOption {
  path?: string;
  list?: boolean;
  cwd?: string;
}

const MAX_PATHS_SHOWN = 20;

export function addUndo(program: Command): void {
  program
    .command('undo')
    .description("restore a snapshot: by default, this workspace's latest loss of your work")
    .argument('[id]', 'a snapshot, as --list shows them')
    .option('--path <path>', 'restore only this file or folder')
    .option('--list', "show this workspace's snapshots, or what one holds, and restore nothing")
    .option('--cwd <dir>', 'a folder of the workspace, which need not exist any more')
    .option('--json', 'write the result as JSON; with --list, one snapshot a line')
    .action((id: string | undefined, options: UndoOptions) =>
      withGovernor(async (governor) => {
        const workspaces = await governor.workspaces();
        if (!options.list) await undo(workspaces, id, options);
        else if (id === undefined) list(workspaces, options);
        else show(workspaces.getSnapshot(id), options);
      }),
    );
}

async function undo(workspaces: WorkspaceService, id: string | undefined, options: UndoOptions): Promise<void> {
  const { snapshot, why, paths } = await choose(workspaces, id, options);
  const result = await workspaces.restore(snapshot.id, paths);
  const { description, complete } = snapshot;
  report(options, { ...result, description, why, complete }, () =>
    [`Undoing ${why}:`, `  ${lineOf(snapshot)}`, ...describe(result, snapshot)].join('\n'),
  );
  if (result.failed.length > 0) process.exitCode = 1;
}

async function choose(workspaces: WorkspaceService, id: string | undefined, options: UndoOptions): Promise<UndoChoice> {
  const { cwd = '.' } = options;
  const path = options.path === undefined ? undefined : entryPath(resolve(cwd, options.path));
  if (id !== undefined) {
    return { snapshot: workspaces.getSnapshot(id), why: 'the snapshot you named', paths: path ? [path] : undefined };
  }
  const workspace = workspaces.workspaceAt(cwd);
  const choice = await workspaces.chooseUndo(workspace, path);
  if (choice) return choice;
  const problem = path
    ? `No snapshot holds another version of ${path}.`
    : `There is nothing to undo in ${workspace}. For a file that was changed and not deleted, try \`belay undo --path FILE\`.`;
  throw new Error(`${problem} \`belay undo --list\` shows what is saved.`);
}

/** The last part may be a link, and then it is the link that was saved. */
function entryPath(path: string): string {
  return childOf(canonicalFolder(dirname(path)), basename(path));
}

function describe(result: Restoration, snapshot: Snapshot): string[] {
  const { restored, replaced } = result;
  const shown = restored.slice(0, MAX_PATHS_SHOWN).map((path) => `  ${shortPath(path, snapshot)}`);
  if (restored.length > shown.length) shown.push(`  and ${plural(restored.length - shown.length, 'other')}`);
  const [first = '', ...others] = describeRestoration(result, snapshot);
  const wayBack = replaced ? [`What this replaced is saved too: \`belay undo ${replaced}\` brings it back.`] : [];
  return [first, ...shown, ...others, ...wayBack];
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
    [lineOf(snapshot), ...refs, ...files.map(({ path }) => `  ${shortPath(path, snapshot)}`)].join('\n'),
  );
}

function lineOf(snapshot: SnapshotSummary): string {
  return `${snapshot.id}  ${ageOf(snapshot, Date.now()).padEnd(14)}  ${titleOf(snapshot)}  [${factsOf(snapshot)}]`;
}

import type { Command } from 'commander';
import { shortPath } from '../../core/loss-summary';
import { onOneLine } from '../../core/text';
import { canonicalFolder } from '../../governor/call-context';
import type { Governor } from '../../governor/governor';
import { receiptOf } from '../../storage/undo-receipts';
import { revertedLines } from '../../workspace/revert/revert-text';
import { report, withGovernor, type JsonOption } from '../common';
import { entryPath, isStoreWritable, repeated, requireWritableStore, rootFor } from './common';

interface UndoOptions extends JsonOption {
  path?: string[];
  force?: boolean;
  list?: boolean;
  dryRun?: boolean;
  dismiss?: boolean;
  cwd?: string;
}

const loadSnapshots = (): Promise<typeof import('../../workspace/history/snapshots')> =>
  import('../../workspace/history/snapshots');

export function addUndo(program: Command): void {
  program
    .command('undo')
    .summary('Get back the latest work that an agent destroyed.')
    .description('Get back the latest work that an agent destroyed here. Run it again for the loss before that.')
    .argument(
      '[id]',
      'A snapshot as --list shows them, a call, or with --path a version as `belay history` shows them.',
    )
    .option('--path <path>', 'Restore only this file, folder or database.', repeated)
    .option('--force', 'Also replace newer work, which is saved first.')
    .option('--dry-run', 'Show what would change, and change nothing.')
    .option('--list', "Show this workspace's snapshots, or what one holds, and restore nothing.")
    .option('--dismiss', 'Restore nothing, and stop showing the loss.')
    .option('--cwd <dir>', 'A folder of the workspace, which need not exist any more.')
    .option('--json', 'Write the result as JSON. With --list, one snapshot a line.')
    .action((id: string | undefined, options: UndoOptions) =>
      withGovernor((governor) => {
        if (options.list) return id === undefined ? list(governor, options) : show(governor, id, options);
        return options.dismiss ? dismiss(governor, id, options) : undo(governor, id, options);
      }),
    );
}

async function undo(governor: Governor, id: string | undefined, options: UndoOptions): Promise<void> {
  const { cwd, force, dryRun = false } = options;
  const isAsInNotice = id !== undefined && Object.keys(options).length === 0;
  const receipt = isAsInNotice && !isStoreWritable(governor.home) && receiptOf(governor.home.folder, id);
  if (receipt) {
    report({}, undefined, () => `Belay's hook carried this out, outside the sandbox.\n${receipt.text}`);
    process.exitCode = Number(receipt.hasFailed);
    return;
  }
  requireWritableStore(governor.home);
  const [workspaces, { describeSnapshot, findOperation, getSnapshot }] = [
    await governor.stores.workspaces(),
    await loadSnapshots(),
  ];
  const store = workspaces.existing();
  const paths = options.path?.map((path) => entryPath(workspaces, path, cwd));
  const operation = id === undefined ? undefined : paths ? store?.log.operations.find(id) : findOperation(store, id);
  const root = operation?.workspace ?? rootFor(workspaces, paths?.[0], cwd);
  if (!store?.log.upkeep.has(root) && !operation)
    throw new Error(`There is nothing to undo in ${root}: no agent has worked there.`);

  const result = await governor.revert(root, { kind: 'undo', id, paths, force, dryRun });
  if (result.kind !== 'undo') return;
  report(options, { ...result, dryRun }, () => {
    const snapshot = store?.log.operations.find(result.id) && { ...getSnapshot(store, result.id), restored: null };
    const heading = snapshot
      ? [`${dryRun ? 'This would undo' : 'Undoing'} ${result.why}:`, `  ${describeSnapshot(snapshot, Date.now())}`]
      : [`Going back to version ${result.id}.`];
    return [...heading, ...revertedLines(result, canonicalFolder('.'), options)].join('\n');
  });
  if (result.failed.length > 0) process.exitCode = 1;
}

async function dismiss(governor: Governor, named: string | undefined, options: UndoOptions): Promise<void> {
  const { dismissLoss, openLosses } = await import('../../workspace/history/loss-states');
  const workspaces = await governor.stores.workspaces();
  const store = workspaces.existing();
  const id = named ?? (store && openLosses(store, workspaces.rootAt(options.cwd ?? '.'))[0]?.id);
  if (id === undefined || !store || !dismissLoss(store, id))
    throw new Error(`There is no loss ${id ?? 'here'} to dismiss. \`belay status\` lists them.`);
  report(
    options,
    { id, dismissed: true },
    () => `The loss ${id} is dismissed. \`belay undo ${id}\` still restores it, for as long as it is kept.`,
  );
}

async function list(governor: Governor, options: UndoOptions): Promise<void> {
  const [workspaces, { describeSnapshot, listSnapshots }] = [await governor.stores.workspaces(), await loadSnapshots()];
  const root = workspaces.rootAt(options.cwd ?? '.');
  const snapshots = listSnapshots(workspaces.existing(), root);
  for (const snapshot of snapshots) report(options, snapshot, () => describeSnapshot(snapshot, Date.now()));
  if (snapshots.length === 0 && !options.json) report(options, undefined, () => `No snapshots of ${root} yet.`);
}

async function show(governor: Governor, id: string, options: UndoOptions): Promise<void> {
  const { describeSnapshot, getSnapshot } = await loadSnapshots();
  const snapshot = getSnapshot((await governor.stores.workspaces()).existing(), id);
  const refs = snapshot.refs.map(({ kind, name, commit }) => `  ${kind} ${onOneLine(name)} at ${commit.slice(0, 8)}`);
  const files = snapshot.files.filter(({ kind }) => kind !== 'folder');
  report(options, snapshot, () =>
    [
      describeSnapshot(snapshot, Date.now()),
      ...refs,
      ...files.map(({ path }) => `  ${shortPath(path, snapshot)}`),
      ...snapshot.unsaved.map((path) => `  ${shortPath(path, snapshot)} (not saved)`),
    ].join('\n'),
  );
}

import * as vscode from 'vscode';
import { canonicalFolder } from '../../governor/call-context';
import type { EditorEvidence } from '../../governor/editor-evidence';
import { debug, logged } from '../../storage/debug-log';
import { statOf } from '../../storage/disk/disk-view';
import { signatureOf, STAMP_LAG_MS } from '../../workspace/disk/stamps';

// The git extension's API tells only of a commit and a switch, once they are over. Its model tells of every operation.

interface Group {
  resourceStates: readonly { resourceUri: vscode.Uri }[];
}

interface Repository {
  root: string;
  onRunOperation?: vscode.Event<string>;
  onDidRunOperation?: vscode.Event<{ operation: { kind: string } }>;
  indexGroup?: Group;
  mergeGroup?: Group;
  workingTreeGroup?: Group;
  untrackedGroup?: Group;
}

interface GitExtension {
  onDidChangeEnablement: vscode.Event<boolean>;
  model?: { repositories: readonly Repository[]; onDidOpenRepository: vscode.Event<Repository> };
}

/** The git command behind each operation that changes only git's own state. */
const OF_GIT: Partial<Record<string, string>> = {
  Add: 'add',
  Stage: 'add',
  RevertFiles: 'restore',
  Commit: 'commit',
  Branch: 'checkout',
  DeleteBranch: 'branch',
  RenameBranch: 'branch',
  SetBranchUpstream: 'branch',
  Tag: 'tag',
  DeleteTag: 'tag',
  Remote: 'remote',
  Push: 'push',
};

/** The same for those that write files too. */
const OF_FILES: Partial<Record<string, string>> = {
  Clean: 'clean',
  Restore: 'restore',
  Remove: 'rm',
  Move: 'mv',
  Apply: 'apply',
  Reset: 'reset',
  Stash: 'stash',
  Checkout: 'checkout',
  CheckoutTracking: 'checkout',
  CherryPick: 'cherry-pick',
  Merge: 'merge',
  MergeAbort: 'merge',
  Rebase: 'rebase',
  RebaseAbort: 'rebase',
  RebaseContinue: 'rebase',
  Pull: 'pull',
  Sync: 'pull',
};

/** What the person does in Source Control. */
export function watchSourceControl(evidence: EditorEvidence): vscode.Disposable[] {
  const held: vscode.Disposable[] = [];
  const watch = (repository: Repository): void => void held.push(...watchRepository(evidence, repository));
  const attach = ({ model }: GitExtension): void => {
    model?.repositories.forEach(watch);
    if (model) held.push(model.onDidOpenRepository(watch));
  };
  let isAttached = false;
  // In Restricted Mode there is no git extension until the folder is trusted.
  const find = async (): Promise<void> => {
    const extension = vscode.extensions.getExtension<GitExtension>('vscode.git');
    if (!extension || isAttached) return;
    isAttached = true;
    const git = await extension.activate();
    attach(git);
    held.push(git.onDidChangeEnablement(() => attach(git)));
  };
  const look = (): void => void find().catch(logged('Source Control cannot be watched'));
  look();
  return [
    vscode.extensions.onDidChange(look),
    new vscode.Disposable(() => void vscode.Disposable.from(...held).dispose()),
  ];
}

function watchRepository(evidence: EditorEvidence, repository: Repository): vscode.Disposable[] {
  const { root, onRunOperation, onDidRunOperation } = repository;
  if (!onRunOperation || !onDidRunOperation) {
    debug(`This editor does not tell of Source Control's operations in ${root}`);
    return [];
  }
  const underWay: { kind: string; finish: () => Promise<unknown> }[] = [];
  return [
    onRunOperation((kind) => {
      const verb = OF_GIT[kind] ?? OF_FILES[kind];
      if (verb === undefined) return;
      const written = OF_FILES[kind] ? writtenFromNow(repository) : () => [];
      const end = evidence.begin({ folder: canonicalFolder(root), gitVerbs: [verb] });
      const reported = OF_FILES[kind] ? evidence.expectReport() : undefined;
      const finish = (): Promise<unknown> => {
        const reports = [evidence.changed(written()), end()];
        reported?.();
        return Promise.all(reports);
      };
      underWay.push({ kind, finish });
    }),
    onDidRunOperation(({ operation }) => {
      const at = underWay.findIndex(({ kind }) => kind === operation.kind);
      if (at >= 0)
        underWay.splice(at, 1)[0]?.finish().catch(logged('An operation of Source Control could not be noted'));
    }),
  ];
}

/** No event names an operation's files. They are those of Source Control's lists that changed while it ran. */
function writtenFromNow(repository: Repository): () => string[] {
  const listed = (): string[] =>
    [repository.indexGroup, repository.mergeGroup, repository.workingTreeGroup, repository.untrackedGroup].flatMap(
      (group) => group?.resourceStates.map(({ resourceUri }) => resourceUri.fsPath) ?? [],
    );
  const signatureAt = (path: string): string | undefined => {
    const stats = statOf(path);
    return stats && signatureOf(stats);
  };
  const started = Date.now();
  const before = new Map(listed().map((path) => [path, signatureAt(path)]));
  return () =>
    [...new Set([...before.keys(), ...listed()])].filter((path) =>
      before.has(path)
        ? before.get(path) !== signatureAt(path)
        : (statOf(path)?.ctimeMs ?? 0) >= started - STAMP_LAG_MS,
    );
}

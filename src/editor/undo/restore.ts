import { basename } from 'node:path';
import * as vscode from 'vscode';
import { shortPath } from '../../core/loss-summary';
import { onOneLine, plural } from '../../core/text';
import type { RevertOptions } from '../../workspace/revert/request';
import type { Context } from '../context';
import { literalLabel } from '../literal';
import { compareWithSaved, mayReplaceUnsaved, showReverted } from './saved-files';

/** A snapshot, a call, or a version of one file. */
export interface Source {
  id: string;
  workspace: string;
}

const BESIDE = { label: 'Restore Beside', description: 'writes a copy next to it, and replaces nothing' } as const;

/** Brings these files back. Newer work is replaced only on the person's word. Gives the files that came back beside it. */
export async function restoreFiles(context: Context, source: Source, paths: readonly string[]): Promise<string[]> {
  const plan = await context.governor.revert(source.workspace, { kind: 'undo', id: source.id, paths, dryRun: true });
  const newer = plan.failed.flatMap(({ path, canForce, version }) => (canForce && version ? [path] : []));
  const choice = newer.length > 0 ? await askAboutNewer(context, source, newer) : 'Leave It';
  if (choice === undefined) return [];
  const others = choice === 'Replace' ? paths : paths.filter((path) => !newer.includes(path));
  if (others.length > 0) await restore(context, source, { paths: others, replace: choice === 'Replace' ? newer : [] });
  if (choice !== BESIDE.label) return [];
  return (await restore(context, source, { paths: newer, beside: true })) ? newer : [];
}

/** After a comparison. It is no notification, since the editor hides those that it has shown once. */
export async function offerAfterComparing(path: string): Promise<'Restore' | typeof BESIDE.label | undefined> {
  const items = [{ label: 'Restore', description: 'what is there now is saved first' }, BESIDE] as const;
  const title = `Belay: Restore the saved ${onOneLine(basename(path))}?`;
  return (await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true }))?.label;
}

/** Shows a snapshot's file beside the one on disk, and then offers to restore it. */
export async function compareAndOffer(context: Context, source: Source, path: string): Promise<void> {
  await compareWithSaved(context, source, path);
  const choice = await offerAfterComparing(path);
  if (choice === 'Restore') await restoreFiles(context, source, [path]);
  else if (choice) await restore(context, source, { paths: [path], beside: true });
}

/** Says whether all of it came back. */
export async function restore(
  context: Context,
  { id, workspace }: Source,
  options: RevertOptions & { beside?: boolean },
): Promise<boolean> {
  const request = { kind: 'undo', id, ...options } as const;
  const plan = await context.governor.revert(workspace, { ...request, dryRun: true });
  if (!(await mayReplaceUnsaved(plan))) return false;
  const result = await context.governor.revert(workspace, { ...request, digest: plan.digest });
  showReverted(context, result, { namesFiles: options.beside });
  return result.failed.length === 0;
}

async function askAboutNewer(
  context: Context,
  source: Source,
  paths: readonly string[],
): Promise<'Replace' | typeof BESIDE.label | 'Leave It' | undefined> {
  const [first = ''] = paths;
  const subject = paths.length === 1 ? `${shortPath(first, source)} has` : `${plural(paths.length, 'file')} have`;
  const items = [
    ...paths.map((path) => ({ label: 'Compare' as const, description: literalLabel(shortPath(path, source)), path })),
    { label: 'Replace', description: 'the newer work is saved first' },
    BESIDE,
    { label: 'Leave It', description: 'keeps the newer work, and restores any other files' },
  ] as const;
  for (;;) {
    const options = { title: `Belay: ${subject} changed since`, ignoreFocusOut: true };
    const picked = await vscode.window.showQuickPick(items, {
      ...options,
      placeHolder: 'There is newer work in the way',
    });
    if (picked?.label !== 'Compare') return picked?.label;
    await compareWithSaved(context, source, picked.path);
  }
}

import * as vscode from 'vscode';
import { shortPath } from '../../core/loss-summary';
import { onOneLine, plural, truncate } from '../../core/text';
import { PLAN_IS_STALE, type Reverted, type RevertOptions, type RevertRequest } from '../../workspace/revert/request';
import { describeReverted } from '../../workspace/revert/revert-text';
import type { Context } from '../context';
import { literalLabel, literalMessage } from '../literal';
import { doesJust, rowsOf, sectionsOf, type Row } from './preview-rows';
import { mayReplaceUnsaved, showReverted } from './saved-files';

const MAX_SUBJECT = 50;
const HINT = 'Untick what should stay, and press Enter';
const MOVED_ON = 'New plan: the workspace has changed';
const DEPENDS = 'New plan: your choice affects other steps';

/** Shows what an undo, a rewind or a revert would do, lets the person narrow it, and does just what was shown. */
export async function revertWithPreview(context: Context, workspace: string, asked: RevertRequest): Promise<void> {
  const run = (request: RevertRequest, more: RevertOptions): Promise<Reverted> =>
    context.governor.revert(workspace, { ...request, ...more });
  let [request, hint] = [asked, HINT];
  for (let shown = await run(request, { dryRun: true }); ;) {
    if (isIdle(shown)) {
      const reasons = describeReverted(shown, { dryRun: true }).map(({ sentence }) => sentence);
      void vscode.window.showWarningMessage(literalMessage(`Nothing can be taken back. ${reasons.join(' ')}`));
      return;
    }
    const ticked = await pickSteps(shown, titleOf(shown, request), hint);
    if (!ticked || (ticked.length === 0 && rowsOf(shown).some(({ role }) => role !== 'note'))) return;
    const narrowed = narrow(request, rowsOf(shown), ticked);
    const plan = narrowed === request ? shown : await run(narrowed, { dryRun: true });
    const hasMovedOn = async (): Promise<boolean> => (await run(request, { dryRun: true })).digest !== shown.digest;
    if (plan !== shown && (await hasMovedOn())) hint = MOVED_ON;
    else if (!doesJust(plan, ticked)) hint = DEPENDS;
    else if (!(await mayReplaceUnsaved(plan))) return;
    else {
      // The writer refuses a plan that is no longer the one that was shown.
      const result = await run(narrowed, { digest: plan.digest }).catch((error: unknown) => {
        if (!(error instanceof Error && error.message.includes(PLAN_IS_STALE))) throw error;
      });
      if (result) {
        showReverted(context, result);
        return;
      }
      hint = MOVED_ON;
    }
    request = narrowed;
    shown = await run(request, { dryRun: true });
  }
}

function isIdle(plan: Reverted): boolean {
  return plan.notes.length === 0 && rowsOf(plan).every(({ role }) => role === 'note');
}

function titleOf(plan: Reverted, { paths }: RevertRequest): string {
  const subject = `“${truncate(onOneLine(plan.kind === 'rewind' ? plan.title : plan.description), MAX_SUBJECT)}”`;
  if (plan.kind === 'undo') return `Belay: Undo ${subject}`;
  const [path] = paths ?? [];
  return `Belay: ${path === undefined ? `Rewind ${plural(plan.calls, 'call')}` : `Revert ${shortPath(path, plan)}`} to before ${subject}`;
}

/** The same request if the person has changed no tick. */
function narrow(request: RevertRequest, rows: readonly Row[], ticked: readonly Row[]): RevertRequest {
  const chosen = new Set(ticked.map(({ name }) => name));
  const keep = rows.flatMap(({ role, name }) => (role === 'step' && !chosen.has(name) ? [name] : []));
  const replace = ticked.flatMap(({ role, name }) => (role === 'replace' ? [name] : []));
  if (keep.length + replace.length === 0) return request;
  return { ...request, keep: [...(request.keep ?? []), ...keep], replace: [...(request.replace ?? []), ...replace] };
}

/** Nothing if the person cancels. */
function pickSteps(plan: Reverted, title: string, placeholder: string): Promise<Row[] | undefined> {
  const box = vscode.window.createQuickPick<vscode.QuickPickItem & { row?: Row }>();
  Object.assign(box, { title, placeholder, canSelectMany: true, ignoreFocusOut: true });
  box.items = sectionsOf(plan).flatMap(({ heading, rows }) => [
    { label: heading, kind: vscode.QuickPickItemKind.Separator },
    ...rows.map((row) => ({
      label: `$(${row.icon}) ${literalLabel(row.label)}`,
      description: row.description,
      detail: row.detail && literalLabel(row.detail),
      row,
    })),
  ]);
  box.selectedItems = box.items.filter(({ row }) => row?.role === 'step');
  // The editor gives every row a tick box, also one that only tells.
  box.onDidChangeSelection((items) => {
    if (items.some(({ row }) => row?.role === 'note'))
      box.selectedItems = items.filter(({ row }) => row?.role !== 'note');
  });
  return new Promise((resolve) => {
    box.onDidAccept(() => {
      resolve(box.selectedItems.flatMap(({ row }) => (row && row.role !== 'note' ? [row] : [])));
      box.hide();
    });
    box.onDidHide(() => {
      resolve(undefined);
      box.dispose();
    });
    box.show();
  });
}

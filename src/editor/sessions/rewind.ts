import * as vscode from 'vscode';
import { plural } from '../../core/text';
import { rewindStartOf } from '../../governor/sessions/rewind-start';
import { titleOf } from '../../workspace/history/snapshots';
import type { Reverted, RewindStart } from '../../workspace/revert/request';
import { describeReverted } from '../../workspace/revert/revert-text';
import type { Context } from '../context';
import { literalMessage } from '../literal';
import { mayReplaceUnsaved, showReverted } from '../undo/saved-files';

const MAX_PATHS_SHOWN = 8;

/** Shows what a rewind would change and what it cannot, and does just that if the person agrees. */
export async function rewindWithPreview(
  context: Context,
  workspace: string,
  { from, paths }: { from: RewindStart; paths?: string[] },
): Promise<void> {
  const { governor } = context;
  const request = { kind: 'rewind', from: rewindStartOf(governor, from), paths } as const;
  const preview = await governor.revert(workspace, { ...request, dryRun: true });
  if (preview.kind !== 'rewind') return;
  const point = `before “${titleOf({ description: preview.title })}”`;
  const { restored, removed, notes } = preview;
  if (restored.length + removed.length + notes.length === 0) {
    const reasons = linesOf(preview).join(' ');
    void vscode.window.showWarningMessage(literalMessage(`Nothing can be taken back to ${point}. ${reasons}`));
    return;
  }
  const verb = paths ? 'Revert' : 'Rewind';
  const reach = paths
    ? `This takes back all that ${preview.agent}'s session did to the file from there on.`
    : `This takes back ${plural(preview.calls, 'call')} by ${preview.agent}, and leaves your own edits alone.`;
  const detail = [reach, '', ...linesOf(preview), '', 'Whatever this replaces is saved first.']
    .map(literalMessage)
    .join('\n');
  if (!(await vscode.window.showWarningMessage(literalMessage(`${verb} to ${point}?`), { modal: true, detail }, verb)))
    return;
  if (!(await mayReplaceUnsaved(preview))) return;
  showReverted(context, await governor.revert(workspace, { ...request, digest: preview.digest }));
}

function linesOf(preview: Reverted): string[] {
  return describeReverted(preview, { dryRun: true }).map(({ sentence, paths }) => {
    if (!paths) return sentence;
    const more = paths.length > MAX_PATHS_SHOWN ? [`and ${plural(paths.length - MAX_PATHS_SHOWN, 'other')}`] : [];
    return `${sentence.slice(0, -1)}: ${[...paths.slice(0, MAX_PATHS_SHOWN), ...more].join(', ')}.`;
  });
}

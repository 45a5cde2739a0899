import * as vscode from 'vscode';
import { plural } from '../../core/text';
import type { RewindRequest, Rewound } from '../../workspace/undo/rewind';
import { describeReverted, titleOf } from '../../workspace/undo/undo-text';
import type { Context } from '../context';
import { literalMessage } from '../literal';
import { mayReplaceUnsaved, showReverted } from '../undo/saved-files';

const MAX_PATHS_SHOWN = 8;

/** Shows what a rewind would change and what it cannot, and does it if the person agrees. */
export async function rewindWithPreview(context: Context, workspace: string, request: RewindRequest): Promise<void> {
  const { governor } = context;
  const preview = await governor.rewind(workspace, { ...request, dryRun: true });
  const point = `before “${titleOf({ description: preview.title })}”`;
  const { restored, removed, notes } = preview;
  if (restored.length + removed.length + notes.length === 0) {
    const reasons = linesOf(preview).join(' ');
    void vscode.window.showWarningMessage(literalMessage(`Nothing can be taken back to ${point}. ${reasons}`));
    return;
  }
  const verb = request.paths ? 'Revert' : 'Rewind';
  const reach = request.paths
    ? `This takes back all that ${preview.agent}'s session did to the file from there on.`
    : `This takes back ${plural(preview.calls, 'call')} by ${preview.agent}, and leaves your own edits alone.`;
  const detail = [reach, '', ...linesOf(preview), '', 'Whatever this replaces is saved first.']
    .map(literalMessage)
    .join('\n');
  if (!(await vscode.window.showWarningMessage(literalMessage(`${verb} to ${point}?`), { modal: true, detail }, verb)))
    return;
  if (!(await mayReplaceUnsaved(preview, preview))) return;
  showReverted(context, await governor.rewind(workspace, { ...request, from: preview.from }), preview);
}

function linesOf(preview: Rewound): string[] {
  return describeReverted(preview, preview, { dryRun: true }).map(({ sentence, paths }) => {
    if (!paths) return sentence;
    const more = paths.length > MAX_PATHS_SHOWN ? [`and ${plural(paths.length - MAX_PATHS_SHOWN, 'other')}`] : [];
    return `${sentence.slice(0, -1)}: ${[...paths.slice(0, MAX_PATHS_SHOWN), ...more].join(', ')}.`;
  });
}

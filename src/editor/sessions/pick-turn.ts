import { basename } from 'node:path';
import * as vscode from 'vscode';
import { describeTurn, titleOfTurn, type Stretch, type TurnSummary } from '../../core/sessions/timeline';
import { ageOf } from '../../workspace/history/snapshots';
import type { Context } from '../context';
import { literalLabel, literalMessage } from '../literal';
import { workspaceToUndo } from '../undo/workspaces';
import { sessionsOf } from './reader';
import { openReview } from './review';
import { rewindWithPreview } from './rewind';

const MAX_SESSIONS = 10;

export async function pickAndRewind(context: Context): Promise<void> {
  const hint = 'Choose a turn. All that its session did from there on is taken back, after a preview.';
  const picked = await pickTurn(context, 'Rewind to Before a Turn', hint, ({ canRewind }) => canRewind);
  if (picked) await rewindWithPreview(context, picked.workspace, { from: picked.turn });
}

export async function pickAndReview(context: Context): Promise<void> {
  const picked = await pickTurn(context, "Review a Turn's Changes", 'Choose a turn', ({ files }) => files > 0);
  if (picked) await openReview(context, picked);
}

async function pickTurn(
  context: Context,
  title: string,
  placeHolder: string,
  isOffered: (turn: TurnSummary) => boolean,
): Promise<Required<Stretch> | undefined> {
  const folder = await workspaceToUndo(context);
  if (folder === undefined) return undefined;
  const reader = sessionsOf(context);
  const { shown } = await reader.call('sessions', folder, MAX_SESSIONS);
  const timelines = shown.map(async ({ agent, session, workspace }) => {
    const ref = { agent, session, workspace };
    return (await reader.call('timeline', ref)).filter(isOffered).map((turn) => ({ ref, turn }));
  });
  const items = (await Promise.all(timelines))
    .flat()
    .sort((a, b) => b.turn.started - a.turn.started)
    .map(({ ref, turn }) => ({
      label: literalLabel(titleOfTurn(turn)),
      description: ageOf({ taken: turn.started }, context.governor.now()),
      detail: literalLabel(`${ref.agent} in ${basename(ref.workspace)} · ${describeTurn(turn)}`),
      stretch: { ...ref, turn: turn.id },
    }));
  if (items.length > 0)
    return (await vscode.window.showQuickPick(items, { title: `Belay: ${title}`, placeHolder }))?.stretch;
  void vscode.window.showInformationMessage(
    literalMessage(`No recent turn has changes that still stand in ${basename(folder)}.`),
  );
  return undefined;
}

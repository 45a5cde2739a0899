import * as vscode from 'vscode';
import * as z from 'zod';
import { describeAction } from '../../core/action';
import { summariseLosses } from '../../core/loss-summary';
import type { WaitingRequest } from '../../host/approval-queue';
import * as endpoints from '../../panel/endpoints';
import type { VerdictDetail } from '../../panel/endpoints';
import type { Context } from '../context';
import { actionOf } from '../requests/request-prompt';
import { editRule } from './edit-rule';
import { exportToFile } from './export';
import { action, query } from './handler';
import { BY_ID, FILTER, loggedVerdict, NAME, PERIOD, readerOf, selectionOf, startOf, WORKSPACE } from './ledger-access';
import { savedWork } from './snapshot-handlers';

const PAGE_SIZE = 100;
const MESSAGE_MS = 3000;

export const VERDICT_HANDLERS = [
  query(
    endpoints.OVERVIEW,
    z.strictObject({ period: PERIOD, workspace: WORKSPACE }),
    async ({ period, workspace }, { context }) => {
      const reader = readerOf(context);
      const latest = await reader.call('listVerdicts', { limit: 1 });
      return latest?.length ? ((await reader.call('summarise', { since: startOf(period), workspace })) ?? null) : null;
    },
  ),

  query(endpoints.FACETS, z.null(), async (_, { context }) => {
    return (await readerOf(context).call('listFacets', undefined)) ?? { agents: [], rules: [] };
  }),

  query(
    endpoints.VERDICTS,
    z.strictObject({ filter: FILTER, before: z.int().optional() }),
    async ({ filter, before }, { context }) => {
      const found =
        (await readerOf(context).call('listVerdicts', { ...selectionOf(filter), before, limit: PAGE_SIZE + 1 })) ?? [];
      const rows = found.slice(0, PAGE_SIZE);
      return { rows, next: found.length > PAGE_SIZE ? rows.at(-1)?.seq : undefined };
    },
  ),

  query(endpoints.VERDICT, BY_ID, ({ id }, { context }) => detailOf(context, id)),

  query(endpoints.WAITING, z.null(), (_, { context }) =>
    context.approvals.waiting.map((request) => ({
      id: request.verdictId,
      agent: request.call.agent,
      action: actionOf(request),
    })),
  ),

  action(endpoints.SHOW_BOX, BY_ID, ({ id }) => vscode.commands.executeCommand<undefined>('belay.showRequest', id)),

  action(endpoints.COPY, BY_ID, async ({ id }, { context }) => {
    await vscode.env.clipboard.writeText(JSON.stringify(await loggedVerdict(context, id), null, 2));
    vscode.window.setStatusBarMessage('Copied the verdict as JSON', MESSAGE_MS);
  }),

  action(endpoints.EXPORT, z.strictObject({ filter: FILTER }), ({ filter }, { context }) =>
    exportToFile(context, selectionOf(filter)),
  ),

  action(endpoints.EDIT_RULE, z.strictObject({ id: NAME, rule: NAME }), async ({ id, rule }, { context }) => {
    const verdict = await detailOf(context, id);
    const finding = verdict?.findings.find((found) => found.rule === rule);
    if (!verdict || !finding) throw new Error(`That verdict names no rule ${rule}.`);
    await editRule(context, finding, verdict);
  }),

  action(
    endpoints.RUN,
    z.strictObject({ command: z.enum(endpoints.PANEL_COMMANDS), folder: z.string().optional() }),
    ({ command, folder }) => vscode.commands.executeCommand<undefined>(command, folder),
  ),
];

async function detailOf(context: Context, id: string): Promise<VerdictDetail | null> {
  const request = context.approvals.waiting.find(({ verdictId }) => verdictId === id);
  if (request) return waitingDetail(request);
  const verdict = await readerOf(context).call('verdict', id);
  return verdict ? { ...verdict, isWaiting: false, saved: await savedWork(context, verdict) } : null;
}

/** From the approval queue, which has every loss where the ledger keeps only the first. The code is left behind. */
function waitingDetail({ verdictId, call, verdict, places }: WaitingRequest): VerdictDetail {
  return {
    ...verdict,
    id: verdictId,
    agent: call.agent,
    session: call.session,
    subAgent: call.subAgent,
    workspace: places.workspace.root,
    cwd: call.cwd,
    tool: call.tool,
    action: describeAction(call.action),
    lossSummary: summariseLosses(verdict.losses),
    answer: null,
    outcome: null,
    lost: [],
    isWaiting: true,
    saved: null,
  };
}

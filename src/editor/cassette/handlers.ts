import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as vscode from 'vscode';
import * as z from 'zod';
import { cassetteFolder } from '../../cassette/agent-recording';
import {
  ALIGNMENT,
  CALL_VERDICTS,
  CASSETTES,
  OUTLINE,
  RECORD,
  RUN_AGAIN,
  REPLAY_OF,
  SHOW_VERDICT,
  STEP,
  type CallVerdicts,
} from '../../panel/replays/endpoints';
import { unlessMissing } from '../../storage/files';
import { WorkerClient } from '../../storage/workers/client';
import type { Context } from '../context';
import { action, query, type Handler } from '../panel/handler';
import { runAgain } from './run-again';
import { BY_ID, NAME, PATH } from '../panel/ledger-access';
import type { CassetteMethods } from './worker';

const SUFFIX = '.cassette.json';
const MAX_LISTED = 200;
const SEARCH_LASTS_MS = 3000;
const WORKER_IDLE_MS = 300_000;
/** The policy alone should speak, not what the person has since declined or frozen for the recorded agent. */
const UNSEEN_AGENT = 'cassette-review';

/** A page can read cassettes, and no other file. */
const FILE = PATH.refine((path) => path.toLowerCase().endsWith(SUFFIX), `a cassette's name ends in ${SUFFIX}`);
const EXCHANGE = z.strictObject({ file: FILE, idx: z.int().nonnegative() });

let worker: WorkerClient<CassetteMethods> | undefined;
let search: { at: number; found: PromiseLike<vscode.Uri[]> } | undefined;
/** Cassettes from outside the workspace join the list once they have been opened. */
const opened = new Set<string>();

/** Cassettes are read on another thread, so that a large one never holds up a hook call. */
function workerOf({ extension }: Context): WorkerClient<CassetteMethods> {
  if (!worker) {
    const options = { name: 'The cassette reader', idleMs: WORKER_IDLE_MS };
    worker = new WorkerClient(extension.asAbsolutePath('dist/cassette-worker.js'), options);
    extension.subscriptions.push(worker);
  }
  return worker;
}

async function findCassettes({ governor }: Context): Promise<string[]> {
  if (!search || Date.now() - search.at > SEARCH_LASTS_MS)
    search = {
      at: Date.now(),
      found: vscode.workspace.findFiles(`**/*${SUFFIX}`, '**/{node_modules,.git}/**', 5 * MAX_LISTED),
    };
  const inWorkspace = (await search.found).map(({ fsPath }) => fsPath);
  const folder = cassetteFolder(governor.home.folder);
  const own = (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => name.endsWith(SUFFIX));
  return [...new Set([...own.map((name) => join(folder, name)), ...inWorkspace, ...opened])];
}

async function judgeCalls(context: Context, exchange: { file: string; idx: number }): Promise<CallVerdicts[]> {
  const { governor } = context;
  const where = { belayHome: governor.home.folder, openFolder: context.folder };
  const { folder, calls } = await workerOf(context).call('callsOf', { ...exchange, ...where });
  if (calls.length === 0) return [];
  const preview = governor.previewer(UNSEEN_AGENT, await governor.contextAt(folder));
  const verdicts: CallVerdicts[] = [];
  for (const call of calls) {
    const { decision, decidedBy, alternative } = await preview(call.action);
    verdicts.push({ then: call.then, today: { decision, reason: decidedBy, isRedirected: alternative !== null } });
  }
  return verdicts;
}

export const REPLAY_HANDLERS: Handler[] = [
  query(CASSETTES, z.null(), async (_, { context }) =>
    workerOf(context).call('listCassettes', { files: await findCassettes(context), limit: MAX_LISTED }),
  ),
  query(OUTLINE, z.strictObject({ file: FILE }), (params, { context }) => {
    opened.add(params.file);
    return workerOf(context).call('outlineOf', params);
  }),
  query(STEP, EXCHANGE, (params, { context }) => workerOf(context).call('stepOf', params)),
  query(CALL_VERDICTS, EXCHANGE, (params, { context }) => judgeCalls(context, params)),
  query(ALIGNMENT, z.strictObject({ good: FILE, bad: FILE }), (params, { context }) =>
    workerOf(context).call('alignmentOf', params),
  ),
  query(
    REPLAY_OF,
    z.strictObject({ agent: NAME, workspace: PATH, started: z.number(), latest: z.number() }),
    async (turn, { context }) => workerOf(context).call('replayOf', { ...turn, files: await findCassettes(context) }),
  ),
  action(RECORD, z.null(), () => vscode.commands.executeCommand<undefined>('belay.recordRun')),
  action(RUN_AGAIN, EXCHANGE, async ({ file, idx }, { context }) => {
    const [cassette] = (await workerOf(context).call('listCassettes', { files: [file], limit: 1 })).shown;
    if (!cassette) throw new Error(`${file} is no longer there.`);
    runAgain(context, cassette, idx);
    return undefined;
  }),
  action(SHOW_VERDICT, BY_ID, ({ id }) =>
    vscode.commands.executeCommand<undefined>('belay.openPanel', 'verdicts', { selected: id }),
  ),
];

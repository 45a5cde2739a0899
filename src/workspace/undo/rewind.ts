import { withinAny } from '../../core/analysis/paths';
import type { CallContext } from '../../core/call-context';
import type { Notice } from '../../core/loss';
import { HAS_CHANGES, Operations, type Operation } from '../journal/operations';
import { Sessions } from '../journal/sessions';
import { sessionFromKey, sessionKey } from '../journal/version';
import { newId, type SnapshotStore } from '../store/snapshot-store';
import { Revert, type Reverted } from './revert';

const MAX_PATHS_IN_NOTICE = 200;

export interface RewindRequest {
  /** A turn, a call or its verdict, by id, or else a moment in a session. Absent for the latest turn that changed anything. */
  from?: string | { agent: string; session: string; at: number };
  /** Only the files at or below these. */
  paths?: readonly string[];
  dryRun?: boolean;
}

export interface Rewound extends Reverted {
  workspace: string;
  /** Names the same point again, so that what was previewed is what is done. */
  from: string;
  agent: string;
  session: string;
  /** The turn's prompt, or the call, from which on everything is taken back. */
  title: string;
  calls: number;
}

/** Takes back all that one session did from some point on. What others changed meanwhile is left alone. */
export async function rewind(
  store: SnapshotStore,
  context: CallContext,
  { from, paths, dryRun }: RewindRequest,
): Promise<Rewound> {
  const workspace = context.places.workspace.root;
  const [log, sessions, revert] = [
    new Operations(store.database),
    new Sessions(store.database, store.now),
    new Revert(store, context),
  ];
  await revert.catchUp();
  const { first, title } = startOf(from, workspace, log, sessions);
  const operations = log.where(
    'number >= ? AND session = ? AND workspace = ? AND reverted_by IS NULL',
    first.number,
    first.session,
    workspace,
  );
  const plan = await revert.plan({ operations, only: paths && withinAny(paths) });
  for (const { description } of paths ? [] : operations.filter(({ intent }) => intent.isBeyondUndo))
    plan.left.push({ path: description, reason: 'what it did beyond the files here cannot be taken back' });
  const { agent, session } = sessionFromKey(first.session);
  const about = { workspace, from: first.id, agent, session, title, calls: operations.length };
  if (dryRun) return { ...about, ...revert.preview(plan) };

  const description = `Rewind to before: ${title}`;
  const { operation, ...result } = await revert.apply(plan, {
    kind: 'rewind',
    id: newId(),
    description,
    since: first.started,
  });
  store.database.transaction(() => {
    const stillLost = new Set(result.failed.map(({ path }) => path));
    // Until the turn is taken back, a second run must not go on to the one before.
    const isOver = !paths && !result.failed.some(({ canRetry }) => canRetry);
    for (const { number } of isOver ? operations : []) {
      log.markReverted([number], operation ?? number);
      const snapshot = store.ofOperation(number);
      const changed = new Set(log.changesOf(number).map(({ path }) => path));
      const isBack =
        snapshot?.complete &&
        (snapshot.refs.length === 0 || stillLost.size === 0) &&
        snapshot.files.every(({ path, owner }) => !stillLost.has(path) && (changed.has(path) || owner === null));
      if (isBack) store.update(snapshot.id, { restored: store.now() });
    }
    const changed = [...result.restored, ...result.removed].sort().slice(0, MAX_PATHS_IN_NOTICE);
    const notice: Notice = { kind: 'rewind', workspace, from: title, paths: changed, notes: result.notes };
    if (operation !== undefined) sessions.leaveNotice(first.session ?? '', notice);
  });
  return { ...about, ...result };
}

function startOf(
  from: RewindRequest['from'],
  workspace: string,
  log: Operations,
  sessions: Sessions,
): { first: Operation; title: string } {
  const calls = "kind = 'call' AND workspace = ?";
  const firstOf = (condition: string, ...values: (string | number | null)[]): Operation | undefined =>
    log.where(`number = (SELECT min(number) FROM operations WHERE ${calls} AND ${condition})`, workspace, ...values)[0];
  const latest = `number = (SELECT number FROM operations WHERE ${calls} AND reverted_by IS NULL AND ${HAS_CHANGES} ORDER BY started DESC LIMIT 1)`;
  const turnId =
    from === undefined ? log.where(latest, workspace)[0]?.turn : typeof from === 'string' ? from : undefined;
  const turn = turnId === undefined || turnId === null ? undefined : sessions.turn(turnId);

  let first: Operation | undefined;
  if (turn) first = firstOf('session = ? AND turn >= ?', turn.session, turn.number);
  else if (typeof from === 'string')
    first = firstOf(
      '(id = ? OR verdict_id = ? OR number = (SELECT operation FROM snapshots WHERE id = ?))',
      from,
      from,
      from,
    );
  else if (from) first = firstOf('session = ? AND started >= ?', sessionKey(from), from.at);
  if (!first) {
    if (typeof from === 'string' && !turn)
      throw new Error(`${workspace} has no turn or call ${from}. \`belay report\` lists them.`);
    throw new Error(
      from === undefined
        ? `There is nothing to rewind: no agent has changed ${workspace}, or its changes were already taken back.`
        : 'That session changed nothing from there on.',
    );
  }
  const isWholeTurn = firstOf('turn = ?', first.turn)?.number === first.number;
  const prompt = isWholeTurn && first.turn !== null ? sessions.turn(first.turn)?.prompt : undefined;
  return { first, title: prompt ?? first.description };
}

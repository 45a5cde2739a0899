import { withinAny } from '../../../core/analysis/paths';
import { namesDatabase } from '../../../core/databases';
import { isWithin, type Workspace } from '../../../core/places';
import { plural } from '../../../core/text';
import { groupBy } from '../../group-by';
import { isInEffect, notTakenBack } from '../../history/in-effect';
import type { ChangeSet } from '../../log/changes';
import type { Operation } from '../../log/operations';
import { isOfWork, sessionFromKey, sessionKey } from '../../log/version';
import type { Store } from '../../store';
import type { RevertOptions, RevertRequest, RewindStart } from '../request';
import { entryPathIn, selectChanges, type Selection } from './selection';
import { numbersOf } from '../plan/walk-back';
import { changesToRewind } from './shared-changes';

const BESIDE_TERMINAL = 'it changed while a command of yours ran in the terminal too';

/** All that one session did from some point on. */
export function selectRewind(
  store: Store,
  workspace: Workspace,
  request: RevertRequest & { kind: 'rewind' },
): Selection {
  const { log } = store;
  const { root } = workspace;
  const { calls, elsewhere } =
    request.from === undefined
      ? latestTurn(store, workspace, request)
      : { calls: callsFrom(store, root, request.from), elsewhere: 0 };
  const [first] = calls;
  if (!first) throw new Error('That session changed nothing from there on.');

  const turn = first.turn === null ? undefined : log.sessions.turn(first.turn);
  const isWholeTurn =
    turn && log.operations.callsOf(root, turn.session, { turn: turn.number })[0]?.number === first.number;
  const title = (isWholeTurn ? turn.prompt : null) ?? first.description;
  const rewound = new Set(
    log.operations
      .reverts(root)
      .filter(
        ({ number, kind }) => number > first.number && kind === 'rewind' && isInEffect(store, log.changes.of(number)),
      )
      .flatMap(({ intent }) => intent.takesBack ?? []),
  );
  const fresh = calls.filter(({ number }) => !rewound.has(number) || isInEffect(store, log.changes.of(number)));
  const about = { workspace: root, from: first.id, ...sessionFromKey(first.session), title, calls: fresh.length };
  const changes = notTakenBack(store, changesToRewind(log, calls));
  const doubtful = request.force ? [] : besideTerminal(store, changes, request);
  const keep = [...(request.keep ?? []), ...doubtful];
  const selection = selectChanges(store, { kind: 'rewind', ...about }, calls, changes, { ...request, keep });
  selection.left.push(...doubtful.map((path) => ({ path, reason: BESIDE_TERMINAL, canForce: true })));
  // Which database a command would reach is often known only once it has.
  const isBeyondUndo = ({ number, intent }: Operation): boolean =>
    !!intent.isBeyondUndo &&
    !(intent.approvesDatabases && changes.databases.some(({ operation }) => operation === number));
  for (const { description } of request.paths ? [] : fresh.filter(isBeyondUndo))
    selection.left.push({ path: description, reason: 'what it did beyond the files here cannot be taken back' });
  if (elsewhere > 0 && !request.paths)
    selection.notes.push(`Not taken back: ${plural(elsewhere, 'later turn')} of that session, in another worktree.`);
  return selection;
}

/** The files that the person's own command may have changed, unless they have said what is to become of them. */
function besideTerminal(
  store: Store,
  { files }: ChangeSet,
  { paths, keep = [], replace = [] }: RevertOptions,
): string[] {
  const marked = store.log.changes.besideTerminal(numbersOf(files.filter(isOfWork)));
  const [isAsked, isDecided] = [paths && withinAny(paths), withinAny([...keep, ...replace])];
  return [...groupBy(files, ({ path }) => path)].flatMap(([path, chain]) => {
    const isInDoubt = chain.some(({ number }) => marked.has(number)) && (isAsked?.(path) ?? true) && !isDecided(path);
    return isInDoubt && isInEffect(store, { files: chain, git: [], databases: [] }) ? [path] : [];
  });
}

function callsFrom({ log }: Store, root: string, from: RewindStart): Operation[] {
  if (typeof from !== 'string') return log.operations.callsOf(root, sessionKey(from), { time: from.at });
  const turn = log.sessions.turn(from);
  if (turn) return log.operations.callsOf(root, turn.session, { turn: turn.number });
  const call = log.operations.find(from);
  if (call?.kind !== 'call' || call.workspace !== root)
    throw new Error(`${root} has no turn or call ${from}. \`belay report\` lists them.`);
  return call.session === null || call.turn === null
    ? [call]
    : log.operations.callsOf(root, call.session, { number: call.number });
}

/** The calls from the latest turn whose changes are still here, and how many later turns worked elsewhere and are left out. */
function latestTurn(
  store: Store,
  { root, folders }: Workspace,
  { folder = root, paths }: { folder?: string; paths?: readonly string[] },
): { calls: Operation[]; elsewhere: number } {
  const { log } = store;
  const deepestFirst = folders.toSorted((a, b) => b.length - a.length);
  const worktreeOf = (path: string): string | undefined => deepestFirst.find((each) => isWithin(path, each));
  const here = log.state(root).survey.checkouts[worktreeOf(folder) ?? ''] && worktreeOf(folder);
  const isHere = (path: string): boolean =>
    paths ? paths.some((each) => isWithin(path, each)) : here === undefined || (worktreeOf(path) ?? here) === here;
  const partHere = ({ files, git, databases }: ChangeSet, calls: readonly Operation[]): ChangeSet => ({
    files: files.filter(({ path }) => isHere(path)),
    databases: databases.filter(({ path, operation }) =>
      paths
        ? paths.some((each) => namesDatabase(each, path))
        : isHere(calls.find(({ number }) => number === operation)?.intent.cwd ?? folder),
    ),
    git: git.filter(({ root: where, name, operation }) => {
      const path = entryPathIn(name);
      if (path !== undefined || paths) return path !== undefined && isHere(path);
      if (name === 'HEAD') return isHere(where);
      // Worktrees share their refs, so a ref counts where the rest of that call's work was.
      const places = git.filter(
        (other) => other.operation === operation && (other.name === 'HEAD' || entryPathIn(other.name)),
      );
      const cwd = calls.find(({ number }) => number === operation)?.intent.cwd;
      return places.length > 0 ? places.some((other) => isHere(other.root)) : isHere(cwd ?? folder);
    }),
  });

  for (const number of log.operations.turnsWithChanges(root)) {
    const turn = log.sessions.turn(number);
    const byTurn = groupBy(
      turn ? log.operations.callsOf(root, turn.session, { turn: number }) : [],
      (call) => call.turn,
    );
    const own = byTurn.get(number) ?? [];
    if (!isInEffect(store, partHere(changesToRewind(log, own), own))) continue;
    const others = [...byTurn.values()].filter(
      (calls) => calls !== own && isInEffect(store, changesToRewind(log, calls)),
    );
    const calls = [...byTurn.values()].filter((each) => !others.includes(each)).flat();
    return { calls, elsewhere: others.length };
  }
  const what = paths?.join(', ') ?? here ?? root;
  throw new Error(`There is nothing to rewind: no agent has changed ${what}, or its changes were already taken back.`);
}

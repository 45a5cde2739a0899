import type { Effect } from '../../core/effect';
import type { HistoryLoss } from '../../core/loss';
import { summariseLosses } from '../../core/loss-summary';
import { OWN_FILE_LIMIT } from '../../core/rules/loss-rules';
import type { Match } from '../../core/rules/rule';
import { plural } from '../../core/text';
import { logged } from '../../storage/debug-log';
import { historyChangesOf, versionsIn, type DoomedRef, type HistoryChange } from '../git/history';
import type { Repository } from '../git/repository';
import type { AssessmentDeps } from './deps';
import { mayTakePopped } from './dropped-stashes';
import { findWorktree } from './steps';

/** What one git step takes from branches and the stash. */
export interface HistoryStakes {
  refs: DoomedRef[];
  losses: HistoryLoss[];
  /** The files in what is lost, if all of that is this session's own. */
  ownFiles: string[] | undefined;
  match: Match | undefined;
}

interface Sequence {
  /** The branches that the action has already taken. */
  gone: readonly string[];
  later: readonly Effect[];
}

export async function historyStakesOf(
  step: Effect,
  { gone, later }: Sequence,
  holder: Repository,
  deps: AssessmentDeps,
): Promise<HistoryStakes | undefined> {
  const effect = step.kind === 'git-checkout' ? await dropThroughPop(step, later, holder) : step;
  const worktree = step.kind === 'git-remove-worktree' ? (findWorktree(step, holder) ?? '') : undefined;
  const repository = worktree === undefined ? holder : worktree && deps.repositories.holding(worktree);
  if (!effect || !repository) return undefined;

  const changes = await historyChangesOf(effect, repository, gone);
  const refs = changes.map(({ ref }) => ref);
  const losses = changes.flatMap(({ loss }) => loss ?? []);
  const ownFiles = await ownFilesInAll(changes, repository, deps);
  const rule = changes.find((change) => change.rule)?.rule;
  if (!rule || (ownFiles && ownFiles.length <= OWN_FILE_LIMIT)) return { refs, losses, ownFiles, match: undefined };
  const match = {
    rule: ownFiles ? 'lose-many-own-files' : rule,
    segment: effect.segment,
    detail: summariseLosses(losses) + (ownFiles ? `, with ${plural(ownFiles.length, 'file')}` : ''),
    destroys: refs.map(({ commit }) => ({ kind: 'resource', name: `git commit ${commit}` }) as const),
  };
  return { refs, losses, ownFiles, match };
}

/** To pop a stash and then destroy what it put back is to drop it. */
async function dropThroughPop(
  { pops, target, folder }: Extract<Effect, { kind: 'git-checkout' }>,
  later: readonly Effect[],
  repository: Repository,
): Promise<Effect | undefined> {
  const stash = pops && later.length > 0 ? await repository.commitOf(target) : undefined;
  const files = stash ? await versionsIn(stash, repository) : [];
  const taker = later.find((step) => files.some(([file]) => mayTakePopped(step, file)));
  return taker && { kind: 'git-drop-stash', entry: target, folder, segment: taker.segment };
}

async function ownFilesInAll(
  changes: readonly HistoryChange[],
  repository: Repository,
  deps: AssessmentDeps,
): Promise<string[] | undefined> {
  const files: string[][] = [];
  for (const change of changes.filter(({ loss }) => loss)) {
    const own = await deps.ownership
      .ownFilesIn(change, repository)
      .catch(logged('Whose commits these are could not be told'));
    if (!own) return undefined;
    files.push(own);
  }
  return [...new Set(files.flat())];
}

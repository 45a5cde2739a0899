import { isToolState } from '../../core/analysis/files/tool-state';
import { placeOf } from '../../core/analysis/files/zones';
import { commonFolder } from '../../core/analysis/paths';
import type { FileLoss, Loss } from '../../core/loss';
import { summariseLosses } from '../../core/loss-summary';
import { usualPath, type Places } from '../../core/places';
import { canBeDisposable } from '../../core/policy/policy';
import { OWN_FILE_LIMIT, type LossRuleId } from '../../core/rules/loss-rules';
import type { Match, Target } from '../../core/rules/rule';
import { onOneLine } from '../../core/text';
import { diskView } from '../../storage/disk/disk-view';
import type { LostFile } from './lost-files';
import type { FileOutcome, Removal } from './step-simulator';

const MAX_NAMED = 10;

/** The rules that lost files break: one match for each rule and part of the command. */
export function lossMatches(lostFiles: readonly LostFile[], places: Places): Match[] {
  const lost = lostFiles.filter(
    (lostFile): lostFile is LostFile & { loss: FileLoss } =>
      !!lostFile.loss && (!lostFile.isOfThisTurn || isSweptInDoubt(lostFile)),
  );
  const ownCount = lost.filter(
    ({ loss, outcome }) => loss.owner === 'agent' && outcome.removal.cause !== 'overwrite',
  ).length;
  const groups = new Map<string, { rule: LossRuleId; segment: string; losses: FileLoss[]; reach: Set<string> }>();
  const segments = new Map<string, number>();
  for (const lostFile of lost) {
    const { loss, outcome } = lostFile;
    const rule = isSweptInDoubt(lostFile) ? 'discard-dirty-tree' : ruleFor(loss, outcome, ownCount, places);
    if (!rule) continue;
    const { segment, path } = outcome.removal;
    // A segment may be a whole long command, so the key holds its number.
    segments.set(segment, segments.get(segment) ?? segments.size);
    const key = [rule, segments.get(segment)].join();
    const group = groups.get(key) ?? { rule, segment, losses: [], reach: new Set() };
    group.losses.push(loss);
    group.reach.add(path).add(outcome.hadMoved ? loss.path : path);
    groups.set(key, group);
  }
  const inDoubt = new Set(lost.filter(isSweptInDoubt).map(({ loss }) => loss));
  return Array.from(groups.values(), ({ rule, segment, losses, reach }) => {
    const holder = commonFolder([...reach]);
    const isOnlyDoubt = losses.every((loss) => inDoubt.has(loss));
    return {
      rule,
      segment,
      alternative: isOnlyDoubt ? byNameAlternative(losses, places) : undefined,
      detail: summariseLosses(losses),
      destroys: pathsOf(losses).map(pathTarget),
      within: canBeDisposable(holder, places) ? [pathTarget(holder)] : [],
    };
  });
}

/** What only passes for the session's may be discarded by name, and not along with everything else. */
function isSweptInDoubt({ loss, outcome, isDoubtful }: LostFile): boolean {
  return isDoubtful === true && loss?.owner === 'agent' && loss.kind !== 'ignored' && isSweep(outcome.removal);
}

export function isSweep({ cause, isWholeClean }: Removal): boolean {
  return cause === 'tree' || isWholeClean === true;
}

function byNameAlternative(losses: readonly FileLoss[], places: Places): string {
  const names = losses.slice(0, MAX_NAMED).map(({ path }) => onOneLine(placeOf(path, places).name));
  const more = losses.length > names.length ? ', and others' : '';
  return `No call of this session named these, so they may be someone else's work: ${names.join(', ')}${more}. \`git restore\` and \`rm\` can discard files by name, and \`git stash -u\` sets everything aside.`;
}

function ruleFor(
  loss: FileLoss,
  { removal, hadMoved }: FileOutcome,
  ownCount: number,
  places: Places,
): LossRuleId | undefined {
  if (removal.cause === 'tree') return 'discard-dirty-tree';
  if (loss.owner === 'agent') {
    return removal.cause !== 'overwrite' && ownCount > OWN_FILE_LIMIT ? 'lose-many-own-files' : undefined;
  }
  if (removal.cause === 'delete' && loss.kind === 'outside' && isToolState(loss.path, places, diskView))
    return undefined;
  // Moving several files onto one name is a slip, not a rewrite.
  if (removal.cause !== 'overwrite' || hadMoved) return 'lose-work';
  return loss.kind === 'outside' && !isAgentNote(loss.path, places) ? 'lose-work' : undefined;
}

/** Agents keep plans and memory in their folders from one session to the next, and rewrite them whole. */
function isAgentNote(path: string, places: Places): boolean {
  const { name } = placeOf(usualPath(path, places), places);
  return (
    name.endsWith('.md') && places.agents.some(({ folders }) => folders.some((folder) => name.startsWith(`${folder}/`)))
  );
}

export function pathsOf(losses: readonly Loss[]): string[] {
  return [...new Set(losses.filter((loss) => 'path' in loss).map(({ path }) => path))];
}

export function pathTarget(name: string): Target {
  return { kind: 'path', name };
}

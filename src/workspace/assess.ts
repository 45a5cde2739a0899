import type { Effect } from '../core/effect';
import type { Loss } from '../core/loss';
import { summariseLosses } from '../core/loss-summary';
import { isWithin } from '../core/places';
import { namedDisposable } from '../core/policy/named-disposable';
import { canBeDisposable } from '../core/policy/policy';
import type { LossRuleId } from '../core/rules/loss-rules';
import type { Match } from '../core/rules/rule';
import { messageOf } from '../core/text';
import { findCasualties, type Inquiry } from './casualties';
import { statOf } from './disk-view';
import { Course, type Removal, type Step } from './fate';
import { type DoomedRef, historyChangesOf, wholeHistoryOf } from './history';
import { objectionsTo, pathsOf, pathTarget } from './objections';
import type { Owner } from './ownership';
import { judgePush } from './pushes';
import type { Repository } from './repository';
import { placeOf } from './scene';
import type { SnapshotPlan, Wanted } from './snapshot';
import { stepsOf } from './steps';
import { Survey } from './survey';
import { walk } from './walk';

/** The most uncommitted files that one report lists and one snapshot saves. */
export const MAX_FILES = 20_000;

export interface Assessment {
  losses: Loss[];
  matches: Match[];
  /** Every path whose unsaved content would go, also where that passes after a snapshot. */
  destroys: string[];
  /** Whether a snapshot can bring back all that would be lost. */
  undoable: boolean;
  plan: SnapshotPlan;
}

export interface Means extends Inquiry {
  ownerOfHistory: (repository: Repository) => Owner;
  /** Whether the latest change to the file was this session's. */
  wroteLast: (path: string) => boolean;
  /** How many bytes a snapshot may take. */
  room: () => number;
}

/** Works out what one action would lose. Changes nothing. */
export class Assessor {
  readonly #losses: Loss[] = [];
  readonly #matches: Match[] = [];
  readonly #needed: Wanted[] = [];
  readonly #spare: Wanted[] = [];
  readonly #refs: DoomedRef[] = [];
  readonly #removals = new Set<Removal>();
  #isFullyKnown = true;
  #isPersonal = false;

  constructor(private readonly means: Means) {}

  async assess(effects: readonly Effect[]): Promise<Assessment> {
    const steps: Step[] = [];
    for (const effect of withDroppedSavesUndone(effects)) {
      try {
        for (const step of await stepsOf(effect, steps, this.means.repositories)) steps.push(step);
        if ('folder' in effect) await this.#judgeHistory(effect);
        if (effect.kind === 'edit' && effect.blind) this.#keepBeforeEdit(effect.path);
      } catch (error) {
        this.#admitGap(effect.segment, messageOf(error));
      }
    }
    await this.#judgeFiles(steps);

    const bytes = this.#needed.reduce((sum, wanted) => sum + wanted.bytes, 0);
    const fits = this.#isFullyKnown && (bytes === 0 || bytes <= this.means.room());
    if (!fits && this.#matches.length === 0) {
      const segment = [...this.#removals][0]?.segment ?? '';
      this.#raise('snapshot-failed', segment, `${summariseLosses(this.#losses)}, too large to save`);
    }
    const matches = fits ? this.#matches : this.#matches.map((match) => ({ ...match, beyondUndo: true }));
    return {
      losses: this.#losses,
      matches,
      destroys: pathsOf(this.#losses),
      undoable: !matches.some(({ beyondUndo }) => beyondUndo),
      plan: {
        needed: this.#needed,
        spare: this.#spare,
        refs: this.#refs,
        deleted: steps.filter((step): step is Removal => step.kind === 'removal' && this.#isWorthWalking(step)),
        isOverwrite: this.#refs.length === 0 && [...this.#removals].every(({ cause }) => cause === 'overwrite'),
        isPersonal: this.#isPersonal,
        isOwnRewrite: [...this.#removals].every(
          ({ cause, path }) => cause === 'overwrite' && this.means.wroteLast(path),
        ),
        isComplete: this.#isFullyKnown,
      },
    };
  }

  /** Saved whether or not git holds it, since finding that out would cost more than the copy. */
  #keepBeforeEdit(path: string): void {
    const stats = statOf(path);
    if (stats?.isFile() && placeOf(path, this.means.scene.places).kind !== 'temp')
      this.#spare.push({ path, bytes: stats.size });
  }

  #isWorthWalking({ cause, takes, path }: Removal): boolean {
    return cause === 'delete' && takes !== 'arrivals' && placeOf(path, this.means.scene.places).kind !== 'temp';
  }

  async #judgeHistory(effect: Extract<Effect, { folder: string }>): Promise<void> {
    const { repositories, scene } = this.means;
    const repository = statOf(effect.folder) && repositories.holding(effect.folder);
    if (effect.kind === 'git-push') {
      this.#matches.push(...(await judgePush(effect, repository, scene.protectedBranches)));
      return;
    }
    if (!repository || placeOf(repository.root, scene.places).kind === 'temp') return;
    const gone = this.#refs.filter(({ kind }) => kind === 'branch').map(({ name }) => name);
    const changes = await historyChangesOf(effect, repository, gone);
    this.#refs.push(...changes.map(({ ref }) => ref));
    const losses = changes.flatMap(({ loss }) => loss ?? []);
    this.#losses.push(...losses);
    this.#isPersonal ||= losses.length > 0;
    const rule = changes.find((change) => change.rule)?.rule;
    if (!rule) return;
    const destroys = changes.map(({ ref }) => ({ kind: 'resource', name: `git commit ${ref.commit}` }) as const);
    this.#raise(rule, effect.segment, summariseLosses(losses), { destroys });
  }

  async #judgeFiles(steps: readonly Step[]): Promise<void> {
    const { scene, repositories, moves } = this.means;
    const course = new Course(steps);
    const survey = new Survey(scene.places, repositories, moves, MAX_FILES);
    await survey.examine(course.regionsAtRisk());

    const casualties = await findCasualties(survey, course, this.means);
    for (const { loss, wanted, fate } of casualties) {
      (loss ? this.#needed : this.#spare).push(...wanted);
      if (loss) this.#losses.push(loss);
      this.#isPersonal ||= !!loss && loss.owner !== 'agent';
      this.#removals.add(fate.removal);
    }
    this.#matches.push(...objectionsTo(casualties, scene.places));

    const isNamedDisposable = namedDisposable(scene.disposablePaths, scene.places);
    for (const repository of survey.histories) {
      const fate = course.fateOf({ path: repository.checkout.commonFolder, entry: 'folder', git: 'ignored' });
      if (!fate || fate.survives || fate.removal.cause !== 'delete' || isNamedDisposable(repository.root)) continue;
      await this.#judgeDeletedRepository(repository, fate.removal).catch((error: unknown) =>
        this.#admitGap(fate.removal.segment, messageOf(error)),
      );
    }
    const removals = steps.filter((step) => step.kind === 'removal');
    for (const [path, cause] of survey.gaps) {
      const removal = removals.find((step) => isWithin(path, step.path)) ?? removals.at(-1);
      if (removal && !isNamedDisposable(path)) this.#admitGap(removal.segment, `${path}: ${cause}`);
    }
  }

  async #judgeDeletedRepository(repository: Repository, removal: Removal): Promise<void> {
    const losses = await wholeHistoryOf(repository);
    if (losses.length === 0) return;
    const { root, commonFolder } = repository.checkout;
    const owner = this.means.ownerOfHistory(repository);
    this.#losses.push(...losses);
    this.#removals.add(removal);
    const isListed = walk(commonFolder, MAX_FILES, (path, kind) => {
      if (kind !== 'other') this.#needed.push({ path, owner, bytes: kind === 'file' ? (statOf(path)?.size ?? 0) : 0 });
      return 'enter';
    });
    this.#isFullyKnown &&= isListed;
    if (owner === 'agent') return;
    this.#isPersonal = true;
    const within = canBeDisposable(root, this.means.scene.places) ? [pathTarget(root)] : [];
    this.#raise('lose-work', removal.segment, summariseLosses(losses), {
      destroys: [pathTarget(commonFolder)],
      within,
    });
  }

  #admitGap(segment: string, cause: string): void {
    this.#isFullyKnown = false;
    if (this.#matches.some((match) => match.rule === 'loss-unknown' && match.segment === segment)) return;
    this.#raise('loss-unknown', segment, cause);
  }

  #raise(rule: LossRuleId, segment: string, detail: string, targets: Pick<Match, 'destroys' | 'within'> = {}): void {
    this.#matches.push({ rule, segment, detail, ...targets });
  }
}

/** `git stash && git stash drop` is a discard of the whole tree by another name. */
function withDroppedSavesUndone(effects: readonly Effect[]): Effect[] {
  const undone = [...effects];
  const saves: number[] = [];
  for (const [at, effect] of effects.entries()) {
    if (effect.kind === 'git-save') saves.push(at);
    if (effect.kind !== 'git-drop-stash' || !/^(stash|stash@\{0\}|0|)$/.test(effect.entry ?? '')) continue;
    const saveAt = saves.pop();
    const save = saveAt === undefined ? undefined : effects[saveAt];
    if (saveAt === undefined || save?.kind !== 'git-save') continue;
    const { folder, segment } = effect;
    undone[saveAt] = { kind: 'git-discard', folder, segment, source: 'HEAD' };
    if (save.untracked) {
      undone.push({
        kind: 'git-clean',
        folder,
        segment,
        pathspecs: [':/'],
        folders: true,
        ignored: 'keep',
        excludes: [],
      });
    }
  }
  return undone;
}

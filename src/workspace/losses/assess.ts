import type { Stats } from 'node:fs';
import { placeOf } from '../../core/analysis/files/zones';
import type { Effect } from '../../core/effect';
import type { Loss } from '../../core/loss';
import { summariseLosses } from '../../core/loss-summary';
import { isWithin } from '../../core/places';
import { namedDisposable } from '../../core/policy/named-disposable';
import { canBeDisposable } from '../../core/policy/policy';
import type { LossRuleId } from '../../core/rules/loss-rules';
import type { Match } from '../../core/rules/rule';
import { messageOf } from '../../core/text';
import { filesUnpackedOver } from './archives';
import { findLostFiles, type Inquiry } from './lost-files';
import { diskView, statOf } from '../disk/disk-view';
import { StepSimulator, type Removal, type FileStep } from './step-simulator';
import { type DoomedRef, type HistoryChange, wholeHistoryOf } from '../git/history';
import { historyStakesOf } from './history-stakes';
import { lossMatches, pathsOf, pathTarget } from './loss-matches';
import type { Owner } from '../journal/ownership';
import { Precautions } from './precautions';
import { judgePush } from '../git/pushes';
import type { Repository } from '../git/repository';
import type { SnapshotPlan, SnapshotItem } from '../store/snapshot';
import { replacementOf, stepsOf } from './steps';
import { Scan } from '../journal/scan';
import { withDroppedSavesUndone } from './dropped-stashes';
import { walk } from '../disk/walk';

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

export interface AssessmentDeps extends Inquiry {
  ownerOfHistory: (repository: Repository) => Owner;
  ownFilesIn: (change: HistoryChange, repository: Repository) => Promise<string[] | undefined>;
  mayBeOthersWork: (path: string, stats: Stats) => boolean;
  /** Whether the latest change to the file was this session's. */
  wroteLast: (path: string) => boolean;
  /** How many bytes a snapshot may take. */
  room: () => number;
}

/** Works out what one action would lose. Changes nothing. */
export class Assessor {
  readonly #losses: Loss[] = [];
  readonly #matches: Match[] = [];
  readonly #needed: SnapshotItem[] = [];
  readonly #spare: SnapshotItem[] = [];
  readonly #refs: DoomedRef[] = [];
  readonly #removals = new Set<Removal>();
  /** The files in the session's own commits and stashes that would go. */
  readonly #ownRecorded: string[] = [];
  readonly #precautions: Precautions;
  #isFullyKnown = true;
  #isPersonal = false;

  constructor(private readonly means: AssessmentDeps) {
    this.#precautions = new Precautions(means);
  }

  async assess(effects: readonly Effect[]): Promise<Assessment> {
    const steps: FileStep[] = [];
    const all = withDroppedSavesUndone(effects);
    const before = { effects: [] as Effect[], steps };
    for (const [at, effect] of all.entries()) {
      try {
        for (const step of await stepsOf(effect, before, this.means.repositories)) steps.push(step);
        if ('folder' in effect) await this.#judgeGit(effect, all.slice(at + 1));
        else if (effect.kind === 'edit') this.#precautions.beforeEdit(effect);
        else if (effect.kind === 'unpack') steps.push(...(await this.#unpacking(effect)));
      } catch (error) {
        this.#admitGap(effect.segment, messageOf(error));
      }
      before.effects.push(effect);
    }
    await this.#judgeFiles(steps);

    const bytes = this.#needed.reduce((sum, wanted) => sum + wanted.bytes, 0);
    const fits = this.#isFullyKnown && (bytes === 0 || bytes <= this.means.room());
    if (!fits && this.#matches.length === 0) {
      const segment = [...this.#removals][0]?.segment ?? '';
      this.#raise('snapshot-failed', segment, `${summariseLosses(this.#losses)}, too large to save`);
    }
    const matches = fits ? this.#matches : this.#matches.map((match) => ({ ...match, beyondUndo: true }));
    const { spare, extras, absorbed, takesStagedWork, takesOutput } = this.#precautions;
    const isOverwrite = this.#refs.length === 0 && [...this.#removals].every(({ cause }) => cause === 'overwrite');
    return {
      losses: this.#losses,
      matches,
      destroys: pathsOf(this.#losses).concat(this.#ownRecorded),
      undoable: !matches.some(({ beyondUndo }) => beyondUndo),
      plan: {
        kind: isOverwrite && !takesStagedWork && !takesOutput ? 'overwrite' : 'destruction',
        needed: this.#needed,
        spare: [...this.#spare, ...spare],
        extras,
        absorbed,
        refs: this.#refs,
        deleted: steps.filter((step): step is Removal => step.kind === 'removal' && this.#isWorthWalking(step)),
        isOverwrite,
        isPersonal: this.#isPersonal || takesStagedWork,
        isOwnRewrite:
          !takesStagedWork &&
          [...this.#removals].every(({ cause, path }) => cause === 'overwrite' && this.means.wroteLast(path)),
        isComplete: this.#isFullyKnown,
      },
    };
  }

  async #unpacking({ into, archive, segment }: Extract<Effect, { kind: 'unpack' }>): Promise<Removal[]> {
    if (placeOf(into, this.means.scene.places).kind === 'temp' || diskView.list(into).length === 0) return [];
    const files = archive && (await filesUnpackedOver(archive, into));
    if (!files) await this.#precautions.saveOthersWork(into, { ignored: true });
    return replacementOf(files ?? [], segment);
  }

  #isWorthWalking({ cause, takes, path }: Removal): boolean {
    return cause === 'delete' && takes !== 'arrivals' && placeOf(path, this.means.scene.places).kind !== 'temp';
  }

  async #judgeGit(effect: Extract<Effect, { folder: string }>, later: readonly Effect[]): Promise<void> {
    const { repositories, scene } = this.means;
    const repository = statOf(effect.folder) && repositories.holding(effect.folder);
    if (effect.kind === 'git-push') {
      this.#matches.push(...(await judgePush(effect, repository, scene.protectedBranches)));
      return;
    }
    if (!repository || placeOf(repository.root, scene.places).kind === 'temp') return;
    if (effect.kind === 'git-unstage') return this.#precautions.beforeUnstaging(effect, repository);
    if (effect.kind === 'git-commit-or-stash') return this.#precautions.beforeRecording(effect, later, repository);

    const gone = this.#refs.filter(({ kind }) => kind === 'branch').map(({ name }) => name);
    const stakes = await historyStakesOf(effect, { gone, later }, repository, this.means);
    if (!stakes) return;
    this.#refs.push(...stakes.refs);
    this.#losses.push(...stakes.losses);
    this.#isPersonal ||= !stakes.ownFiles;
    if (stakes.match) this.#matches.push(stakes.match);
    if (effect.kind !== 'git-delete-branch') for (const path of stakes.ownFiles ?? []) this.#ownRecorded.push(path);
  }

  async #judgeFiles(steps: readonly FileStep[]): Promise<void> {
    const { scene, repositories, moves } = this.means;
    const course = new StepSimulator(steps);
    const survey = new Scan(scene.places, repositories, moves, MAX_FILES);
    await survey.examine(course.regionsAtRisk());

    const casualties = await findLostFiles(survey, course, this.means);
    for (const { loss, wanted, fate } of casualties) {
      (loss ? this.#needed : this.#spare).push(...wanted);
      if (loss) this.#losses.push(loss);
      this.#isPersonal ||= !!loss && loss.owner !== 'agent';
      this.#removals.add(fate.removal);
    }
    this.#precautions.beforeLosingOutput(survey.output, course);
    this.#matches.push(...lossMatches(casualties, scene.places));

    const isNamedDisposable = namedDisposable(scene.disposablePaths, scene.places);
    for (const repository of survey.histories) {
      const fate = course.outcomeFor({ path: repository.checkout.commonFolder, entry: 'folder', git: 'ignored' });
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

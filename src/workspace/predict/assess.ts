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
import { statOf } from '../../storage/disk/disk-view';
import type { Checkout } from '../disk/locate';
import { walk, type Region } from '../disk/walk';
import { wholeHistoryOf, type DoomedRef } from '../git/history';
import { judgePush } from '../git/pushes';
import type { Repository } from '../git/repository';
import { maxBytesOf } from '../objects/room';
import { MAX_FILE_BYTES } from '../scan/saver';
import { filesUnpacked } from './archives';
import type { AssessmentDeps } from './deps';
import { withDroppedSavesUndone } from './dropped-stashes';
import { guardsBrokenByGit, guardsBrokenByUnpacking } from './guarded-files';
import { historyStakesOf } from './history-stakes';
import { Inventory } from './inventory';
import { isSweep, lossMatches, pathsOf, pathTarget } from './loss-matches';
import { findLostFiles, type LostFile } from './lost-files';
import { StepSimulator, type FileStep, type Removal } from './step-simulator';
import { replacementOf, stepsOf } from './steps';

/** The most uncommitted files that one report lists and one snapshot saves. */
export const MAX_FILES = 20_000;

export type WantedFile = Pick<LostFile, 'path' | 'bytes' | 'text'>;

/** What must be saved before an action runs. The journal's scan does the saving. */
export interface SavePlan {
  kind: 'destruction' | 'overwrite';
  /** The action may not run unasked without these. */
  needed: WantedFile[];
  /** Saved if they fit: the session's own files, and what git or a copy should hold anyway. */
  spare: WantedFile[];
  /** It passes on evidence that these can be had again. */
  replaceable: string[];
  refs: DoomedRef[];
  /** The checkouts in which it discards something or moves a ref. */
  checkouts: Checkout[];
  /** What it deletes, whose folders and clean files are saved too if there is room. */
  deleted: Region[];
  isOverwrite: boolean;
  /** It takes whatever is uncommitted, and names none of that. */
  sweeps: boolean;
  /** It takes work that is not the acting session's own. */
  isPersonal: boolean;
  isComplete: boolean;
}

export interface Assessment {
  losses: Loss[];
  matches: Match[];
  /** Every path whose unsaved content would go, also where that passes after a snapshot. */
  destroys: string[];
  /** Whether a snapshot can bring back all that would be lost. */
  undoable: boolean;
  plan: SavePlan;
}

/** Works out what one action would lose. Changes nothing. */
export class Assessor {
  readonly #losses: Loss[] = [];
  readonly #matches: Match[] = [];
  readonly #needed: WantedFile[] = [];
  readonly #spare: WantedFile[] = [];
  readonly #replaceable: string[] = [];
  readonly #checkouts = new Map<string, Checkout>();
  readonly #refs: DoomedRef[] = [];
  readonly #removals = new Set<Removal>();
  /** The files in the session's own commits and stashes that would go. */
  readonly #ownRecorded: string[] = [];
  #takesOutput = false;
  #isFullyKnown = true;
  #isPersonal = false;

  constructor(private readonly deps: AssessmentDeps) {}

  async assess(effects: readonly Effect[]): Promise<Assessment> {
    const steps: FileStep[] = [];
    const all = withDroppedSavesUndone(effects);
    const before = { effects: [] as Effect[], steps };
    for (const [at, effect] of all.entries()) {
      try {
        const own = await stepsOf(effect, before, this.deps.repositories);
        for (const step of own) steps.push(step);
        if ('folder' in effect) await this.#judgeGit(effect, own, all.slice(at + 1));
        else if (effect.kind === 'unpack') steps.push(...(await this.#unpacking(effect)));
      } catch (error) {
        this.#admitGap(effect.segment, messageOf(error));
      }
      before.effects.push(effect);
    }
    await this.#judgeFiles(steps);

    const bytes = this.#needed.reduce((sum, wanted) => sum + wanted.bytes, 0);
    const fits =
      this.#isFullyKnown &&
      bytes <= maxBytesOf(this.deps.context.policy.snapshots) &&
      this.#needed.every((wanted) => wanted.bytes <= MAX_FILE_BYTES);
    if (!fits && this.#matches.length === 0) {
      const segment = [...this.#removals][0]?.segment ?? '';
      this.#raise('snapshot-failed', segment, `${summariseLosses(this.#losses) || 'its files'}, too large to save`);
    }
    const matches = fits ? this.#matches : this.#matches.map((match) => ({ ...match, beyondUndo: true }));
    const removals = [...this.#removals];
    const isOverwrite = this.#refs.length === 0 && removals.every(({ cause }) => cause === 'overwrite');
    const isOwnRewrite = isOverwrite && removals.every(({ path }) => this.deps.ownership.wroteLast(path));
    // Nobody wants the conflicts of a merge that was given up to come back unbidden.
    const isOwnAbort = !this.#isPersonal && effects.some(({ kind }) => kind === 'git-abort');
    return {
      losses: this.#losses,
      matches,
      destroys: pathsOf(this.#losses).concat(this.#ownRecorded),
      undoable: !matches.some(({ beyondUndo }) => beyondUndo),
      plan: {
        kind: (isOverwrite && !this.#takesOutput) || isOwnAbort ? 'overwrite' : 'destruction',
        needed: this.#needed,
        spare: this.#spare,
        replaceable: this.#replaceable,
        checkouts: [...this.#checkouts.values()],
        sweeps: steps.some((step) => step.kind === 'removal' && isSweep(step)),
        refs: this.#refs,
        deleted: steps.filter((step): step is Removal => step.kind === 'removal' && this.#isWorthWalking(step)),
        isOverwrite,
        isPersonal: this.#isPersonal && !isOwnRewrite,
        isComplete: this.#isFullyKnown,
      },
    };
  }

  async #unpacking({ into, archive, keeps, segment }: Extract<Effect, { kind: 'unpack' }>): Promise<Removal[]> {
    const { context } = this.deps;
    if (!archive || placeOf(into, context.places).kind === 'temp') return [];
    const written = ((await filesUnpacked(archive, into)) ?? []).filter((path) => !keeps || !statOf(path));
    this.#matches.push(...guardsBrokenByUnpacking(written, segment, context));
    return replacementOf(written.filter(statOf), segment);
  }

  #isWorthWalking({ cause, takes, path }: Removal): boolean {
    return cause === 'delete' && takes !== 'arrivals' && placeOf(path, this.deps.context.places).kind !== 'temp';
  }

  async #judgeGit(
    effect: Extract<Effect, { folder: string }>,
    steps: readonly FileStep[],
    later: readonly Effect[],
  ): Promise<void> {
    const { repositories, context } = this.deps;
    const repository = repositories.meantBy(effect);
    if (effect.kind === 'git-push') {
      const isOwnWork = async (commit: string, holders: string[]): Promise<boolean> => {
        const ref = { kind: 'branch', folder: effect.folder, name: commit, commit } as const;
        return !!repository && !!(await this.deps.ownership.ownFilesIn({ ref, holders }, repository));
      };
      this.#matches.push(...(await judgePush(effect, repository, context.policy, isOwnWork)));
      return;
    }
    if (!repository || placeOf(repository.folder, context.places).kind === 'temp') return;
    this.#checkouts.set(repository.root, repository.checkout);
    this.#matches.push(...(await guardsBrokenByGit(effect, steps, repository, context)));

    const gone = this.#refs.filter(({ kind }) => kind === 'branch').map(({ name }) => name);
    const stakes = await historyStakesOf(effect, { gone, later }, repository, this.deps);
    if (!stakes) return;
    this.#refs.push(...stakes.refs);
    this.#losses.push(...stakes.losses);
    this.#isPersonal ||= !stakes.ownFiles;
    if (stakes.match) this.#matches.push(stakes.match);
    if (effect.kind !== 'git-delete-branch') for (const path of stakes.ownFiles ?? []) this.#ownRecorded.push(path);
  }

  async #judgeFiles(steps: readonly FileStep[]): Promise<void> {
    const { context, repositories, ownership } = this.deps;
    const simulator = new StepSimulator(steps);
    const inventory = new Inventory(context.places, repositories, () => ownership.movedWork(), MAX_FILES);
    await inventory.examine(simulator.regionsAtRisk());

    const lostFiles = await findLostFiles(inventory, simulator, this.deps);
    for (const { loss, path, bytes, text, outcome, mustBeSaved } of lostFiles) {
      // The agent's own scratch goes unsaved, and unasked, if it does not fit.
      (mustBeSaved || (loss && loss.owner !== 'agent') ? this.#needed : this.#spare).push({ path, bytes, text });
      if (mustBeSaved) this.#replaceable.push(path);
      if (loss) this.#losses.push(loss);
      this.#isPersonal ||= !!loss && loss.owner !== 'agent';
      this.#removals.add(outcome.removal);
    }
    this.#takesOutput = [...inventory.output].some((path) => {
      const cause = simulator.outcomeFor({ path, entry: 'file', git: 'ignored' })?.removal.cause;
      return cause !== undefined && cause !== 'overwrite' && !ownership.wroteLast(path);
    });
    this.#matches.push(...lossMatches(lostFiles, context.places));

    const isNamedDisposable = namedDisposable(context.policy.disposable.paths, context.places);
    for (const repository of inventory.histories) {
      const outcome = simulator.outcomeFor({ path: repository.checkout.commonFolder, entry: 'folder', git: 'ignored' });
      if (!outcome || outcome.survives || outcome.removal.cause !== 'delete' || isNamedDisposable(repository.root))
        continue;
      await this.#judgeDeletedRepository(repository, outcome.removal).catch((error: unknown) =>
        this.#admitGap(outcome.removal.segment, messageOf(error)),
      );
    }
    const removals = steps.filter((step) => step.kind === 'removal');
    for (const [path, cause] of inventory.gaps) {
      const removal = removals.find((step) => isWithin(path, step.path)) ?? removals.at(-1);
      if (removal && !isNamedDisposable(path)) this.#admitGap(removal.segment, `${path}: ${cause}`);
    }
  }

  async #judgeDeletedRepository(repository: Repository, removal: Removal): Promise<void> {
    const losses = await wholeHistoryOf(repository);
    if (losses.length === 0) return;
    const { root, commonFolder } = repository.checkout;
    const owner = this.deps.ownership.ownerOfHistory(repository.checkout);
    this.#losses.push(...losses);
    this.#removals.add(removal);
    // In the workspace, the journal's packs hold its history.
    const isFollowed = placeOf(root, this.deps.context.places).kind === 'workspace';
    const isListed =
      isFollowed ||
      walk(commonFolder, MAX_FILES, (path, kind) => {
        if (kind !== 'other')
          (owner === 'agent' ? this.#spare : this.#needed).push({
            path,
            bytes: kind === 'file' ? (statOf(path)?.size ?? 0) : 0,
          });
        return 'enter';
      });
    this.#isFullyKnown &&= isListed;
    if (owner === 'agent') return;
    this.#isPersonal = true;
    const within = canBeDisposable(root, this.deps.context.places) ? [pathTarget(root)] : [];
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

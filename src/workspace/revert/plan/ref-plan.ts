import type { Checkout } from '../../disk/locate';
import { BRANCH, commitIn, STASH } from '../../git/checkout-state';
import { runGitIn } from '../../git/git';
import { groupBy } from '../../group-by';
import { notTakenBack } from '../../history/in-effect';
import type { LoggedGitChange } from '../../log/changes';
import { GONE_FROM_GIT, type GitPlanning } from './git-planning';
import type { Left } from '../request';
import { nameOfStep } from '../git-text';
import { numbersOf, walkBack } from './walk-back';

/** These say how the repository is stored, which setting them back would not change. */
const FORMAT_SETTING = /^config (?:extensions\.|core\.repositoryformatversion$)/;

/** How far a branch or HEAD goes back. */
export interface Retreat {
  chain: readonly LoggedGitChange[];
  present: string | null;
  /** How many of the changes stay, counted from the first. */
  stay: number;
  why?: Omit<Left, 'path'>;
  /** What stays may be the person's own doing, so the files that it committed stay too. */
  keepsFiles?: boolean;
}

const UNCERTAIN_COMMIT = 'it moved while a command ran that did not name it, which may have been your doing';

export function valueAfter({ chain, present, stay }: Retreat): string | null {
  const first = chain[stay];
  return first ? first.before : present;
}

/** Tags, stashes and settings, on which no file depends. */
export function planNames(
  planning: GitPlanning,
  changes: readonly LoggedGitChange[],
  names: Record<string, string>,
): void {
  for (const [name, chain] of groupBy(changes, (change) => change.name)) {
    const [present, wanted] = [names[name] ?? null, chain[0]?.before ?? null];
    if (planning.isKept(name)) continue;
    if (FORMAT_SETTING.test(name)) planning.settle(chain);
    else if (present !== wanted && planning.missing.has(commitIn(name, wanted) ?? ''))
      planning.leave(nameOfStep({ root: '', name }), GONE_FROM_GIT);
    else if (present === wanted || planning.options.force || walkBack(chain, present) === 0)
      planning.revert(chain, present);
    else
      planning.leave(nameOfStep({ root: '', name }), 'it has been changed since', {
        canForce: true,
        isHarmless: wanted === null,
      });
  }
}

/** Decides how far each branch of one repository can go back. */
export class BranchPlanner {
  readonly retreats = new Map<string, Retreat>();

  constructor(
    private readonly planning: GitPlanning,
    private readonly repository: Checkout,
    private readonly names: Record<string, string>,
  ) {}

  async decide(changes: readonly LoggedGitChange[]): Promise<void> {
    for (const [name, chain] of groupBy(changes, (change) => change.name)) {
      const present = this.names[name] ?? null;
      this.retreats.set(name, { chain, present, ...(await this.#howFar(name, chain, present)) });
    }
    for (const [name, retreat] of this.retreats) {
      const why = await this.#whyNotMove(name, retreat);
      if (why) Object.assign(retreat, { stay: retreat.chain.length, why });
    }
  }

  valueAfter(name: string): string | null {
    const retreat = this.retreats.get(name);
    return retreat ? valueAfter(retreat) : (this.names[name] ?? null);
  }

  /** Adds the steps, once it is known which branches stay checked out. */
  finish(): void {
    for (const [name, retreat] of this.retreats)
      addRetreat(this.planning, name, retreat, this.repository.root, this.names);
  }

  async #howFar(
    name: string,
    chain: readonly LoggedGitChange[],
    present: string | null,
  ): Promise<Omit<Retreat, 'chain' | 'present'>> {
    const { options, lost } = this.planning;
    if (this.planning.isKept(name)) return { stay: chain.length, keepsFiles: true };
    if (options.force || present === chain[0]?.before) return { stay: 0 };
    const reached = walkBack(chain, present);
    for (const [at, { number, evidence, before, after }] of [...chain.entries()].slice(reached).reverse()) {
      if (evidence !== 'during' || lost.has(number) || after === null) continue;
      const earlier =
        before === null ? this.#tips((other) => (other === name ? null : this.#valueBefore(other))) : [before];
      if ((await this.#commitsIn(after, earlier)).length > 0)
        return { stay: at + 1, why: { reason: UNCERTAIN_COMMIT, canForce: true }, keepsFiles: true };
    }
    const why = { reason: 'it has moved since', canForce: true, isHarmless: chain[0]?.before === null };
    return reached === 0 ? { stay: 0 } : { stay: reached, why };
  }

  async #whyNotMove(name: string, retreat: Retreat): Promise<Retreat['why']> {
    const { options, lost, missing } = this.planning;
    const { chain, present, stay } = retreat;
    const wanted = valueAfter(retreat);
    if (wanted === present) return undefined;
    if (wanted !== null && missing.has(wanted)) return { reason: GONE_FROM_GIT };
    if (present === null) return undefined;
    const orphans = await this.#othersCommitsIn(present, chain);
    if (options.force && orphans.length > 0) this.#keepOnSpare(name, present);
    if (options.force) return undefined;
    if (chain.slice(stay).some(({ number }) => lost.has(number))) {
      if (orphans.length > 0) this.#keepOnSpare(name, present);
      return undefined;
    }
    if (orphans.length > 0)
      return { reason: "no other branch holds commits on it that are not the agent's", canForce: true };
    const base = wanted === null ? this.#tips((other) => (other === name ? null : this.#valueBefore(other))) : [wanted];
    const [all, local] = await Promise.all([
      this.#commitsIn(present, base),
      this.#commitsIn(present, base, '--remotes'),
    ]);
    return all.length === local.length
      ? undefined
      : { reason: 'a remote has its newer commits', canForce: true, isHarmless: true };
  }

  /** The commits that nothing would hold afterwards, and that someone else has had on a branch since the first change. */
  async #othersCommitsIn(tip: string, chain: readonly LoggedGitChange[]): Promise<string[]> {
    const { store, selection } = this.planning;
    const holders = this.#tips((name) => this.valueAfter(name));
    const orphans = await this.#commitsIn(tip, holders, '--remotes');
    if (orphans.length === 0) return [];
    const selected = new Set(numbersOf(selection.changes.git));
    const reverts = new Set(numbersOf(store.log.operations.reverts(selection.subject.workspace)));
    const since = store.log.changes.since(selection.subject.workspace, { number: chain[0]?.number });
    const others = notTakenBack(store, { files: [], databases: [], git: since.git })
      .git.filter(
        ({ number, operation, name }) => !selected.has(number) && !reverts.has(operation) && !name.startsWith(STASH),
      )
      .flatMap(({ name, before, after }) => [commitIn(name, before), commitIn(name, after)])
      .filter((commit) => commit !== undefined);
    const own = new Set(
      others.length === 0 ? orphans : await this.#commitsIn(tip, [...holders, ...others], '--remotes'),
    );
    const session = selection.operations[0]?.session ?? '';
    return orphans.filter((commit) => !own.has(commit) && !store.log.sessions.isOwnCommit(commit, session));
  }

  #keepOnSpare(name: string, commit: string): void {
    const spare = `${name}-at-${commit.slice(0, 8)}`;
    if (this.names[spare] === undefined)
      this.planning.plan.steps.push({
        root: this.repository.root,
        name: spare,
        before: null,
        after: commit,
        reverts: [],
      });
  }

  #valueBefore(name: string): string | null {
    const first = this.planning.selection.changes.git.find(
      (change) => change.root === this.repository.root && change.name === name,
    );
    return first ? first.before : (this.names[name] ?? null);
  }

  #tips(valueOf: (name: string) => string | null): string[] {
    const changed = this.planning.selection.changes.git.flatMap(({ root, name }) =>
      root === this.repository.root ? [name] : [],
    );
    const branches = [...new Set([...Object.keys(this.names), ...changed])].filter((name) => name.startsWith(BRANCH));
    return branches.map(valueOf).filter((tip) => tip !== null);
  }

  async #commitsIn(tip: string, without: readonly string[], ...alsoWithout: string[]): Promise<string[]> {
    const input = [tip, ...without.map((commit) => `^${commit}`), ''].join('\n');
    const output = await runGitIn(
      this.repository,
      ['rev-list', '--ignore-missing', '--stdin', '--not', ...alsoWithout],
      { input },
    );
    return String(output).split('\n').filter(Boolean);
  }
}

/** Commits that were lost from a branch which cannot go back come back on a branch of their own. */
export function addRetreat(
  planning: GitPlanning,
  name: string,
  retreat: Retreat,
  repository: string,
  names: Record<string, string>,
): void {
  const { chain, present, stay, why } = retreat;
  planning.revert(chain.slice(stay), present);
  const short = name.startsWith(BRANCH) ? name.slice(BRANCH.length) : name;
  const stayed = chain.slice(0, stay).filter(({ number, operation, before }) => {
    const commit = commitIn(name, before);
    if (!why || !planning.lost.has(number) || commit === undefined || planning.missing.has(commit)) return true;
    const spare = `${short.replaceAll('/', '-')}-before-${planning.store.log.operations.get(operation)?.id ?? commit.slice(0, 8)}`;
    const isPlanned = planning.plan.steps.some((step) => step.name === BRANCH + spare);
    if (isPlanned || (names[BRANCH + spare] ?? commit) !== commit) return true;
    if (names[BRANCH + spare]) planning.settle([{ number }]);
    else
      planning.plan.steps.push({
        root: repository,
        name: BRANCH + spare,
        before: null,
        after: commit,
        reverts: [number],
      });
    planning.plan.notes.push(
      `Not taken back: ${short} has changed since, so its old commits are on the new branch ${spare}.`,
    );
    return false;
  });
  if (why && stayed.length > 0) planning.plan.left.push({ path: nameOfStep({ root: repository, name }), ...why });
}

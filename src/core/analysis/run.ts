import { CATEGORIES, type Category } from '../category';
import type { Added, Analysis, Bookmark, Committed, Effect, OutgoingPush, WalkedEntry } from '../effect';
import { withMade, type Made } from '../arbiter/made';
import type { Pattern } from '../rules/pattern';
import type { Match } from '../rules/rule';
import type { Excerpt } from '../secrets/excerpt';
import { messageOf } from '../text';
import type { AnalysisContext } from './context';
import { PlannedDisk } from './files/planned-disk';
import { display, numberedToken, token, type TokenKind } from './values';

export const LIMITS = {
  commandLength: 1024 * 1024,
  scriptBytes: 256 * 1024,
  /** Programs, scripts and substitutions inside one another. */
  depth: 48,
  /** Roughly, simple commands followed. */
  work: 40_000,
  /** Words from one glob or brace. */
  words: 2000,
  matches: 200,
  faults: 20,
} as const;

export type Language = 'bash' | 'powershell' | 'cmd' | 'python' | 'javascript' | 'ruby' | 'perl' | 'php';

/** The entries below `root` that a search would list. */
export interface FileSelection {
  root: string;
  accepts: (entry: WalkedEntry) => boolean;
  /** Every entry listed has a name that fits one of these. Absent if any name may be listed. */
  names?: readonly string[];
  /** It lists all that it accepts, and not some of that. */
  isExact?: boolean;
  /** It comes from git's index. */
  isTracked?: boolean;
}

export interface GitState {
  branch?: string;
  /** The action goes on even if the switch to `branch` fails. */
  mayHaveStayed?: boolean;
  /** A new branch or tag holds the current commit. */
  isBookmarked?: boolean;
  bookmarks?: Bookmark[];
  /** Where a reset that keeps the files has moved the branch. */
  rewoundTo?: string;
  added?: Added;
  /** The changes to all tracked files have been staged. */
  hasUpdated?: boolean;
  /** What the action's commits have taken so far. */
  committed?: Committed[];
  /** Whether everything has been staged, or anything unstaged. */
  index?: 'whole' | 'reset';
}

export class LimitReached extends Error {}

/** All that one analysis has found so far. */
export class Run {
  readonly disk: PlannedDisk;
  /** The folders whose entries a `*` has listed. */
  readonly starred = new Set<string>();
  /** What earlier git commands of this action have done, by the folder that they ran in. */
  readonly gitStates = new Map<string, GitState>();
  /** The lines of env files that tokens stand for. */
  readonly excerpts = new Map<string, Excerpt>();
  /** The patterns that tokens break if they are shown, in place of `secret-shown`. */
  readonly shownRules = new Map<string, Pattern>();
  /** Where the action's own shell may stand once it has ended. */
  endFolders: string[] = [];
  /** How many programs with work of their own were started, and how many matches there were, repeats included. */
  readonly tally = { programs: 0, matches: 0 };
  /** The files that a Makefile says how to make again. */
  readonly remade = new Set<string>();
  /** Files on other machines, as `host:path`, that the action itself put there. */
  readonly sentFiles = new Set<string>();
  /** The matches for single files on other machines, which lapse if the action puts a new file in their place. */
  readonly #replaceable = new Map<string, string[]>();
  /** What an earlier `docker context use` chose. */
  dockerContext: string | undefined;
  readonly outgoing: OutgoingPush[] = [];
  readonly #makes = new Map<string, Made>();
  readonly #effects: Effect[] = [];
  readonly #matches = new Map<string, Match>();
  readonly #rules = new Set<string>();
  pushes = false;
  changesRemote = false;
  readonly databases = new Set<string>();
  readonly gitVerbs = new Set<string>();
  leavesProgram = false;
  readonly #resources = new Set<string>();
  readonly #selections = new Map<string, FileSelection>();
  readonly #faults = new Set<string>();
  readonly #segments = new Map<string, number>();
  #lastEffect: string | undefined;
  #category: Category = 'ReadOnly';
  #work = 0;
  #serial = 0;

  constructor(
    /** The action as a person reads it. Every segment is a part of this. */
    readonly text: string,
    readonly context: AnalysisContext,
  ) {
    this.disk = new PlannedDisk(context.disk, context.places.home);
  }

  /** Past half the budget, loops and script files are cut short, to keep the rest for the command itself. */
  get isOverHalfBudget(): boolean {
    return this.#work > LIMITS.work / 2;
  }

  get work(): number {
    return this.#work;
  }

  /** A run that has found nothing, with what is left of this one's budget. */
  fork(): Run {
    const run = new Run(this.text, this.context);
    run.spend(this.#work);
    return run;
  }

  spend(work: number): void {
    this.#work += work;
    if (this.#work > LIMITS.work) throw new LimitReached('takes too many steps to follow');
  }

  /** A number that no earlier call gave. */
  nextSerial(): number {
    return ++this.#serial;
  }

  note(category: Category): void {
    if (CATEGORIES.indexOf(category) > CATEGORIES.indexOf(this.#category)) this.#category = category;
  }

  touch(path: string): void {
    this.#resources.add(path);
  }

  /** A token that breaks the pattern's rule if it is shown. It is this pattern's alone, so it excuses no other. */
  secretOf(pattern: Pattern, kind: TokenKind, label: string): string {
    const secret = numberedToken(kind, label, this.nextSerial());
    this.shownRules.set(secret, pattern);
    return secret;
  }

  noteMade(made: Made): void {
    this.#makes.set(`${made.kind} ${made.name} ${made.from ?? ''}`, made);
  }

  /** Whether this action, or an earlier call of its session, made it. */
  hasMade(kind: Made['kind'], name: string): boolean {
    const made =
      this.#makes.get(`${kind} ${name} `) ?? this.context.made?.find((old) => old.kind === kind && old.name === name);
    return made !== undefined && !made.isGone;
  }

  /** Core cannot log, so an error that it carries on past goes back with the result. */
  addFault(what: string, error: unknown): void {
    if (this.#faults.size < LIMITS.faults) this.#faults.add(`${display(what)}: ${messageOf(error)}`);
  }

  addEffect(effect: Effect): void {
    const key = this.#keyOf(effect);
    this.spend(key.length / 2000);
    if ('only' in effect || key !== this.#lastEffect) this.#effects.push(effect);
    this.#lastEffect = 'only' in effect ? undefined : key;
  }

  addMatch(match: Match, unlessReplaced?: string): void {
    this.tally.matches++;
    if (this.#matches.size >= LIMITS.matches && this.#rules.has(match.rule)) {
      // One stands for all the rest. It has no `within`, so no disposable target can excuse them.
      this.#matches.set(match.rule, { rule: match.rule, segment: match.segment, beyondUndo: match.beyondUndo });
      return;
    }
    this.#rules.add(match.rule);
    const key = this.#keyOf(match);
    this.#matches.set(key, match);
    if (unlessReplaced)
      this.#replaceable.set(
        unlessReplaced,
        [...(this.#replaceable.get(unlessReplaced) ?? []), key].slice(-LIMITS.matches),
      );
  }

  noteReplaced(file: string): void {
    for (const key of this.#replaceable.get(file) ?? []) this.#matches.delete(key);
  }

  /** A segment may be the whole command, so a key holds its number and not its text. */
  #keyOf(found: Effect | Match): string {
    const segment = this.#segments.get(found.segment) ?? this.#segments.size;
    this.#segments.set(found.segment, segment);
    return JSON.stringify({ ...found, segment });
  }

  /** A token that stands for the selection wherever it is passed. */
  select(selection: FileSelection): string {
    const name = token('selection', `<search ${this.nextSerial()} of ${display(selection.root)}>`);
    this.#selections.set(name, selection);
    return name;
  }

  /** The word for an unknown part of a selection. Any other word stays as it is. */
  loosened(word: string): string {
    const selection = this.selection(word);
    return selection?.isExact ? this.select({ ...selection, isExact: false }) : word;
  }

  selection(word: string): FileSelection | undefined {
    return this.#selections.get(word);
  }

  result(): Analysis {
    return {
      category: this.#category,
      effects: this.#effects,
      matches: [...this.#matches.values()],
      outgoing: this.outgoing,
      makes: withMade([], [...this.#makes.values()]),
      resources: [...this.#resources],
      pushes: this.pushes,
      changesRemote: this.changesRemote,
      ...(this.databases.size > 0 && { databases: [...this.databases] }),
      gitVerbs: [...this.gitVerbs],
      leavesProgram: this.leavesProgram,
      endFolders: this.endFolders,
      faults: [...this.#faults],
    };
  }
}

import type { Category } from '../category';
import type { Analysis, FileChange, GitChange, GitStore } from '../effect';
import type { Places } from '../places';
import { detailsOf } from '../rules/pattern';
import type { Match, Target } from '../rules/rule';
import type { RuleId } from '../rules/rule-id';
import { isOnSomeHost, onHost } from '../rules/targets';
import { ENVIRONMENT_VIEW, maskedView } from '../secrets/excerpt';
import { truncate } from '../text';
import { isWindowsPath, resolvePath, windowsSpelling } from './paths';
import { LimitReached, LIMITS, type Language, type Run } from './run';
import { display, ENVIRONMENT, secretsIn, UNSPLIT_ENVIRONMENT } from './values';

/** Another machine or a container. */
export interface Site {
  name: string;
  /** What a person could name as disposable to cover all that happens there. */
  within: Target[];
  /** The machine that it is on, if that is not its name. `localhost` for a container on this one. */
  machine?: string;
  /** A new container, whose own files are worth nothing. */
  isThrowaway?: boolean;
  /** Folders there that are really a local folder or a named volume. */
  mounts?: readonly { at: string; source: string; isVolume: boolean }[];
}

interface Segment {
  text: string;
  outer?: Segment;
  /** The text itself if the action holds it, else the nearest outer one that it does. */
  shown?: string;
}

export interface Details extends Omit<Match, 'rule' | 'segment'> {
  /** The match lapses if the action goes on to put a new file here. */
  unlessReplaced?: string;
}
export type Program = (scope: AnalysisScope, args: readonly string[], name: string) => void;
/** Each key is a list of program names with spaces between them. */
export type Programs = Record<string, Program>;

/** The parts that call one another in a circle, handed in so that the modules do not. */
export interface Readers {
  program(scope: AnalysisScope, argv: readonly string[]): void;
  /** `args` starts with the script's own name. */
  code(scope: AnalysisScope, language: Language, text: string, args: readonly string[]): void;
}

type Changes = Partial<
  Pick<
    AnalysisScope,
    | 'cwd'
    | 'env'
    | 'input'
    | 'output'
    | 'site'
    | 'inScript'
    | 'isPrecondition'
    | 'decidesOutcome'
    | 'cleanRecipe'
    | 'gitStore'
    | 'depth'
    | 'part'
  >
>;

/** Where one part of an action runs, and the means to report what it does. */
export class AnalysisScope {
  cwd: string;
  env: ReadonlyMap<string, string> = new Map();
  /** Standard input, if any was given. */
  input: string | undefined;
  /** Collects standard output. Without it, output goes to the model. */
  output: string[] | undefined;
  site: Site | undefined;
  /** In a script file, whose doubts are not worth a question. */
  inScript = false;
  /** Nothing later in the action runs unless this command succeeds. */
  isPrecondition = false;
  /** The action fails if this command does. */
  decidesOutcome = false;
  /** The file whose clean recipe is being followed. */
  cleanRecipe: string | undefined;
  /** A built-in pattern has said what this program destroys, so its reader need not guess. */
  isJudged = false;
  /** The repository that `--git-dir` or `--work-tree` named. */
  gitStore: GitStore | undefined;
  depth = 0;
  part: Segment;

  constructor(
    readonly run: Run,
    private readonly readers: Readers,
  ) {
    this.cwd = run.context.cwd;
    this.part = { text: run.text, shown: run.text };
  }

  get places(): Places {
    return this.run.context.places;
  }

  /** Nothing for this machine itself. */
  get machine(): string | undefined {
    return this.site?.machine ?? this.site?.name;
  }

  /** The part of the action's text that this scope stands for. */
  get segment(): string {
    return this.#shown(this.part);
  }

  with(changes: Changes): AnalysisScope {
    return Object.assign(new AnalysisScope(this.run, this.readers), this, changes);
  }

  /** For a narrower part of the action. `isVerbatim` saves the search when the text was cut from the action. */
  at(text: string, isVerbatim = false): AnalysisScope {
    return this.with({ part: { text, outer: this.part, shown: isVerbatim ? text : undefined } });
  }

  deeper(): AnalysisScope {
    if (this.depth >= LIMITS.depth) throw new LimitReached('is nested too deeply');
    this.run.spend(1);
    return this.with({ depth: this.depth + 1 });
  }

  in(folder: string | undefined): AnalysisScope {
    return folder === undefined ? this : this.with({ cwd: this.resolve(folder) });
  }

  withVariables(entries: Iterable<readonly [string, string]>): AnalysisScope {
    return this.with({ env: new Map([...this.env, ...entries]) });
  }

  /** Without looking at the disk. */
  resolve(typed: string): string {
    this.run.spend((this.cwd.length + typed.length) / 500);
    const isWindows = !this.site && isWindowsPath(this.places.home);
    return resolvePath(this.cwd, isWindows ? fromGitBash(typed, this.places) : typed);
  }

  note(category: Category): void {
    this.run.note(category);
  }

  effect(change: FileChange | GitChange): void {
    this.run.spend(2);
    this.run.addEffect({ ...change, segment: this.segment });
  }

  match(
    rule: RuleId,
    { detail, destroys, within, beyondUndo, database, alternative, unlessReplaced }: Details = {},
  ): void {
    const named = (targets: Target[]): Target[] => targets.map(({ kind, name }) => ({ kind, name: display(name) }));
    // Elsewhere, "localhost" and a local path mean something other than what the person named.
    const holders = this.site
      ? [...(within ?? []).filter(isOnSomeHost), ...this.site.within].map((target) => onHost(target, this.machine))
      : (within ?? []);
    this.run.addMatch(
      {
        rule,
        segment: this.segment,
        ...(detail !== undefined && { detail: truncate(display(detail), 300) }),
        ...(destroys?.length && { destroys: named(destroys) }),
        ...(holders.length > 0 && { within: named(holders) }),
        ...(beyondUndo !== undefined && { beyondUndo }),
        ...(database !== undefined && { database }),
        ...(this.site && { site: display(this.site.name) }),
        ...(!this.site && this.cwd !== this.run.context.cwd && { folder: display(this.cwd) }),
        ...(alternative !== undefined && { alternative: display(alternative) }),
      },
      unlessReplaced,
    );
  }

  unreadable(detail: string): void {
    if (!this.inScript) this.match('unreadable', { detail });
  }

  print(text: string): void {
    if (this.output) return void this.output.push(text);
    for (const secret of secretsIn(text)) {
      const excerpt = this.run.excerpts.get(secret);
      const pattern = this.run.shownRules.get(secret);
      const detail = `shows ${secret}`;
      if (pattern) this.match(pattern.id, { detail, ...detailsOf(pattern), beyondUndo: true });
      else this.match('secret-shown', { detail, alternative: excerpt ? maskedView(excerpt) : this.#insteadOf(secret) });
    }
  }

  /** What needs no approval, for a secret that is in an environment. */
  #insteadOf(secret: string): string | undefined {
    if (secret === ENVIRONMENT || secret === UNSPLIT_ENVIRONMENT) return ENVIRONMENT_VIEW;
    return this.site && display(secret).startsWith('$') ? ENVIRONMENT_VIEW : undefined;
  }

  /** What `work` prints. */
  capture(work: (scope: AnalysisScope) => void): string {
    const output: string[] = [];
    work(this.with({ output }));
    const length = output.reduce((sum, text) => sum + text.length, 0);
    this.run.spend(length / 2000);
    return output.join('');
  }

  /** What `work` would find, without any of it counting for the action. */
  trial(work: (scope: AnalysisScope) => void): Analysis {
    const run = this.run.fork();
    work(Object.assign(this.with({ output: undefined, isPrecondition: false, decidesOutcome: false }), { run }));
    this.run.spend(run.work - this.run.work);
    return run.result();
  }

  runProgram(argv: readonly string[]): void {
    this.run.spend(argv.length / 10);
    if (argv.length > 0) this.readers.program(this.deeper(), argv);
  }

  runCode(language: Language, text: string, args: readonly string[] = []): void {
    this.run.spend(text.length / 200);
    this.readers.code(this.deeper(), language, text, args);
  }

  #shown(part: Segment): string {
    if (part.shown === undefined) {
      this.run.spend(this.run.text.length / 50_000);
      const isOwn = !part.outer || (part.text !== '' && this.run.text.includes(part.text));
      part.shown = isOwn || !part.outer ? part.text : this.#shown(part.outer);
    }
    return part.shown;
  }
}

function fromGitBash(typed: string, { temp }: Places): string {
  return windowsSpelling(typed)
    .replace(/^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/|$)/i, '$1:/')
    .replace(/^\/tmp(?=\/|$)/, () => temp[0] ?? '/tmp');
}

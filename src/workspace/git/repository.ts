import { resolvePath } from '../../core/analysis/paths';
import type { Effect } from '../../core/effect';
import { below } from '../../core/places';
import { nameFromBytes, onDisk, splitAtNul } from '../../storage/disk/byte-names';
import { type Checkout } from '../disk/locate';
import type { GitOptions } from './git';
import { GitError, runGitIn, unlessNone } from './git';
import { unescapeName } from './names';
import {
  absolute,
  parseIndexEntry,
  parseRawChanges,
  parseStatus,
  type IndexEntry,
  type StatusEntry,
  type TreeChange,
} from './output';
import type { Pathspecs } from './pathspecs';

/** Keeps a command line within what Windows allows. */
const MAX_PATHSPEC_CHARACTERS = 16_000;

const REACH = {
  tracked: ['--untracked-files=no'],
  unignored: ['--untracked-files=all'],
  all: ['--untracked-files=all', '--ignored=matching'],
  /** As `all`, but git names an untracked folder without looking into it. */
  folders: ['--untracked-files=normal', '--ignored=matching'],
};

/** The settings that switch a repository's filters off, and the config files that they were worked out from. */
export interface FilterOverrides {
  overrides: string[];
  configFiles: string[];
}

export interface TreeStatus {
  entries: StatusEntry[];
  /** Absent before the first commit. */
  head?: string;
  /** Absent when HEAD is detached. */
  branch?: string;
}

/** Read-only questions to one checkout. None runs a program that its config names. */
export class Repository {
  readonly root: string;
  /** A folder in which git finds this history by itself. */
  readonly folder: string;
  #filters: Promise<FilterOverrides> | undefined;
  #proof: Promise<unknown> | undefined;

  /** `filters` are those that an earlier reading found, if the config has not changed since. */
  constructor(
    readonly checkout: Checkout,
    filters?: FilterOverrides,
  ) {
    this.root = checkout.root;
    this.folder = checkout.isApart ? checkout.gitFolder : checkout.root;
    this.#filters = filters && Promise.resolve(filters);
  }

  /** Selects at least these paths. */
  select(paths: readonly string[]): Pathspecs {
    const pathspecs = paths.map((path) => `:(literal)${below(this.root, path)}`);
    // An argument cannot hold a name that is not UTF-8.
    const isWhole =
      paths.includes(this.root) ||
      paths.some((path) => onDisk(path) !== path) ||
      pathspecs.join(' ').length > MAX_PATHSPEC_CHARACTERS;
    return { folder: this.root, pathspecs: isWhole ? [] : pathspecs };
  }

  async status(selection: Pathspecs, reach: keyof typeof REACH): Promise<StatusEntry[]> {
    return (await this.statusWithHead(selection, reach)).entries;
  }

  async statusWithHead({ folder, pathspecs }: Pathspecs, reach: keyof typeof REACH): Promise<TreeStatus> {
    const format = ['--porcelain=v2', '-z', '--branch', '--no-ahead-behind', '--no-renames', '--ignore-submodules=all'];
    const records = await this.#readTree(folder, ['status', ...format, ...REACH[reach], '--', ...pathspecs]);
    const header = (name: string): string | undefined =>
      records.find((record) => record.startsWith(`# branch.${name} `))?.split(' ')[2];
    const [head, branch] = [header('oid'), header('head')];
    return {
      entries: records.map((record) => parseStatus(this.root, record)).filter((entry) => entry !== undefined),
      head: head === '(initial)' ? undefined : head,
      branch: branch === '(detached)' ? undefined : branch,
    };
  }

  /** Comparing a file with the index would run its clean filter, so every filter is switched off. */
  filters(): Promise<FilterOverrides> {
    return (this.#filters ??= this.#git(this.root, ['config', '--list', '--name-only', '--show-origin', '-z']).then(
      (output) => {
        const records = splitAtNul(output);
        const keys = records.filter((record, at) => at % 2 === 1 && record.startsWith('filter.'));
        const overrides = [...new Set(keys.map((key) => key.slice(0, key.lastIndexOf('.'))))].flatMap((filter) => {
          if (filter.includes('=')) throw new GitError(`the git setting ${filter} cannot be switched off`, undefined);
          return [`${filter}.clean=`, `${filter}.smudge=`, `${filter}.process=`, `${filter}.required=false`];
        });
        const origins = records
          .filter((record) => record.startsWith('file:'))
          .map((origin) => origin.slice('file:'.length));
        return { overrides, configFiles: [...new Set(origins)].map((file) => resolvePath(this.root, file)) };
      },
    ));
  }

  /** The submodules and hidden files among the selection, and any of `alsoThese` that is tracked. */
  async indexEntries({ folder, pathspecs }: Pathspecs, alsoThese: ReadonlySet<string>): Promise<IndexEntry[]> {
    const scope = pathspecs.length > 0 ? pathspecs : [':/'];
    const output = await this.#git(folder, ['ls-files', '-v', '--stage', '--full-name', '-z', '--', ...scope]);
    return splitAtNul(output).flatMap((record) => {
      const isOrdinary = /^[HM] 1[02]/.test(record);
      if (isOrdinary && alsoThese.size === 0) return [];
      const entry = parseIndexEntry(this.root, record);
      return isOrdinary && !alsoThese.has(entry.path) ? [] : [entry];
    });
  }

  async tracked({ folder, pathspecs }: Pathspecs): Promise<string[]> {
    const output = await this.#git(folder, ['ls-files', '--full-name', '-z', '--', ...pathspecs]);
    return splitAtNul(output).map((name) => absolute(this.root, name));
  }

  /** The id of each of these paths in a commit. */
  async blobsIn(commit: string, paths: readonly string[]): Promise<Map<string, string>> {
    const output = await this.#git(this.root, ['ls-tree', '-r', '-z', commit, '--', ...this.select(paths).pathspecs]);
    return new Map(
      splitAtNul(output).map((record) => {
        const tab = record.indexOf('\t');
        return [absolute(this.root, record.slice(tab + 1)), record.slice(record.lastIndexOf(' ', tab) + 1, tab)];
      }),
    );
  }

  /** The files that differ between two commits, each with its id in the second. No id means that it is absent. */
  changes(from: string, to: string, selection?: Pathspecs): Promise<Map<string, string | undefined>> {
    return this.#compare([from, to], selection);
  }

  /** As `changes`, with both sides. No commit stands for an empty tree. */
  async treeChanges(from: string | undefined, to: string | undefined): Promise<Map<string, TreeChange>> {
    const [empty = ''] = from && to ? [] : await this.lines('hash-object', '-t', 'tree', '--stdin');
    return this.#diffTree([from ?? empty, to ?? empty]);
  }

  /** What the commits in a range wrote to these paths, the newest first. */
  async versionsLogged(
    options: readonly string[],
    revisions: readonly string[],
    paths: readonly string[],
  ): Promise<[string, TreeChange][]> {
    const format = ['--format=', '--raw', '-z', '-m', '--root', '--no-abbrev', '--no-renames', '--no-show-signature'];
    const args = ['log', ...format, '--full-history', ...options, '--stdin', '--', ...this.select(paths).pathspecs];
    return parseRawChanges(this.root, await this.#git(this.root, args, { input: `${revisions.join('\n')}\n` }));
  }

  /** The files that only the second commit has, each with its id. */
  additions(from: string, to: string, selection?: Pathspecs): Promise<Map<string, string | undefined>> {
    return this.#compare(['--diff-filter=A', from, to], selection);
  }

  /** Lines added and removed since the last commit. A binary file has none. */
  async changedLines(paths: readonly string[]): Promise<Map<string, { added: number; removed: number }>> {
    const options = ['--numstat', '-z', '--no-renames', '--no-ext-diff', '--no-textconv', '--ignore-submodules'];
    const args = ['diff-index', ...options, 'HEAD', '--', ...this.select(paths).pathspecs];
    return new Map(
      (await this.#readTree(this.root, args)).flatMap((record) => {
        const [, added, removed, name] = /^(\d+)\t(\d+)\t(.*)$/s.exec(record) ?? [];
        return name ? [[absolute(this.root, name), { added: Number(added), removed: Number(removed) }] as const] : [];
      }),
    );
  }

  /** What `git clean` says that it would remove. */
  async cleanable(clean: Extract<Effect, { kind: 'git-clean' }>): Promise<string[]> {
    const options = [
      ...(clean.repositories ? ['-ff'] : []),
      ...(clean.folders ? ['-d'] : []),
      ...{ keep: [], also: ['-x'], only: ['-X'] }[clean.ignored],
      ...clean.excludes.map((pattern) => `--exclude=${pattern}`),
    ];
    const output = await this.#git(clean.folder, ['clean', '--dry-run', ...options, '--', ...clean.pathspecs]);
    const lines = output
      .toString('latin1')
      .split('\n')
      .map((line) => nameFromBytes(Buffer.from(line, 'latin1')));
    return Array.from(lines.join('\n').matchAll(/(?:^|\n)Would remove ([^\n]+)/g), ([, name = '']) =>
      resolvePath(clean.folder, `./${name.startsWith('"') ? unescapeName(name.slice(1, -1)) : name}`),
    );
  }

  /** The untracked files and folders that these lines of a `.gitignore` match. */
  async untrackedMatching(patterns: readonly string[], { folder, pathspecs }: Pathspecs): Promise<string[]> {
    const options = ['--others', '--ignored', '--directory', '--full-name', '-z'];
    const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
    const output = await this.#git(folder, ['ls-files', ...options, ...excludes, '--', ...pathspecs]);
    return splitAtNul(output).map((name) => absolute(this.root, name));
  }

  /** The commit that a revision names, if it names one. */
  async commitOf(revision: string): Promise<string | undefined> {
    if (revision.startsWith('-')) return undefined;
    try {
      return (await this.lines('rev-parse', '--quiet', '--verify', `${revision}^{commit}`))[0];
    } catch (error) {
      // Some unknown revisions, such as a missing upstream, are fatal in spite of --quiet.
      if (!(error instanceof GitError) || error.exitCode === undefined) throw error;
      await this.#proveReadable();
      return undefined;
    }
  }

  /** Nothing when HEAD is detached. */
  async currentBranch(): Promise<string | undefined> {
    return (await this.lines('symbolic-ref', '--quiet', 'HEAD'))[0]?.replace(/^refs\/heads\//, '');
  }

  async countCommits(...range: string[]): Promise<number> {
    return Number((await this.lines('rev-list', '--count', ...range, '--'))[0]);
  }

  /** Each commit in a range or a reflog, with one of `git log`'s placeholders, such as `%at`. */
  async log(placeholder: string, ...range: string[]): Promise<{ commit: string; value: string }[]> {
    const lines = await this.lines('log', '--no-show-signature', `--format=%H ${placeholder}`, ...range, '--');
    return lines.map((line) => ({ commit: line.slice(0, line.indexOf(' ')), value: line.replace(/^\S+ /, '') }));
  }

  /** For commands that read refs and objects only. */
  async lines(...args: string[]): Promise<string[]> {
    const output = await unlessNone(this.#git(this.root, args));
    if (!output) await this.#proveReadable();
    return output?.toString().split('\n').filter(Boolean) ?? [];
  }

  /** A git that cannot read the repository at all fails just as one that finds nothing does. */
  #proveReadable(): Promise<unknown> {
    return (this.#proof ??= this.#git(this.root, ['rev-parse', '--git-dir']));
  }

  #git(folder: string, args: readonly string[], options?: GitOptions): Promise<Buffer> {
    return runGitIn(this.checkout, args, options, folder);
  }

  async #compare(range: readonly string[], selection?: Pathspecs): Promise<Map<string, string | undefined>> {
    return new Map(Array.from(await this.#diffTree(range, selection), ([path, { to }]) => [path, to?.id]));
  }

  async #diffTree(range: readonly string[], selection?: Pathspecs): Promise<Map<string, TreeChange>> {
    const scope = selection?.pathspecs ?? [];
    const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules', ...range, '--', ...scope];
    return new Map(parseRawChanges(this.root, await this.#git(selection?.folder ?? this.root, args)));
  }

  async #readTree(folder: string, args: readonly string[]): Promise<string[]> {
    return splitAtNul(await this.#git(folder, args, { settings: (await this.filters()).overrides }));
  }
}

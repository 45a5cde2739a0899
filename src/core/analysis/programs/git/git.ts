import { quote } from '../../../shell-word';
import { readFile, sendOut } from '../../files/reading';
import { planFolder } from '../../files/writing';
import { matchesGlob } from '../../glob';
import { GNU, Options, WRAPPER } from '../../options';
import { nameOf } from '../../paths';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { token, wordSet } from '../../values';
import { grep } from '../local/filters';
import { checkUnknownProgram } from '../unknown-programs';
import { checkoutsMeantBy } from './checkouts';
import { checkExpiry, filterHistory, HISTORY_SUBCOMMANDS } from './history';
import { MERGING } from './merging';
import { REFS } from './refs';
import { change, noteAdded, noteCommitted, stateOf, type Subcommand } from './repository';
import { showDiff, SHOWING } from './showing';
import { WORKING_TREE } from './working-tree';

const GLOBAL = '-C= -c= --git-dir= --work-tree= --namespace= --config-env= -h|--help -v|--version';
const READS =
  wordSet(`status log diff show blame grep ls-files ls-tree rev-parse rev-list describe shortlog cat-file help
  merge-base check-ignore show-ref for-each-ref name-rev whatchanged version count-objects diff-tree range-diff branch`);
const LISTS =
  /^(?:(?:stash|worktree) (?:list|show)|remote(?: -v| show| get-url|$)|tag(?: -l| --list|$)|config (?:--get|--list|-l)|reflog(?: show| -|$))/;
const USES_NETWORK = wordSet('push pull fetch clone ls-remote');

const commit: Subcommand = (scope, args) => {
  const options = new Options(
    args,
    '-m|--message= -F|--file= -C= -c= -t= -u? -S? -a|--all -n|--no-verify --author= --date=',
    GNU,
  );
  if (options.has('--no-verify')) scope.match('no-verify');
  if (options.has('--dry-run')) return;
  change(scope, { kind: 'git-commit-or-stash' });
  noteCommitted(scope, options.operands, options.has('--all'));
  Object.assign(stateOf(scope), { isBookmarked: false, rewoundTo: undefined, added: undefined });
  const untracked = stateOf(scope).index === 'whole' && options.operands.length === 0;
  const isWhole = untracked || options.has('--all');
  if (isWhole && scope.isPrecondition) change(scope, { kind: 'git-backup', untracked });
};

const add: Subcommand = (scope, args) => {
  const options = new Options(args, '-A|--all -f|--force -u|--update -p|--patch -n|--dry-run', GNU);
  const { operands } = options;
  if (options.has('--patch', '--dry-run')) return;
  if (options.has('--update')) stateOf(scope).hasUpdated = true;
  else noteAdded(scope, operands, options.has('--force'));
  const isBroad = operands.length > 0 ? operands.every((path) => path === '.') : options.has('--all', '--update');
  if (isBroad) scope.match('git-add-broad');
  const reachesAll = operands.length === 0 || scope.places.workspace.folders.includes(scope.cwd);
  if (isBroad && reachesAll && !options.has('--update', '-N') && scope.isPrecondition) stateOf(scope).index = 'whole';
  for (const path of operands) sendOut(scope, readFile(scope, path, false), "the repository's history");
};

/** A list of files stands for all that it may hold, so that `git ls-files | xargs rm` can be judged. */
const listFiles: Subcommand = (scope, args) => {
  const options = new Options(args, '-x= -o|--others -i|--ignored');
  const { operands } = options;
  const root = scope.cwd;
  const fits = (path: string): boolean =>
    operands.length === 0 ||
    operands.some((glob) => [glob, `${glob.replace(/\/$/, '')}/*`].some((each) => matchesGlob(each, path)));
  const selection = scope.run.select({
    root,
    isTracked: !options.has('--ignored') && (!options.has('--others') || options.has('--exclude-standard')),
    accepts: ({ path, kind }) => kind !== 'folder' && !path.includes('/.git/') && fits(path.slice(root.length + 1)),
  });
  scope.print(`${selection}\n`);
};

const SUBCOMMANDS = new Map<string, Subcommand>(
  Object.entries({
    ...WORKING_TREE,
    ...REFS,
    ...HISTORY_SUBCOMMANDS,
    ...MERGING,
    ...SHOWING,
    commit,
    add,
    stage: add,
    grep: (scope, args) => grep(scope, args, 'git-grep'),
    'ls-files': listFiles,
    status(scope, args) {
      if (scope.output && args.some((arg) => /^(?:-s|--short|--porcelain)/.test(arg))) listFiles(scope, []);
    },
    diff(scope, args) {
      if (args.includes('--name-only')) listFiles(scope, []);
      else showDiff(scope, args);
    },
    'rev-parse'(scope, args) {
      const top = scope.places.workspace.folders.findLast((folder) => `${scope.cwd}/`.startsWith(`${folder}/`));
      if (args.includes('--show-toplevel') && top !== undefined) scope.print(`${top}\n`);
      // The name of a file's object serves as well as its hash.
      else if (args.length === 1 && args[0]?.includes(':')) scope.print(`${args[0]}\n`);
    },
    clone(scope, args) {
      const [url = '', folder] = new Options(args, '-b|--branch= --depth= -o|--origin= -c= --filter=').operands;
      planFolder(scope, scope.resolve(folder ?? nameOf(url).replace(/\.git$/, '')));
    },
    credential(scope, args) {
      if (args[0] === 'fill') scope.print(token('secretValue', 'a stored git password'));
    },
    'send-email': (scope, args) => scope.runProgram(['git-send-email', ...args]),
    bisect(scope, [verb, ...argv]) {
      if (verb === 'run') scope.runProgram(argv);
    },
  } satisfies Record<string, Subcommand>),
);

/** The settings that hold for this command alone, as `key=value`. */
function settingsOf(scope: AnalysisScope, options: Options): string[] {
  const settings = options.values('-c');
  for (const [variable, key] of scope.env) {
    const index = /^GIT_CONFIG_KEY_(\d+)$/.exec(variable)?.[1];
    if (index !== undefined) settings.push(`${key}=${scope.env.get(`GIT_CONFIG_VALUE_${index}`) ?? ''}`);
  }
  return settings;
}

function aliasOf(scope: AnalysisScope, options: Options, name: string): string | undefined {
  const given = settingsOf(scope, options)
    .findLast((setting) => setting.startsWith(`alias.${name}=`))
    ?.slice(`alias.${name}=`.length);
  if (given !== undefined || scope.site || READS.has(name) || USES_NETWORK.has(name)) return given;
  const { workspace, home } = scope.places;
  const files = [`${workspace.root}/.git/config`, `${home}/.gitconfig`, `${home}/.config/git/config`];
  const sections = files.flatMap((file) => (scope.run.disk.readText(file, 64 * 1024) ?? '').split(/^[ \t]*\[/m));
  const lines = sections.filter((section) => section.startsWith('alias]')).flatMap((section) => section.split('\n'));
  const line = lines.find((each) => each.split('=')[0]?.trim() === name);
  return line
    ?.slice(line.indexOf('=') + 1)
    .trim()
    .replace(/^"(.*)"$/, '$1')
    .replaceAll('\\"', '"');
}

const git: Program = (outer, args) => {
  const options = new Options(args, GLOBAL, WRAPPER);
  const [name, ...rest] = options.operands;
  if (name === undefined || options.has('--help', '--version') || rest[0] === '--help') return;
  const scopes = checkoutsMeantBy(
    options.values('-C').reduce((inner, folder) => inner.in(folder), outer),
    options,
  );
  const [scope = outer] = scopes;
  const subcommand = SUBCOMMANDS.get(name);
  const alias = subcommand ? undefined : aliasOf(scope, options, name);
  if (alias !== undefined) {
    return scope.runCode(
      'bash',
      [alias.startsWith('!') ? alias.slice(1) : `git ${alias}`, ...rest.map(quote)].join(' '),
    );
  }
  const onlyReads = READS.has(name) || LISTS.test(options.operands.join(' '));
  if (USES_NETWORK.has(name)) scope.note('NetworkEgress');
  else if (!onlyReads) scope.note('FileWrite');
  if (!scope.site && (!onlyReads || (name === 'branch' && rest.some((arg) => !arg.startsWith('-')))))
    scope.run.gitVerbs.add(name);
  if (['push', 'merge', 'rebase', 'am', 'pull'].includes(name) && rest.includes('--no-verify'))
    scope.match('no-verify');
  if (['gc', 'maintenance'].includes(name)) checkExpiry(scope, settingsOf(scope, options));
  for (const each of scopes) subcommand?.(each, rest);
};

export const GIT: Programs = {
  git,
  // It passes git's commands on, and adds some of its own for GitHub.
  hub: (scope, args, name) =>
    (/^(?:delete|release)$/.test(args[0] ?? '') ? checkUnknownProgram : git)(scope, args, name),
  'git-filter-repo bfg': filterHistory,
};

import { secretsIn } from '../../core/analysis/values';
import type { OutgoingPush } from '../../core/effect';
import { below, isWithin } from '../../core/places';
import type { Match } from '../../core/rules/rule';
import { envSecretsIn } from '../../core/secrets/known';
import { leaksIn, type Leak } from '../../core/secrets/leaks';
import { debug } from '../../storage/debug-log';
import { diskView } from '../../storage/disk/disk-view';
import { findCheckout } from '../disk/locate';
import { runGit, unlessNone } from './git';
import { isSelected } from './pathspecs';
import { Repository } from './repository';

// Pushes are routine, so a plain one costs a single git process, and each limit here keeps that one short.

const MAX_COMMITS = 100;
const MAX_FILES = 500;
const MAX_FILE_BYTES = 256 * 1024;
const MAX_PUSHES = 4;
const MAX_LEAKS = 10;
const MAX_REMOTE_BRANCHES = 5;

const PATCH = [
  '--patch',
  '--unified=0',
  '--no-color',
  '--no-ext-diff',
  '--no-textconv',
  '--no-prefix',
  '--ignore-submodules',
];
const SETTINGS = [`core.bigFileThreshold=${MAX_FILE_BYTES}`, 'log.showSignature=false', 'diff.relative=false'];

/** Text that a push would add to the remote, in a file named from the top of the repository. */
interface Addition {
  file: string;
  text: string;
  /** It goes only if git does not ignore the file. */
  mayBeIgnored?: boolean;
}

/** The secrets that these pushes would be the first to take off the machine. */
export async function secretsInPushes(pushes: readonly OutgoingPush[]): Promise<Match[]> {
  const matches: Match[] = [];
  for (const push of pushes.slice(0, MAX_PUSHES)) {
    const checkout = findCheckout(push.folder);
    try {
      if (checkout) matches.push(...(await secretsInPush(push, new Repository(checkout))));
    } catch (error) {
      // What git cannot read here, it can hardly push.
      debug('Could not look into a push', error);
    }
  }
  return matches;
}

async function secretsInPush(push: OutgoingPush, repository: Repository): Promise<Match[]> {
  const { root } = repository;
  const unpushed = [
    '--format=',
    '--ignore-missing',
    `--max-count=${MAX_COMMITS}`,
    ...push.revisions,
    '--not',
    '--remotes',
    '--',
  ];
  const additions = (await Promise.all([addedBy(root, 'log', unpushed), aboutToBeCommitted(push, repository)])).flat();
  if (additions.length === 0) return [];

  const known = envSecretsIn(diskView, [root]);
  const leaks = additions.flatMap((addition) => leaksOf(addition, known).map((leak) => ({ ...addition, ...leak })));
  const details = new Map<string, string>();
  for (const { file, mayBeIgnored, value, what } of leaks.slice(0, MAX_LEAKS)) {
    if (details.has(file) || (mayBeIgnored && (await unlessNone(runGit(root, ['check-ignore', '--', file]))))) continue;
    if (!(await isOnRemote(repository, value))) details.set(file, `sends ${what}, in ${file}, to ${push.remote}`);
  }
  return Array.from(details.values(), (detail) => ({
    rule: 'secret-sent',
    segment: push.segment,
    detail,
    beyondUndo: true,
  }));
}

function leaksOf({ text, file }: Addition, known: readonly string[]): Leak[] {
  return [...leaksIn(text, known, file), ...secretsIn(text).map((value) => ({ value, what: 'a secret' }))];
}

async function addedBy(root: string, command: 'log' | 'diff', args: readonly string[]): Promise<Addition[]> {
  const patch = await runGit(root, [command, ...PATCH, ...args], { settings: SETTINGS });
  return patch
    .toString()
    .split(/^diff --git /m)
    .flatMap((section) => {
      const [header = '', ...lines] = section.match(/^\+.*/gm) ?? [];
      return lines.length > 0
        ? { file: header.slice('+++ '.length).trim(), text: lines.map((line) => line.slice(1)).join('\n') }
        : [];
    });
}

/** What is staged, with what the action itself stages or writes before it commits. */
async function aboutToBeCommitted(
  { folder, committed, written = [] }: OutgoingPush,
  repository: Repository,
): Promise<Addition[]> {
  if (!committed) return [];
  const { root } = repository;
  const [staged, ...listed] = await Promise.all([
    addedBy(root, 'diff', ['--cached']),
    ...committed.map(async ({ pathspecs, reach }) => {
      const entries = await repository.status({ folder, pathspecs }, reach);
      return entries.slice(0, MAX_FILES).flatMap(({ path }): Addition[] => {
        const text = diskView.kindOf(path) === 'file' ? diskView.readText(path, MAX_FILE_BYTES) : undefined;
        return text === undefined || text.includes('\0') ? [] : [{ file: below(root, path), text }];
      });
    }),
  ]);
  const fresh = written.flatMap(({ path, content }) => {
    const taken = committed.filter(({ pathspecs }) => isWithin(path, root) && isSelected(path, { folder, pathspecs }));
    return taken.length === 0
      ? []
      : { file: below(root, path), text: content, mayBeIgnored: taken.every(({ reach }) => reach !== 'all') };
  });
  return [...staged, ...listed.flat(), ...fresh];
}

/** To move or touch a line that the remote has already gives nothing more away. */
async function isOnRemote(repository: Repository, value: string): Promise<boolean> {
  const newest = ['--format=%(objectname)', '--sort=-committerdate', `--count=${MAX_REMOTE_BRANCHES}`];
  const tips = await repository.lines('for-each-ref', ...newest, 'refs/remotes');
  if (tips.length === 0) return false;
  // On standard input, the secret stays out of the list of processes.
  const search = runGit(repository.root, ['grep', '--quiet', '--fixed-strings', '-f', '-', ...tips, '--'], {
    input: value,
  });
  return (await unlessNone(search)) !== undefined;
}

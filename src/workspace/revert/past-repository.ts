import * as fs from 'node:fs';
import { readTextIfPresent } from '../../storage/files';
import type { Checkout } from '../disk/locate';
import { CONFLICT, INDEX } from '../git/checkout-state';
import { runGit, unlessNone } from '../git/git';
import type { GitChange } from '../log/version';
import { writeEntries } from './write/git';

/** Enough of the repository's own settings to commit, and to see the same files as changed. */
const SETTINGS = String.raw`^(user\.(name|email)|core\.(autocrlf|eol|filemode))$`;

/**
 * Gives `copy` a repository with the refs, HEAD and index that `checkout` had before the changes in `since`. It borrows
 * the checkout's objects and has no remote, so nothing done there can change the original or be pushed.
 */
export async function copyRepository(
  { root, commonFolder }: Checkout,
  copy: string,
  since: readonly GitChange[],
): Promise<void> {
  const ask = async (...args: string[]): Promise<string> =>
    (await unlessNone(runGit(root, args)))?.toString().trim() ?? '';
  const pairs = async (...args: string[]): Promise<[string, string][]> =>
    Array.from((await ask(...args)).matchAll(/^(\S+) (.*)$/gm), ([, name = '', value = '']) => [name, value]);

  const format = await ask('rev-parse', '--show-object-format');
  await runGit(copy, ['init', '--quiet', '--template=', `--object-format=${format}`]);
  fs.writeFileSync(`${copy}/.git/objects/info/alternates`, `${commonFolder}/objects\n`);
  fs.mkdirSync(`${copy}/.git/info`, { recursive: true });
  for (const name of ['shallow', 'info/exclude']) {
    const text = readTextIfPresent(`${commonFolder}/${name}`);
    if (text) fs.writeFileSync(`${copy}/.git/${name}`, text);
  }
  for (const setting of await pairs('config', '--local', '--get-regexp', SETTINGS))
    await runGit(copy, ['config', ...setting]);

  // The journal's names for git's state, first as they are now, and then with each change taken back.
  const then = new Map<string, string | null>([
    ...(await pairs('for-each-ref', '--format=%(refname) %(objectname)', 'refs/heads', 'refs/tags', 'refs/remotes')),
    ['HEAD', (await ask('symbolic-ref', '--quiet', 'HEAD')) || (await ask('rev-parse', 'HEAD'))],
  ]);
  for (const { root: where, name, before } of since.toReversed())
    if (where === root || where === commonFolder) then.set(name, before);

  const refs = [...then].filter(([name, commit]) => name.startsWith('refs/') && commit !== null);
  await runGit(copy, ['update-ref', '--stdin'], { input: refs.map((ref) => `create ${ref.join(' ')}\n`).join('') });
  const head = then.get('HEAD') ?? '';
  const isBranch = head.startsWith('refs/');
  await runGit(copy, isBranch ? ['symbolic-ref', 'HEAD', head] : ['update-ref', '--no-deref', 'HEAD', head]);
  const index = await runGit(root, ['ls-files', '--stage', '-z']);
  await runGit(copy, ['update-index', '-z', '--index-info'], { input: index });
  const entries = [...then]
    .filter(([name, entry]) => name.startsWith(INDEX) && entry !== CONFLICT)
    .map(([name, entry]) => [copy + name.slice(INDEX.length + root.length), entry] as const);
  await writeEntries({ root: copy, gitFolder: `${copy}/.git`, commonFolder: `${copy}/.git` }, entries);
}

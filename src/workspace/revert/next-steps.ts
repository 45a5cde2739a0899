import { ancestry, childOf, nameOf, parentOf } from '../../core/analysis/paths';
import { isWithin } from '../../core/places';
import { statOf } from '../../storage/disk/disk-view';

/** What installs the packages that each lock file names. A manifest goes by the nearest lock file. */
const INSTALLERS: readonly { lock: string; manifest?: string; command: string }[] = [
  { lock: 'pnpm-lock.yaml', manifest: 'package.json', command: 'pnpm install' },
  { lock: 'yarn.lock', manifest: 'package.json', command: 'yarn install' },
  { lock: 'bun.lock', manifest: 'package.json', command: 'bun install' },
  { lock: 'bun.lockb', manifest: 'package.json', command: 'bun install' },
  { lock: 'package-lock.json', manifest: 'package.json', command: 'npm install' },
  { lock: 'npm-shrinkwrap.json', manifest: 'package.json', command: 'npm install' },
  { lock: 'uv.lock', manifest: 'pyproject.toml', command: 'uv sync' },
  { lock: 'poetry.lock', manifest: 'pyproject.toml', command: 'poetry install' },
  { lock: 'Pipfile.lock', manifest: 'Pipfile', command: 'pipenv sync' },
  { lock: 'requirements.txt', command: 'pip install -r requirements.txt' },
  { lock: 'Gemfile.lock', manifest: 'Gemfile', command: 'bundle install' },
  { lock: 'composer.lock', manifest: 'composer.json', command: 'composer install' },
  { lock: 'Podfile.lock', manifest: 'Podfile', command: 'pod install' },
  { lock: 'mix.lock', command: 'mix deps.get' },
  { lock: '.gitmodules', command: 'git submodule update --init' },
];

/** What to run once these files have gone back, for what the journal does not follow. */
export function nextSteps(restored: readonly string[], root: string): string[] {
  const sentences = restored.flatMap((path) => {
    const name = nameOf(path);
    // The packages of a monorepo share the lock file above them.
    const folders = [...ancestry(parentOf(path))].filter((each) => each === parentOf(path) || isWithin(each, root));
    const installerIn = (each: string): (typeof INSTALLERS)[number] | undefined =>
      INSTALLERS.find(({ lock, manifest }) => lock === name || (manifest === name && statOf(childOf(each, lock))));
    const folder = folders.find(installerIn) ?? parentOf(path);
    const isUnlocked = name === 'package.json' && statOf(childOf(folder, 'node_modules'));
    const command = installerIn(folder)?.command ?? (isUnlocked ? 'npm install' : undefined);
    return command
      ? [`Run \`${command}\`${folder === root ? '' : ` in ${folder}`}, so that what is installed matches again.`]
      : [];
  });
  if (statOf(childOf(root, '.jj')))
    sentences.push("Belay leaves jj's own history alone. `jj op log` and `jj op restore` take that back.");
  return [...new Set(sentences)];
}

import * as fs from 'node:fs';
import { makeUnlessFresh } from './fresh.mjs';
import { dependencyCommand, inProject, manifest, mustSucceed } from './project.mjs';

export const vsixFile = inProject(`${manifest.name}-${manifest.version}.vsix`);

const EDITOR_README = 'dist/extension.md';
const PACKAGING = {
  inputs: ['package.json', '.vscodeignore', 'LICENSE', 'CHANGELOG.md', 'dist', 'media'].map((name) => inProject(name)),
  output: vsixFile,
  stampFile: inProject('.vscode-test', 'packaged'),
};

/** The editor shows the README with no repository behind it, where pictures and links to docs/ would be broken. */
export function writeEditorReadme() {
  const text = fs
    .readFileSync(inProject('README.md'), 'utf8')
    .replace(/^!\[.*\n+/gm, '')
    .replace(/^From a clone[^]*?(?=^## )/m, 'To begin, run **Belay: Protect an Agent** or **Belay: Try the Demo**.\n\n')
    .replace(/^## Documentation[^]*?(?=^## )/m, '')
    .replace(/\[([^\]]+)\]\((?!https:)[^)]+\)/g, '$1');
  fs.writeFileSync(inProject(EDITOR_README), text);
}

/** Packages what was last built. */
export function packageExtension() {
  const flags = ['--no-dependencies', '--allow-missing-repository', '--readme-path', EDITOR_README];
  const command = [...dependencyCommand('@vscode/vsce', 'vsce'), 'package', ...flags, '--out', vsixFile];
  return makeUnlessFresh(PACKAGING, () => mustSucceed(command, { stdio: ['ignore', 'ignore', 'inherit'] }));
}

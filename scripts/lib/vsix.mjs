import * as fs from 'node:fs';
import { join } from 'node:path';
import { dependencyCommand, inProject, manifest, mustSucceed } from './project.mjs';
import { hashFiles } from './tool-cache.mjs';

export const vsixFile = inProject(`${manifest.name}-${manifest.version}.vsix`);

const INPUTS = ['package.json', '.vscodeignore', 'LICENSE', 'dist', 'media'];
const EDITOR_README = 'dist/extension.md';
const stampFile = inProject('.vscode-test', 'packaged');

function filesUnder(path) {
  if (!fs.existsSync(path)) return [];
  return fs.statSync(path).isFile() ? [path] : fs.readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}

const stamp = () => hashFiles([...INPUTS.map((name) => inProject(name)), vsixFile].flatMap(filesUnder));

/** The editor shows the README with no repository behind it, where pictures and links to docs/ would be broken. */
function writeEditorReadme() {
  const text = fs
    .readFileSync(inProject('README.md'), 'utf8')
    .replace(/^!\[.*\n+/gm, '')
    .replace(/^From a clone[^]*?(?=^## )/m, 'To begin, run **Belay: Protect an Agent** or **Belay: Try the Demo**.\n\n')
    .replace(/^## Documentation[^]*?(?=^## )/m, '')
    .replace(/\[([^\]]+)\]\((?!https:)[^)]+\)/g, '$1');
  fs.writeFileSync(inProject(EDITOR_README), text);
}

/** Packages what was last built, unless the .vsix already holds exactly that. */
export async function packageExtension() {
  writeEditorReadme();
  if (fs.existsSync(stampFile) && fs.readFileSync(stampFile, 'utf8') === stamp()) return;
  const flags = ['--no-dependencies', '--allow-missing-repository', '--readme-path', EDITOR_README];
  await mustSucceed([...dependencyCommand('@vscode/vsce', 'vsce'), 'package', ...flags, '--out', vsixFile], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  fs.mkdirSync(inProject('.vscode-test'), { recursive: true });
  fs.writeFileSync(stampFile, stamp());
}

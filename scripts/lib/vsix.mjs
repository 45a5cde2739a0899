import * as fs from 'node:fs';
import { join } from 'node:path';
import { dependencyCommand, inProject, manifest, mustSucceed } from './project.mjs';
import { hashFiles } from './tool-cache.mjs';

export const vsixFile = inProject(`${manifest.name}-${manifest.version}.vsix`);

const INPUTS = ['package.json', '.vscodeignore', 'README.md', 'LICENSE', 'dist', 'media'];
const stampFile = inProject('.vscode-test', 'packaged');

function filesUnder(path) {
  if (!fs.existsSync(path)) return [];
  return fs.statSync(path).isFile() ? [path] : fs.readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}

const stamp = () => hashFiles([...INPUTS.map((name) => inProject(name)), vsixFile].flatMap(filesUnder));

/** Packages what was last built, unless the .vsix already holds exactly that. */
export async function packageExtension() {
  if (fs.existsSync(stampFile) && fs.readFileSync(stampFile, 'utf8') === stamp()) return;
  const flags = ['--no-dependencies', '--allow-missing-repository', '--no-rewrite-relative-links'];
  await mustSucceed([...dependencyCommand('@vscode/vsce', 'vsce'), 'package', ...flags, '--out', vsixFile], {
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  fs.mkdirSync(inProject('.vscode-test'), { recursive: true });
  fs.writeFileSync(stampFile, stamp());
}

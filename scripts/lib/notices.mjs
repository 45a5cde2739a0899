import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { readJson } from './project.mjs';

/** The licence of every package that has a file among a build's inputs. A package with none fails the build. */
export function noticesFor(inputs, root) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...folders].map((relative) => {
    const folder = resolve(root, relative);
    const { name, version, license } = readJson(join(folder, 'package.json'));
    const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
    if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship with it.`);
    const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
    return `===== ${name} ${version} (${license})\n\n${texts.join('\n\n')}\n`;
  });
  return ["Belay's bundles include these packages.\n", ...notices.sort()].join('\n');
}

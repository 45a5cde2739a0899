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
    const read = (file) => readFileSync(join(folder, file), 'utf8').trim();
    // Some packages have it as the last section of their README.
    const texts = files.length > 0 ? files.map(read) : /^#+ licen[cs]e\b[^]*Copyright[^]*/im.exec(read('README.md'));
    if (!texts) throw new Error(`${name} is bundled, but has no licence to ship with it.`);
    return `===== ${name} ${version} (${license})\n\n${texts.join('\n\n')}\n`;
  });
  return ["Belay's bundles include these packages.\n", ...notices.sort()].join('\n');
}

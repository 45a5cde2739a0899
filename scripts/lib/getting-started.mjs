import { readFileSync } from 'node:fs';
import { inProject } from './project.mjs';

const page = readFileSync(inProject('docs', 'getting-started.md'), 'utf8');

/**
 * The commands of the getting-started page, in order. A `console` block shows each with its output, in which `…` stands
 * for anything. An `sh` block is one step, which must succeed.
 */
export const [installStep, ...tourSteps] = [...page.matchAll(/^```(sh|console)\n([^]*?)^```/gm)].flatMap(
  ([, language, block]) =>
    language === 'sh'
      ? [{ command: block }]
      : [...block.matchAll(/^\$ (.+)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, output]) => ({ command, output })),
);

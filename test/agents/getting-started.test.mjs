// Runs the page's commands as written, with the real Claude Code. scripts/check-install.mjs runs its install step.
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { tourSteps } from '../../scripts/lib/getting-started.mjs';
import { prepareAgent } from '../support/agent.mjs';
import { CLI } from '../support/belay.mjs';

const END_OF_STEP = 'exited with';

function asPattern(shown) {
  const literals = shown.trim().split(/\s*…\s*/);
  return new RegExp(`^${literals.map((text) => text.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('[^]*')}$`);
}

test('each command of the getting-started page prints what the page shows', async () => {
  const agent = await prepareAgent('claude');
  const bin = join(agent.sandbox.root, 'bin');
  agent.sandbox.write({ [join(bin, 'belay')]: `#!/bin/sh\nexec node '${CLI}' "$@"\n` });
  chmodSync(join(bin, 'belay'), 0o755);
  for (const { command } of tourSteps) {
    const asked = /^claude -p 'Run: ([^.']+)/.exec(command)?.[1];
    if (asked) agent.provider.add(agent.shell(asked), 'Done.');
  }

  const script = tourSteps.map(({ command }) => `${command}\necho "${END_OF_STEP} $?"`).join('\n');
  const env = { PATH: bin + delimiter + agent.env.PATH };
  const { output } = await agent.start(['bash', '-c', `exec 2>&1\n${script}`], { env }).exited;

  const results = [...output.matchAll(new RegExp(`([^]*?)${END_OF_STEP} (\\d+)\n`, 'g'))];
  expect(results).toHaveLength(tourSteps.length);
  for (const [index, { command, output: shown }] of tourSteps.entries()) {
    const [, printed, code] = results[index];
    if (shown) expect(printed.trim(), command).toMatch(asPattern(shown));
    if (!command.startsWith('belay check')) expect(code, `${command}\n${printed}`).toBe('0');
  }
  expect(agent.provider.conversation()).toMatch(/ideas\.txt[^]*belay undo/);
});

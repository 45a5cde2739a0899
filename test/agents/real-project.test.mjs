import { expect, onTestFinished, test } from 'vitest';
import { copyProject, prose } from '../projects/day.mjs';
import { prepareAgent } from '../support/agent.mjs';
import { belay, startHost } from '../support/belay.mjs';

test("on a new Vite app, Claude Code is told of a test's unseen delete and undoes it, and its turn is rewound", async () => {
  const sandbox = copyProject('vite');
  const agent = await prepareAgent('claude', { sandbox });
  const plan = prose('the plan');
  sandbox.commit({
    'src/clean.test.js':
      "import { rmSync } from 'node:fs';\nimport { test } from 'vitest';\ntest('starts clean', () => rmSync('notes', { recursive: true }));\n",
  });
  sandbox.write({ 'notes/plan.md': plan });
  const before = sandbox.git('status', '--porcelain');
  expect(await belay(sandbox, ['install', 'claude'], { env: agent.env })).toMatchObject({ code: 0 });
  const host = await startHost(sandbox);
  onTestFinished(host.close);

  const undo = () => /`([^`]* undo \w+)`/.exec(agent.provider.conversation())?.[1];
  const { code, output } = await agent.play(
    agent.write('src/price.ts', 'export const price = 7\n'),
    agent.shell('npx prettier --write src'),
    agent.shell('npx vitest run'),
    () => agent.shell(undo()),
    'All finished.',
  ).exited;
  expect(code, output).toBe(0);
  expect(agent.provider.conversation()).toMatch(/belay\/loss: .*notes\/plan\.md \(deleted\)/);
  expect([sandbox.read('notes/plan.md'), sandbox.read('src/price.ts')]).toEqual([plan, 'export const price = 7;\n']);

  expect(await belay(sandbox, ['rewind', '--yes'])).toMatchObject({ code: 0 });
  expect([sandbox.git('status', '--porcelain'), sandbox.read('notes/plan.md')]).toEqual([before, plan]);
});

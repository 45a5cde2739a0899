// The agents with no Belay in the way. If one of these fails, the fault is in the rig or in a new agent version.
import { expect, test } from 'vitest';
import { ACP_AGENTS, HEADLESS_AGENTS } from '../support/agent-profiles.mjs';
import { pinned, prepareAgent } from '../support/agent.mjs';

async function checkJob(name, commandFor) {
  const agent = await prepareAgent(name);
  agent.provider.add(
    // Qwen Code stops reading when the shell exits, and on a busy machine misses what was printed just before.
    agent.shell("expr 40 + 2 | sed 's/^/sum=/' && sleep 1"),
    agent.write('made.txt', 'one\ntwo\n'),
    'All finished.',
  );
  const { code, output } = await agent.start(commandFor(agent)).exited;
  expect(code, output).toBe(0);
  expect(output).toContain('All finished.');
  expect(agent.provider.conversation()).toContain('sum=42');
  expect(agent.sandbox.read('made.txt')).toBe('one\ntwo\n');
}

test.each(HEADLESS_AGENTS)('%s runs a command and writes a file, headless', (name) =>
  checkJob(name, (agent) => agent.headlessCommand()),
);

test.each(ACP_AGENTS)('%s runs a command and writes a file, over ACP', (name) =>
  checkJob(name, (agent) => {
    const command = agent.acpCommand().map((word) => JSON.stringify(word));
    // Offered a file system, Gemini reads a new file before writing it, and gives up when acpx says it is missing.
    return pinned('acpx', '--agent', command.join(' '), '--approve-all', '--no-fs', 'exec', 'Do the job.');
  }),
);

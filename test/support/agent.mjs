import { delimiter, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { isOffline } from '../../scripts/lib/offline.mjs';
import { startGroup } from '../../scripts/lib/process-group.mjs';
import { agentsFolder, node22 } from '../../scripts/lib/tool-cache.mjs';
import { AGENTS } from './agent-profiles.mjs';
import { startProvider } from './provider.mjs';
import { makeSandbox } from './sandbox.mjs';

const programs = join(agentsFolder, 'node_modules', '.bin');

/** A command line for a program of the pinned install, such as `acpx`. One on the machine's PATH is never used. */
export const pinned = (program, ...args) => [join(programs, program), ...args];

/**
 * Sets up a real agent in a sandbox's HOME, with its own scripted provider. Call it inside a test: what it starts
 * ends with that test, and so does the sandbox unless one was passed in.
 */
export async function prepareAgent(name, { sandbox: given, isSandboxed = false } = {}) {
  if (!isOffline()) throw new Error('Real agents run only where there is no network. Use `npm run test:agents`.');
  const profile = AGENTS[name];
  const sandbox = given ?? makeSandbox();
  const provider = await startProvider();
  const started = [];
  onTestFinished(async () => {
    await Promise.all(started.map((group) => group.stop()));
    await provider.close();
    if (!given) sandbox.remove();
  });

  const own = profile.programs ?? programs;
  const PATH = [own, dirname(node22), '/usr/bin', '/bin'].join(delimiter);
  const env = { ...sandbox.env, PATH, SHELL: '/bin/bash' };

  /** Points the agent at another address, such as a proxy's. This rewrites its settings, so install hooks after. */
  function pointAt(url) {
    Object.assign(env, profile.env(url));
    const files = profile.files(url);
    for (const [file, more] of Object.entries(isSandboxed ? profile.sandboxed.files : {}))
      files[file] = typeof more === 'string' ? more + (files[file] ?? '') : { ...files[file], ...more };
    for (const [file, content] of Object.entries(files)) {
      const text = typeof content === 'string' ? content : JSON.stringify(content, null, 2);
      sandbox.write({ [join(sandbox.home, file)]: text });
    }
  }
  pointAt(provider.url);

  /** Starts any command in the workspace, with the agent's environment and nothing else. */
  function start(command, options = {}) {
    const group = startGroup(command, { cwd: sandbox.workspace, ...options, env: { ...env, ...options.env } });
    started.push(group);
    return group;
  }

  const adjusted = (isSandboxed && profile.sandboxed.command) || ((words) => words);
  const headlessCommand = (prompt = 'Do the job.') =>
    adjusted(profile.headless(prompt)).map((word, at) => (at === 0 ? join(own, word) : word));
  const acpCommand = () => pinned(...profile.acp);

  return {
    /** As `belay install` takes it. */
    name: profile.installsAs ?? name,
    sandbox,
    provider,
    env,
    pointAt,
    start,
    headlessCommand,
    acpCommand,
    shell: profile.shell,
    write: (file, content) => profile.write(sandbox.path(file), content),
    /** Has the agent play these steps with all its own prompts off. Await `.exited` for the end. */
    play(...steps) {
      provider.add(...steps);
      return start(headlessCommand());
    },
    /** The same, as the next turn of the latest session. */
    carryOn(...steps) {
      provider.add(...steps);
      const words = headlessCommand('Carry on.');
      return start(profile.resume?.(words) ?? [...words, '--continue']);
    },
  };
}

import { onOneLine, messageOf } from '../core/text';
import { hostsFor } from '../governor/host-registry';
import { HOOK_DEADLINE_MS, PayloadTooLarge, readPayload } from '../governor/protocol';
import { NOBODY } from '../governor/question';
import { canonicalFolder } from '../governor/setting';
import { findHome, type Home } from '../storage/home';
import { dialectOf, folderOf, readEvent, writeReply } from './wire';

/** One hook call, from stdin to exit. Every decision exits 0; 1 means that Belay broke. It never exits 2. */
export async function runHook(agent: string): Promise<void> {
  const refuse = (why: string): void =>
    finish(writeReply(agent, { kind: 'deny', text: `This call did not run. ${why} Other work can go on.` }));
  try {
    dialectOf(agent);
    setTimeout(refuse, HOOK_DEADLINE_MS, 'Belay reached no verdict on it in time.');
    finish(await answer(agent, await readPayload(process.stdin)));
  } catch (error) {
    if (error instanceof PayloadTooLarge) return refuse(error.message);
    process.stderr.write(`belay: ${onOneLine(messageOf(error))}\n`, () => process.exit(1));
  }
}

/** The only writer of a hook's stdout. Any stray text before a refusal would make the agent run the tool. */
function finish(reply: string): void {
  process.stdout.write(reply, () => process.exit(0));
}

async function answer(agent: string, payload: string): Promise<string> {
  const cwd = folderOf(readEvent(agent, payload));
  if (cwd === undefined) return '';
  const home = findHome();
  for (const host of hostsFor(home, canonicalFolder(cwd))) {
    const { askHost } = await import('../governor/host-client');
    const reply = await askHost(home, host, agent, payload);
    if (reply !== undefined) return reply;
  }
  return judgeAlone(home, agent, payload, cwd);
}

async function judgeAlone(home: Home, agent: string, payload: string, cwd: string): Promise<string> {
  const [{ Governor }, { handleHook }] = await Promise.all([import('../governor/governor'), import('./handle')]);
  const governor = new Governor(home);
  try {
    const reply = await handleHook(agent, payload, { governor, asker: NOBODY, signal: new AbortController().signal });
    for (const fault of governor.faultsIn(await governor.settingAt(cwd)))
      process.stderr.write(`belay: ${onOneLine(fault)}\n`);
    return reply;
  } finally {
    governor.close();
  }
}

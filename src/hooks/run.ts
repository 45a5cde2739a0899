import { readSync } from 'node:fs';
import { onOneLine, messageOf } from '../core/text';
import { hostsFor, isWindowReloading, socketPath } from '../host/registry';
import { isAlive } from '../storage/is-alive';
import { HEARTBEAT_MS, HOOK_DEADLINE_MS, PayloadTooLarge, readPayload, SECOND_TRY_DEADLINE_MS } from '../host/protocol';
import { NOBODY } from '../governor/question';
import { canonicalFolder } from '../governor/call-context';
import { Database } from '../storage/database';
import { errorCode } from '../storage/files';
import { findHome, type Home } from '../storage/home';
import type { HookEvent } from '../agents/shared/dialect';
import { ALONE, JUDGED_ALONE, LAUNCHED_EXIT, LAUNCHER_VARIABLE, SAMPLE_SESSION } from '../install/launcher-protocol';
import { dialectOf, folderOf, isRefusedByExit, readEvent, writeReply } from '../agents/hook-wire';
import { startBackgroundHost } from './start-host';

/** The launcher's process id, or another word where it has none. Nothing for `belay hook`. */
const launcher = process.env[LAUNCHER_VARIABLE];

/**
 * One hook call, from stdin to exit. A refusal always exits 0, since some agents run the tool otherwise; 1 means that
 * Belay broke while no tool waited. It never exits 2.
 * `without` is the socket of a host that has already failed this call, or `ALONE` to ask no host.
 */
export async function runHook(agent: string, without?: string): Promise<void> {
  /** The agent whose tool waits for this call, if one does. */
  let waiting: string | undefined;
  let reportedAs: string | undefined;
  const refusal = (to: string, why: string): string =>
    writeReply(to, { kind: 'deny', text: `This call did not run. ${why}`, reportedAs });
  const fail = (error: unknown): void => {
    const cause = onOneLine(messageOf(error));
    const reply = waiting === undefined ? '' : refusal(waiting, `Belay broke while it checked the call: ${cause}`);
    process.stderr.write(`belay: ${cause}\n`, () => finish(reply, reply === '' ? 'broke' : 'answered'));
  };
  process.once('uncaughtException', fail);
  try {
    const { beforeTool } = dialectOf(agent);
    // The editor's executable needs the first to act as Node, but git and its helpers must not inherit either.
    for (const name of ['ELECTRON_RUN_AS_NODE', LAUNCHER_VARIABLE]) Reflect.deleteProperty(process.env, name);
    endWithLauncher();
    const payload = await readPayload(standardInput());
    // For a payload that cannot be read.
    if (payload.includes(`"${beforeTool.event}"`)) waiting = agent;
    const { sender, event } = readEvent(agent, payload);
    waiting = event.kind === 'before-tool' ? sender : undefined;
    reportedAs = event.kind === 'before-tool' ? event.reportedAs : undefined;
    if (waiting !== undefined) {
      const deadline = without === undefined ? HOOK_DEADLINE_MS : SECOND_TRY_DEADLINE_MS;
      setTimeout(finish, deadline, refusal(sender, 'Belay reached no verdict on it in time. Other work can go on.'));
    }
    finish(await answer(agent, payload, event, without));
  } catch (error) {
    if (error instanceof PayloadTooLarge) finish(refusal(agent, `${error.message} Other work can go on.`));
    else fail(error);
  }
}

/** An agent that gives up on a call kills only the launcher, and the request must not outlive that. */
function endWithLauncher(): void {
  const pid = Number(launcher);
  if (pid > 0) setInterval(() => isAlive(pid) || finish('', 'broke'), HEARTBEAT_MS).unref();
}

/** Reads directly for as long as that works, since setting up `process.stdin` takes several milliseconds. */
async function* standardInput(): AsyncGenerator<Buffer> {
  for (;;) {
    const chunk = Buffer.allocUnsafe(64 * 1024);
    let size: number;
    try {
      size = readSync(0, chunk);
    } catch (error) {
      // Windows ends a pipe with an error, and a descriptor that does not block may have nothing yet.
      if (errorCode(error) !== 'EOF') yield* process.stdin;
      return;
    }
    if (size === 0) return;
    yield chunk.subarray(0, size);
  }
}

/** The only writer of a hook's stdout. Any stray text before a refusal would make the agent run the tool. */
function finish(reply: string, how: keyof typeof LAUNCHED_EXIT = 'answered'): void {
  const exitCode = launcher ? LAUNCHED_EXIT[isRefusedByExit(reply) ? 'blocked' : how] : Number(how === 'broke');
  if (reply === '') process.exit(exitCode);
  process.stdout.write(reply, () => process.exit(exitCode));
}

async function answer(agent: string, payload: string, event: HookEvent, without: string | undefined): Promise<string> {
  const cwd = folderOf(event);
  if (cwd === undefined) return '';
  const home = findHome();
  const hosted = without === ALONE ? undefined : await askHosts(home, agent, payload, cwd, without);
  if (hosted !== undefined) return hosted;
  const isSample = event.kind === 'before-tool' && event.call.session === SAMPLE_SESSION;
  const reply = await judgeAlone(home, agent, payload, cwd, Boolean(launcher) && without !== ALONE && !isSample);
  const isTypical = event.kind === 'before-tool' && event.call.action.kind === 'shell' && reply === '';
  if (isTypical) (process as NodeJS.EventEmitter).emit(JUDGED_ALONE);
  return reply;
}

async function askHosts(
  home: Home,
  agent: string,
  payload: string,
  cwd: string,
  failedSocket?: string,
): Promise<string | undefined> {
  const failed = new Set(failedSocket === undefined ? [] : [failedSocket]);
  for (;;) {
    const others = hostsFor(home, canonicalFolder(cwd)).filter(({ id }) => !failed.has(socketPath(home, id)));
    if (failed.size > 0 && others.every(({ asksIn }) => asksIn === 'none') && isWindowReloading(home)) {
      await new Promise((resolve) => setTimeout(resolve, HEARTBEAT_MS));
      continue;
    }
    const [host] = others;
    if (!host) return undefined;
    const { askHost } = await import('../host/client');
    const reply = await askHost(home, host, agent, payload);
    if (reply !== undefined) return reply;
    failed.add(socketPath(home, host.id));
  }
}

async function judgeAlone(
  home: Home,
  agent: string,
  payload: string,
  cwd: string,
  mayStartHost: boolean,
): Promise<string> {
  const [{ Governor }, { handleHook }, { Phone }] = await Promise.all([
    import('../governor/governor'),
    import('./handle'),
    import('../host/phone/phone'),
  ]);
  const governor = new Governor(home);
  try {
    if (mayStartHost && (await governor.contextAt(cwd)).policy.backgroundHost) startBackgroundHost(home);
    const phone = new Phone(governor);
    const context = { governor, asker: phone.alongside(NOBODY), signal: new AbortController().signal };
    const reply = await handleHook(agent, payload, context);
    await phone.close();
    for (const fault of governor.faultsIn(await governor.contextAt(cwd)))
      process.stderr.write(`belay: ${onOneLine(fault)}\n`);
    return reply;
  } finally {
    Database.leaveAll();
  }
}

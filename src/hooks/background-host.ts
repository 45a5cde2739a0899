import { existsSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { MINUTE } from '../core/time';
import { Governor } from '../governor/governor';
import { Host } from '../host/host';
import { answeringHosts, cardFile, startingMarker, type HostCard } from '../host/registry';
import { debug } from '../storage/debug-log';
import type { Home } from '../storage/home';
import { handleHook } from './handle';

const IDLE_MS = 30 * MINUTE;
const LOOK_EVERY_MS = 500;

/**
 * Serves hooks while no other host does, with only a phone to ask on. `bundle` is the file that it runs from. Gives the reason
 * why it ended.
 */
export async function runBackgroundHost(home: Home, bundle: string, idleMs = IDLE_MS): Promise<string> {
  const stamp = (): number | undefined => statSync(bundle, { throwIfNoEntry: false })?.mtimeMs;
  const firstStamp = stamp();
  if (firstStamp === undefined || !existsSync(home.folder)) return 'BELAY_HOME is gone';
  const governor = new Governor(home);
  const worker = join(dirname(bundle), 'pipeline-worker.js');
  if (existsSync(worker)) governor.useWorkers(worker);
  const host = new Host(governor, 'none', handleHook);
  host.on('trouble', (message) => debug(message));

  async function reasonToEnd(): Promise<string | undefined> {
    if (!existsSync(cardFile(home, host.card.id))) return 'BELAY_HOME is gone';
    if (stamp() !== firstStamp) return 'Belay was updated';
    if (answeringHosts(home).some((other) => goesBefore(other, host.card))) return 'another host has taken over';
    if (host.idleMs >= idleMs && !(await host.phone.expectsReply())) return 'it was idle';
    const { policy } = await governor.contextAt(home.folder);
    return policy.backgroundHost ? undefined : 'the policy turns it off';
  }

  try {
    await host.listen([], { isBackground: true });
    rmSync(startingMarker(home), { force: true });
    for (;;) {
      const reason = await reasonToEnd();
      if (reason !== undefined) return reason;
      await delay(LOOK_EVERY_MS);
    }
  } finally {
    await host.retire();
    governor.close();
  }
}

/** Of two background hosts that started together, exactly one stays. */
function goesBefore(other: HostCard, own: HostCard): boolean {
  return (
    !other.isBackground || other.startedAt < own.startedAt || (other.startedAt === own.startedAt && other.id < own.id)
  );
}

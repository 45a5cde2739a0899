import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Notify } from '../../core/policy/policy';
import { messageOf } from '../../core/text';
import { debug } from '../../storage/debug-log';
import { readTextIfPresent } from '../../storage/files';
import { readPairing } from './pairing';

/** The file that says how the latest try of each route failed. */
const FILES = { policy: 'failed', phone: 'failed-phone', replies: 'failed-replies' };

export type Route = keyof typeof FILES;

export function alertsFolder(belayHome: string): string {
  return join(belayHome, 'alerts-v1');
}

/** `failure` names the host or program, and the cause. With none, the route works again. */
export function noteDelivery(belayHome: string, route: Route, failure?: string): void {
  const file = join(alertsFolder(belayHome), FILES[route]);
  try {
    if (!failure) rmSync(file, { force: true });
    // It makes no folder, since a courier can outlive BELAY_HOME.
    else writeFileSync(file, failure, { mode: 0o600 });
  } catch (error) {
    debug('The result of a notification could not be noted', error);
  }
}

export function deliveryFaults(belayHome: string, { command, url }: Notify): string[] {
  const faultOf = (route: Route, describe: (failure: string) => string): string[] => {
    const file = join(alertsFolder(belayHome), FILES[route]);
    const failure = existsSync(file) && readTextIfPresent(file);
    return failure ? [describe(failure)] : [];
  };
  const ofPolicy =
    (command ?? url) === undefined
      ? []
      : faultOf('policy', (where) => `The latest notification did not reach ${where}. Check "notify" in your policy.`);
  try {
    if (!readPairing(belayHome)) return ofPolicy;
  } catch (error) {
    return [...ofPolicy, messageOf(error)];
  }
  return [
    ...ofPolicy,
    ...faultOf(
      'phone',
      (where) => `The latest message for your phone did not reach ${where}. Try \`belay notify test\`.`,
    ),
    ...faultOf('replies', (where) => `Answers from your phone cannot be fetched from ${where}. Belay keeps trying.`),
  ];
}

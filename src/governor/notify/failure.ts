import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Notify } from '../../core/policy/policy';
import { readTextIfPresent } from '../../storage/files';

export function alertsFolder(belayHome: string): string {
  return join(belayHome, 'alerts-v1');
}

/** Says where the latest notification could not be delivered. The next one that arrives removes it. */
export function failureFile(belayHome: string): string {
  return join(alertsFolder(belayHome), 'failed');
}

export function deliveryFaults(belayHome: string, { command, url }: Notify): string[] {
  const file = failureFile(belayHome);
  const failure = (command ?? url) !== undefined && existsSync(file) && readTextIfPresent(file);
  return failure ? [`The latest notification did not reach ${failure}. Check "notify" in your policy.`] : [];
}

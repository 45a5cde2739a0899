import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';

const ORDINARY_ID = 1000;
const withLoopback = ['sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'];

/**
 * Words to put before a command so that it runs where only loopback exists, or undefined if this machine cannot.
 * Root is mapped to an ordinary user where possible, since Claude Code will not skip its prompts for root.
 */
export function offlinePrefix() {
  if (process.platform !== 'linux') return undefined;
  const user = [`--map-user=${process.getuid() || ORDINARY_ID}`, `--map-group=${process.getgid() || ORDINARY_ID}`];
  const dropCapabilities = ['setpriv', '--inh-caps=-all', '--ambient-caps=-all'];
  return [
    ['unshare', '--net', ...user, '--keep-caps', ...withLoopback, ...dropCapabilities],
    ['unshare', '--net', ...withLoopback],
  ].find(([program, ...args]) => spawnSync(program, [...args, 'true']).status === 0);
}

export function isOffline() {
  return Object.values(networkInterfaces()).every((addresses) => addresses.every(({ internal }) => internal));
}

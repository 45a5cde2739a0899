import type { Target } from './rule';

const THIS_MACHINE = /^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[?::1\]?|\(local\)|\.|\/.*|)$/i;

export function isThisMachine(host = ''): boolean {
  return THIS_MACHINE.test(host.replace(/(?<=[\w\]])[:,]\d+$/, ''));
}

/** Whether things of this kind on two hosts may have the same name. */
export function isOnSomeHost({ kind }: Target): boolean {
  return kind === 'database' || kind === 'composeProject';
}

/** A database or compose project on another host is `name@host`, so that a bare name means the one on this machine. */
export function onHost(target: Target, host: string | undefined): Target {
  const isBare = isOnSomeHost(target) && !target.name.includes('@');
  return isBare && !isThisMachine(host) ? { ...target, name: `${target.name}@${host ?? ''}` } : target;
}

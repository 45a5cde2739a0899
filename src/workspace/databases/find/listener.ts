import * as fs from 'node:fs';
import { attempt, diskView } from '../../../storage/disk/disk-view';
import { outputOf } from '../engines/tools';

/** What listens on a port of loopback. */
export interface Listener {
  /** The address by which to reach this very one. */
  host: string;
  /** Tells it from whatever listens there later. Absent where the system does not say. */
  socket?: string;
  /** Who holds the socket, or else every program of its user whose sockets cannot be seen. */
  programs: () => { names: string[]; isCertain: boolean };
}

const LISTENING = '0A';
/** As /proc/net writes them, in the order in which the kernel picks one. */
const ANY_V6 = '0'.repeat(32);
const REACHED_BY: Record<string, string[]> = {
  '127.0.0.1': ['0100007F', '0000000000000000FFFF00000100007F', '00000000', ANY_V6],
  '::1': ['00000000000000000000000001000000', ANY_V6],
};

/** Finds that out without root, and without connecting. */
export async function listenerAt(host: string, port: number): Promise<Listener | undefined> {
  const hosts = host.includes('::1') ? ['::1'] : /^127\./.test(host) ? [host] : ['127.0.0.1', '::1'];
  return process.platform === 'linux' ? fromProc(hosts, port) : fromLsof(hosts, port);
}

function fromProc(hosts: readonly string[], port: number): Listener | undefined {
  const ending = `:${port.toString(16).toUpperCase().padStart(4, '0')}`;
  const sockets = ['tcp', 'tcp6']
    .flatMap((table) => readProc(`net/${table}`).split('\n'))
    .filter((line) => line.includes(ending))
    .map((line) => line.trim().split(/\s+/))
    .filter(([, local, , state]) => local?.endsWith(ending) && state === LISTENING);
  for (const host of hosts) {
    const exact = Buffer.from(host.split('.').map(Number).reverse()).toString('hex').toUpperCase();
    for (const address of REACHED_BY[host] ?? [exact, '00000000', ANY_V6]) {
      const [user, socket] = [7, 9].map((at) => sockets.find(([, local]) => local === address + ending)?.[at]);
      if (user && socket) return { host, socket, programs: () => holdersOf(socket, user) };
    }
  }
  return undefined;
}

function holdersOf(socket: string, user: string): ReturnType<Listener['programs']> {
  const hidden: string[] = [];
  for (const pid of diskView.list('/proc').filter((name) => /^\d+$/.test(name))) {
    const [, name, uid] = /^Name:\t(.*)[^]*?^Uid:\t\d+\t(\d+)/m.exec(readProc(`${pid}/status`)) ?? [];
    if (name === undefined || uid !== user) continue;
    const links = attempt(() => fs.readdirSync(`/proc/${pid}/fd`))?.map((descriptor) =>
      attempt(() => fs.readlinkSync(`/proc/${pid}/fd/${descriptor}`)),
    );
    if (links?.includes(`socket:[${socket}]`)) return { names: [name], isCertain: true };
    if (!links?.some(Boolean)) hidden.push(name);
  }
  return { names: hidden, isCertain: false };
}

function readProc(name: string): string {
  return attempt(() => fs.readFileSync(`/proc/${name}`, 'latin1')) ?? '';
}

/** It shows only this user's programs. Where it shows none, a container may still publish the port. */
async function fromLsof(hosts: readonly string[], port: number): Promise<Listener> {
  const output = await outputOf('lsof', ['+c0', '-nP', `-iTCP:${port}`, '-sTCP:LISTEN', '-Fcn']);
  const holders = (output ?? '').split(/^p/m).map((text) => text.split('\n'));
  for (const host of hosts) {
    for (const address of [host.includes(':') ? `[${host}]` : host, '*']) {
      const name = holders.find((lines) => lines.includes(`n${address}:${port}`))?.[1]?.slice(1);
      if (name !== undefined) return { host, programs: () => ({ names: [name], isCertain: true }) };
    }
  }
  return { host: hosts[0] ?? '', programs: () => ({ names: [], isCertain: false }) };
}

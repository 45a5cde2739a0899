import type { ServerEngine } from '../../../core/databases';
import { isThisMachine } from '../../../core/rules/targets';
import { diskView } from '../../../storage/disk/disk-view';
import type { ServerPlace } from '../../log/databases';
import { NotCoveredError } from '../engines/engine';
import { USUAL_PORT, type Address } from './address';
import { containerAt } from './containers';
import { listenerAt } from './listener';

const SERVERS: Record<ServerEngine, RegExp> = { postgres: /^post(?:gres|master)$/, mysql: /^(?:mysqld|mariadbd)$/ };
/** What holds a published port on a container's behalf. */
const FORWARDER = /docker|podman|conmon|rootless|slirp|pasta|gvproxy|vpnkit|orbstack|^exe$/i;
const SOCKET_FOLDERS = ['/var/run/postgresql', '/tmp'];

/** Proves, without connecting, that the server itself runs on this machine. A port of loopback may be a tunnel. */
export async function placeOf(engine: ServerEngine, address: Address, known?: ServerPlace): Promise<ServerPlace> {
  const { host, port = USUAL_PORT[engine] } = address;
  if (!isThisMachine(host))
    throw new NotCoveredError(
      /^[\w-]+$/.test(host)
        ? 'it cannot be reached at a port of this machine. If it runs in a container here, publish its port'
        : 'it is on another machine, which Belay never contacts. Use a local database, or your own backups',
    );
  // PostgreSQL keeps a lock file beside its socket, and a proxy does not.
  const folder = (engine !== 'postgres' ? [] : host.startsWith('/') ? [host] : host === '' ? SOCKET_FOLDERS : []).find(
    (each) => diskView.kindOf(`${each}/.s.PGSQL.${port}.lock`) === 'file',
  );
  if (folder !== undefined && (host !== '' || address.password === undefined)) return { host: folder };
  if (host.startsWith('/'))
    throw new NotCoveredError('no server of this machine is known to be at that socket. Name its port instead');

  const listener = await listenerAt(host, port);
  const stopped = new NotCoveredError('its server is not running. Belay follows it once you start it', {
    isStopped: true,
  });
  if (!listener) throw stopped;
  const { socket } = listener;
  if (socket !== undefined && socket === known?.socket) return known;
  const { names, isCertain } = listener.programs();
  const isServer = (name: string): boolean => SERVERS[engine].test(name);
  if (names.some(isServer)) return { host: listener.host, socket };
  const found = !isCertain || names.some((name) => FORWARDER.test(name)) ? await containerAt(port) : undefined;
  if (found?.programs.some(isServer)) return { host: listener.host, socket, container: found.container };
  const holder = found ? 'a container without that server' : isCertain ? names.join() : 'no server that Belay can see';
  throw new NotCoveredError(
    `its port is held by ${holder}, so it may be a tunnel to another machine. Name the port of a local server instead`,
  );
}

/** For settings that name a port but no engine. */
export async function engineAt({ host, port }: Address): Promise<ServerEngine | undefined> {
  for (const engine of ['postgres', 'mysql'] as const) {
    const isThere = await placeOf(engine, { engine, host, port, name: '' }).then(Boolean, () => false);
    if (isThere) return engine;
  }
  return undefined;
}

import picomatch from 'picomatch';
import { childOf, nameOf, parentOf } from '../../../core/analysis/paths';
import type { CallContext } from '../../../core/call-context';
import { databaseName } from '../../../core/databases';
import { diskView } from '../../../storage/disk/disk-view';
import { addressIn, idOf, type Address } from './address';
import { servicesIn } from './compose';
import { addressesIn, settingsIn, type Settings } from './settings';

/** Each overrides those before it. */
const ENV_FILES = ['.env', '.env.dev', '.env.development', '.env.local', '.env.development.local', '.dev.vars'];
const COMPOSE_FILE = /^(?:docker-)?compose(?:[.-](?:dev|development|local|override))?\.ya?ml$/;
export const MAX_FILE_BYTES = 256 * 1024;
const TEST_DATABASE = /(?:^|[._-])(?:test|testing|shadow)\d*(?:[._-]|$)/i;

/** The folders of these files that may hold an application's settings. */
export function foldersWithSettings(paths: Iterable<string>): string[] {
  const folders = new Set<string>();
  for (const path of paths) if (path.includes('/.env') && ENV_FILES.includes(nameOf(path))) folders.add(parentOf(path));
  return [...folders];
}

export function isSettingsFile(path: string): boolean {
  return ENV_FILES.includes(nameOf(path)) || COMPOSE_FILE.test(nameOf(path));
}

/**
 * The databases on servers that the policy, and the env and compose files of these folders, name. By id.
 * `texts` stand in for the files at their paths.
 */
export function serversNamed(
  folders: readonly string[],
  context: CallContext,
  texts: ReadonlyMap<string, string> = new Map(),
): Map<string, Address> {
  const added = context.policy.databases.add.flatMap((url) => addressIn(url) ?? []);
  const found = folders
    .flatMap((folder) => addressesAt(folder, texts))
    .filter(({ name }) => name !== '' && !isTestDatabase(name));
  const named = new Map<string, Address>();
  for (const address of [...added, ...found]) {
    const [id, earlier] = [idOf(address), named.get(idOf(address))];
    const isBetter = !earlier || (earlier.password === undefined && address.password !== undefined);
    if (isBetter && !isExcluded(id, context)) named.set(id, address);
  }
  return named;
}

/** Tests make and empty such a one as they please. */
export function isTestDatabase(name: string): boolean {
  return TEST_DATABASE.test(name);
}

export function isExcluded(id: string, { policy, places }: CallContext): boolean {
  const name = databaseName(id, { workspace: places.workspace.root });
  const { isOn, exclude } = policy.databases;
  return !isOn || exclude.some((pattern) => pattern === id || pattern === name || picomatch.isMatch(name, pattern));
}

function addressesAt(folder: string, texts: ReadonlyMap<string, string>): Address[] {
  const names = [
    ...diskView.list(folder),
    ...[...texts.keys()].filter((path) => parentOf(path) === folder).map(nameOf),
  ];
  const read = (name: string): string =>
    texts.get(childOf(folder, name)) ?? diskView.readText(childOf(folder, name), MAX_FILE_BYTES) ?? '';
  let settings: Settings = {};
  // An ORM's command line often reads `.env` alone while the application reads them all, so each layer counts.
  const layers = ENV_FILES.filter((name) => names.includes(name)).map(
    (name) => (settings = settingsIn(read(name), settings)),
  );
  const services = names.filter((name) => COMPOSE_FILE.test(name)).flatMap((name) => servicesIn(read(name), settings));
  const ofEnv = layers.reverse().flatMap(addressesIn);
  const seenFromHere = (address: Address): Address => {
    const service = services.find(({ hosts }) => hosts.includes(address.host))?.address;
    if (service) return { ...address, engine: service.engine, host: service.host, port: service.port };
    const twin = services.find((each) => each.address.name === address.name)?.address;
    return twin && address.host === '' && address.port === undefined ? twin : address;
  };
  const all = ofEnv.map(seenFromHere);
  return [...all, ...services.map(({ address }) => address)];
}

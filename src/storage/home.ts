import { createHash } from 'node:crypto';
import { chmodSync, lstatSync, mkdirSync, realpathSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

/** The machine's folders that Belay needs to know, with links resolved. */
export interface Home {
  userHome: string;
  /** The first is the one in use. */
  temp: string[];
  /** `BELAY_HOME`: all of Belay's state. */
  folder: string;
  socketFolder: string;
  /** The system's, then the one that `BELAY_MANAGED_POLICY` names. A variable cannot switch the first off. */
  managedPolicies: ManagedPolicyFile[];
}

export interface ManagedPolicyFile {
  file: string;
  from: 'system' | 'BELAY_MANAGED_POLICY';
}

/** macOS allows 103 bytes for a socket's path, and a host's file name takes some. */
const MAX_SOCKET_FOLDER_BYTES = 85;

export function findHome(env: NodeJS.ProcessEnv = process.env): Home {
  const isWindows = process.platform === 'win32';
  const userHome = real((isWindows ? undefined : env.HOME) || homedir());
  const folder = real(env.BELAY_HOME || join(userHome, '.belay'));
  const usualTemp = isWindows ? [] : ['/tmp', '/var/tmp'];
  const temp = [...new Set([...[env.TMPDIR || tmpdir(), ...usualTemp].map(real), ...usualTemp])];
  const inHome = join(folder, 'hosts');
  const fits = isWindows || Buffer.byteLength(inHome) <= MAX_SOCKET_FOLDER_BYTES;
  // Not under TMPDIR, which an agent may set differently from the editor.
  const socketFolder = fits ? inHome : join(real('/tmp'), `belay-${digest(folder)}`);
  return { userHome, temp, folder, socketFolder, managedPolicies: managedPolicyFiles(env) };
}

/** Links stay unresolved, since a team's tools may point one at a new file while a host runs. */
export function managedPolicyFiles(env: NodeJS.ProcessEnv, platform = process.platform): ManagedPolicyFile[] {
  const system =
    platform === 'win32'
      ? `${env.ProgramData || 'C:\\ProgramData'}\\Belay\\policy.json`
      : platform === 'darwin'
        ? '/Library/Application Support/Belay/policy.json'
        : '/etc/belay/policy.json';
  const named = env.BELAY_MANAGED_POLICY && resolve(env.BELAY_MANAGED_POLICY);
  const files: ManagedPolicyFile[] = [{ file: system, from: 'system' }];
  return named ? [...files.filter(({ file }) => file !== named), { file: named, from: 'BELAY_MANAGED_POLICY' }] : files;
}

/** Makes the folder if need be, and makes sure that only this user can enter it. */
export function ensurePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!isOwnFolder(folder)) throw new Error(`${folder} is not a folder that belongs to this user.`);
  if (process.platform !== 'win32' && (lstatSync(folder).mode & 0o077) !== 0) chmodSync(folder, 0o700);
}

export function isOwnFolder(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  return stats?.isDirectory() === true && stats.uid === (process.getuid?.() ?? stats.uid);
}

/** A short, stable name for any text. */
export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}

function real(path: string): string {
  const absolute = resolve(path);
  try {
    // As for every path that is judged. Only the native one expands Windows' short names, which TEMP often has.
    return realpathSync.native(absolute);
  } catch {
    return dirname(absolute) === absolute ? absolute : join(real(dirname(absolute)), basename(absolute));
  }
}

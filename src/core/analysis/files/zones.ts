import { isBuildOutput } from '../../disposable';
import { below, isWithin, type Places } from '../../places';
import { isRoot, isStrictlyWithin } from '../paths';

const SYSTEM_FOLDER = new RegExp(
  `^(?:${[
    '/(?:bin|boot|dev|etc|home|lib|lib32|lib64|media|mnt|opt|proc|root|run|sbin|snap|srv|sys|usr|var|nix)',
    '/usr/(?:bin|include|lib|lib64|libexec|local|sbin|share)|/var/lib|/home/[^/]+|/mnt/[a-z]',
    '/(?:applications|library|system|users|volumes|private|private/etc|private/var)|/(?:users|volumes)/[^/]+',
    '[a-z]:/(?:windows|windows/system32|program files|program files \\(x86\\)|programdata|users|users/[^/]+)',
  ].join('|')})$`,
  'i',
);

const HARMLESS_DEVICE = /^\/dev\/(?:null|zero|full|u?random|std(?:in|out|err)|tty\w*|console|(?:fd|pts|tcp|udp)\/.*)$/;
const DISK_DEVICE =
  /^\/dev\/(?:(?:[shv]|xv)d[a-z]|nvme|mmcblk|r?disk|md|dm-|mapper\/|loop|nbd|zvol\/|vg|root$|mem$)|^\/\/\.\/physicaldrive/i;
const USUAL_TEMP = /^(?:\/private)?(?:\/var)?\/tmp\/.|^\/dev\/shm\/./;
/** What a git that was killed leaves behind, and what git works out again. */
export const GIT_LEFTOVER = /\.lock$|\/objects\/(?:.*\/\.?tmp[_-][^/]*$|info\/commit-graph)/;

export type Zone =
  /** The root, a home or a system folder itself. */
  | 'system'
  /** A workspace folder, a folder above one, its `.git`, or the temp folder itself. */
  | 'workspace-root'
  | 'workspace'
  | 'temp'
  | 'outside';

export interface Place {
  /** The innermost folder that holds the path, so a home under temp is not temp, and a temp folder under a home is. */
  kind: 'workspace' | 'temp' | 'outside';
  /** The path below that workspace folder, home or temp folder. Absolute if none holds it. */
  name: string;
  /** What is at stake if the path goes. It singles out the folders that everything else rests on. */
  zone: Zone;
}

/** Where a path lies. */
export function placeOf(path: string, places: Places): Place {
  let kind: Place['kind'] = 'outside';
  let holder = '';
  const consider = (candidate: Place['kind'], folder: string): void => {
    if (folder.length > holder.length && isWithin(path, folder)) [kind, holder] = [candidate, folder];
  };
  for (const folder of places.workspace.folders) consider('workspace', folder);
  consider('outside', places.home);
  for (const folder of places.temp) consider('temp', folder);
  return { kind, name: holder ? below(holder, path) : path, zone: zoneFor(path, kind, places) };
}

function zoneFor(path: string, kind: Place['kind'], { home, temp, workspace }: Places): Zone {
  if (isRoot(path) || isWithin(home, path)) return temp.includes(path) ? 'workspace-root' : 'system';
  const roots = [workspace, ...(workspace.added ?? [])].map(({ root }) => root);
  if (roots.some((root) => path === root || isGitStore(path, root))) return 'workspace-root';
  const holdsRoot = roots.some((root) => isWithin(root, path));
  // A linked worktree may go: what it holds is checked like any other content.
  if (!holdsRoot && workspace.folders.some((folder) => !isRoot(folder) && isWithin(path, folder))) return 'workspace';
  if (SYSTEM_FOLDER.test(path)) return 'system';
  if (holdsRoot || temp.includes(path)) return 'workspace-root';
  return kind === 'temp' ? 'temp' : 'outside';
}

function isGitStore(path: string, root: string): boolean {
  if (!isWithin(path, `${root}/.git`) || GIT_LEFTOVER.test(path)) return false;
  return /^(?:|\/HEAD|\/packed-refs|\/refs(?:\/heads|\/stash)?|\/(?:objects|logs|modules|lfs)(?:\/.*)?)$/.test(
    path.slice(root.length + '/.git'.length),
  );
}

export function isSystemFolder(path: string): boolean {
  return isRoot(path) || SYSTEM_FOLDER.test(path);
}

/** Build output or a cache, judged below the workspace, home or temp so that their own names do not count. */
export function isRebuildable(path: string, { home, temp, workspace }: Places): boolean {
  const folder = workspace.folders.find((each) => isStrictlyWithin(path, each));
  if (folder !== undefined) return isBuildOutput(path.slice(folder.length + 1));
  const base = [home, ...temp].find((each) => isStrictlyWithin(path, each));
  if (base !== undefined) return isBuildOutput(path.slice(base.length));
  if (/^\/var\/(?:cache\/.|lib\/apt\/lists)/.test(path)) return true;
  // In the system's folders, names such as `build` and `node_modules` belong to installed programs.
  return !/^\/(?:usr|etc|opt|lib\w*|s?bin|boot|var|srv)\//.test(path) && isBuildOutput(path);
}

/** On another machine, where only the usual names can be recognised. */
export function isScratchElsewhere(path: string): boolean {
  return (
    USUAL_TEMP.test(path) ||
    /^\/var\/(?:cache\/.|lib\/apt\/lists)|\.(?:pid|lock|sock)$/.test(path) ||
    isBuildOutput(path)
  );
}

/** What a deploy or a tidy-up of a server removes as a matter of course: links that switch a service on, leftovers and logs. */
export function isRoutineElsewhere(path: string, recursive: boolean): boolean {
  if (/\.(?:new|tmp|partial|part)$|^(?:\/var)?\/run\/(?!media|secrets)[^*]/.test(path)) return true;
  if (/^\/etc\/(?:\w+\/\w+-enabled|systemd\/\w+\/[^/]+\.wants)\/[^/]+$/.test(path)) return true;
  // Elsewhere a `.bak` may be a database's only backup.
  const isOldVersion = /(?:^\/etc|\/s?bin)\/.*\.(?:bak|old|orig|prev)$/.test(path);
  const isLog = /\.log(?:\.[\d*]+)?(?:\.gz)?$|\/nohup\.out$|^\/var\/log\/.*\.(?:gz|\d)$/.test(path);
  return !recursive && (isLog || isOldVersion) && !/audit|auth|\/(?:lib|data)\//.test(path);
}

export function isHarmlessDevice(path: string): boolean {
  return HARMLESS_DEVICE.test(path);
}

export function isDiskDevice(path: string): boolean {
  return DISK_DEVICE.test(path);
}

// Tools keep markers, logs and caches in hidden folders of the home, beside settings, secrets and documents.
import { looksIrreplaceable } from '../../disposable';
import type { DiskView, Places } from '../../places';
import { below } from '../../places';
import { ancestry, childOf, isStrictlyWithin } from '../paths';
import type { FileSelection } from '../run';
import type { AnalysisScope } from '../scope';
import { isSecretFile, isSecretFolder } from '../secret-files';

const MAX_LOOKED_AT = 2000;
const MAX_MARKER_BYTES = 64;
const STATE_FOLDER =
  /\/[._]?(?:logs?|caches?|[\w.-]+[_-](?:cache|logs)|te?mp|locks?|markers?|crash(?:es|pad)|telemetry)(?:\/|$)/i;
const STATE_FILE =
  /\.(?:log(?:\.\d+)?(?:\.gz)?|lock|pid|sock|tmp|cache|stamp|marker|flag)$|[/._-]last[_-]?(?:update[_-]?)?check\w*$/i;
/** Nothing, or a process id or a time. */
const MARKER_TEXT = /^[\d\s:.TZ+-]*$/;
const DOCUMENT = /\.(?:md|pdf|docx?|xlsx?|pptx?|od[tsp]|csv)$|\/\.git\//i;
const SETTINGS =
  /\.(?:jsonc?|ya?ml|toml|ini|conf|cfg|xml|plist|txt|lua|vim|\w*sh|py|js)$|(?:config|settings|rc|history)$|\/bin\//i;

/** The path below the home, if it is inside a hidden folder that is not there to hold credentials. */
function inHiddenFolder(path: string, places: Places): string | undefined {
  const name = isStrictlyWithin(path, places.home) ? below(places.home, path) : '';
  const isSecret = [...ancestry(path)].some((folder) => isSecretFolder(folder, places.home));
  return /^\.[^/]+\/./.test(name) && !isSecret ? name : undefined;
}

/** Whether the file is a tool's marker, log or cache. One that is not there has only its name to go by. */
export function isToolState(path: string, places: Places, disk: DiskView): boolean {
  const name = inHiddenFolder(path, places);
  if (name === undefined || isSecretFile(path, places) || looksIrreplaceable(path) || DOCUMENT.test(name)) return false;
  if (STATE_FILE.test(name) || STATE_FOLDER.test(name)) return true;
  if (SETTINGS.test(name)) return false;
  return disk.kindOf(path) === undefined || MARKER_TEXT.test(disk.readText(path, MAX_MARKER_BYTES) ?? 'too long');
}

/** Whether all that a delete would take at `root` is such state. */
export function holdsOnlyToolState(
  { places, run }: AnalysisScope,
  root: string,
  recursive: boolean,
  accepts?: FileSelection['accepts'],
): boolean {
  if (inHiddenFolder(accepts ? childOf(root, 'x') : root, places) === undefined) return false;
  if (run.disk.kindOf(root) === undefined && recursive) return STATE_FOLDER.test(below(places.home, root));
  const queue = [{ path: root, depth: 0, isTaken: !accepts }];
  for (const { path, depth, isTaken: isInTaken } of queue) {
    run.spend(0.2);
    const kind = run.disk.kindOf(path) ?? 'file';
    const isTaken = isInTaken || accepts?.({ path, depth, kind }) === true;
    if (kind !== 'folder') {
      if (isTaken && !isToolState(path, places, run.disk)) return false;
      continue;
    }
    for (const name of run.disk.list(path)) queue.push({ path: childOf(path, name), depth: depth + 1, isTaken });
    if (queue.length > MAX_LOOKED_AT) return STATE_FOLDER.test(below(places.home, root));
  }
  return true;
}

import { parentOf } from '../../core/analysis/paths';
import { isTransient } from '../../core/disposable';
import { UNSAVED_BECAUSE, type UnsavedReason } from '../log/version';
import type { WorkspaceState } from '../log/workspace-state';
import { isInGit } from '../objects/contents';

/** A folder with more unsaved files than this is named in their place. */
const MAX_NAMED_IN_FOLDER = 5;

/** Something in a workspace that Belay could not put back. */
export interface NotCovered {
  path: string;
  why: string;
  /** Absent where Belay could not look. A least size for a folder with too many files. */
  bytes?: number;
  /** How many files of the folder, where it is not all of them. */
  files?: number;
}

/** The largest first. */
export function notCoveredIn(state: WorkspaceState): NotCovered[] {
  const groups = new Map<string, Required<Omit<NotCovered, 'files'>>[]>();
  for (const [path, { version, heldAt }] of state.unsavedFiles()) {
    const reason: UnsavedReason | undefined = version?.unsaved;
    if (!reason || !version || isInGit(version) || heldAt !== undefined || isTransient(path)) continue;
    const key = `${reason} ${parentOf(path)}`;
    const group = groups.get(key) ?? [];
    group.push({
      path,
      why: reason === 'not-yet' ? 'it has not been saved yet' : UNSAVED_BECAUSE[reason],
      bytes: version.bytes ?? 0,
    });
    groups.set(key, group);
  }
  const files = [...groups.values()].flatMap((group): NotCovered[] => {
    const [first] = group;
    if (!first || group.length <= MAX_NAMED_IN_FOLDER) return group;
    return [
      {
        path: parentOf(first.path),
        why: first.why,
        bytes: group.reduce((sum, { bytes }) => sum + bytes, 0),
        files: group.length,
      },
    ];
  });
  return [...state.survey.gaps, ...files.sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0))];
}

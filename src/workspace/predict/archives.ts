import { execFile } from 'node:child_process';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { matchesGlob } from '../../core/analysis/glob';
import { resolvePath } from '../../core/analysis/paths';
import type { Archive } from '../../core/effect';
import { isWithin } from '../../core/places';
import { diskView, statOf } from '../../storage/disk/disk-view';
import { unescapeName } from '../git/names';

const TIMEOUT_MS = 1000;
const MAX_LISTING_BYTES = 16 * 2 ** 20;
const LISTERS = { tar: ['tar', '-tf'], zip: ['unzip', '-Z1'] } as const;

/** The files that unpacking would write in a folder. Nothing if the archive cannot be listed in time. */
export async function filesUnpacked(archive: Archive, folder: string): Promise<string[] | undefined> {
  const names = await namesIn(archive);
  const members = archive.members.flatMap((member) => [member, `${member.replace(/\/$/, '')}/*`]);
  return names?.flatMap((name) => {
    if (name.endsWith('/') || (members.length > 0 && !members.some((member) => matchesGlob(member, name)))) return [];
    const parts = name.split('/').filter(Boolean).slice(archive.strip);
    const path = resolvePath(folder, `./${parts.join('/')}`);
    const stats = statOf(path);
    if (!isWithin(path, folder) || stats?.isDirectory()) return [];
    return [stats?.isFile() ? diskView.realPath(path) : path];
  });
}

/** Asks the program that is about to unpack it, which knows each of its compressions. */
export async function namesIn({ path, format }: Pick<Archive, 'path' | 'format'>): Promise<string[] | undefined> {
  if (!statOf(path)?.isFile()) return undefined;
  const [program, option] = LISTERS[format];
  try {
    const { stdout } = await promisify(execFile)(program, [option, path], {
      // Windows looks for a program in the current folder first.
      cwd: dirname(process.execPath),
      // Both programs take options from the environment.
      env: { PATH: process.env.PATH, LC_ALL: 'C.UTF-8' },
      timeout: TIMEOUT_MS,
      maxBuffer: MAX_LISTING_BYTES,
      windowsHide: true,
    });
    const names = stdout.split(/\r?\n/).filter(Boolean);
    return format === 'tar' ? names.map(unescapeName) : names;
  } catch {
    return undefined;
  }
}

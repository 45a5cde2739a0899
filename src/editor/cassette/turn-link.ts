import { statSync } from 'node:fs';
import { Cassette } from '../../cassette/file/reader';
import { isWithin } from '../../core/places';
import type { TurnTimes } from '../../panel/replays/endpoints';
import { debug } from '../../storage/debug-log';
import { diskView, toPortablePath } from '../../storage/disk/disk-view';
import { openCassette, PEEK_BYTES, whileUnchanged } from './views';

/** A turn with no call is last heard of at its prompt, and its request follows within this. */
const FIRST_REQUEST_MS = 30_000;

/** The cassette that was being recorded of this agent and workspace during a turn, and the turn's first exchange. */
export function replayOf({
  files,
  agent,
  workspace,
  started,
  latest,
}: TurnTimes & { files: string[] }): { file: string; at: number } | null {
  for (const file of files.filter((name) => (statSync(name, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= started)) {
    try {
      const recorded = whileUnchanged('origin', [file], () => new Cassette(file, PEEK_BYTES).head.recorded);
      const isOfAgent = (recorded?.agent ?? agent) === agent;
      const isHere =
        recorded?.folder !== undefined && isWithin(diskView.realPath(toPortablePath(recorded.folder)), workspace);
      if (!isOfAgent || !isHere || !(Date.parse(recorded.at ?? '') <= latest)) continue;
      const times = whileUnchanged('times', [file], () =>
        Array.from(openCassette(file), ({ timing }) => Date.parse(timing?.started ?? '')),
      );
      const at = times.findIndex((time) => time >= started && time <= latest + FIRST_REQUEST_MS);
      if (at >= 0) return { file, at };
    } catch (error) {
      // The Replays page names a cassette that cannot be read.
      debug(`${file} could not be read`, error);
    }
  }
  return null;
}

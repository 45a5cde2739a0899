import type { Cassette } from '../../cassette/file/reader';
import { existsLocally, recordedPlaces } from '../../cassette/places';
import { turnOf } from '../../cassette/turn';
import { warn, withGovernor } from '../common';

/**
 * Moves this process into a copy of the recorded folder as it was when the run began. A replay runs the tools again,
 * and so brings the files from there to any later exchange.
 */
export async function enterCopy(cassette: Cassette): Promise<void> {
  const { folder } = recordedPlaces(cassette);
  const began = startOf(cassette);
  if (!folder || Number.isNaN(began)) throw new Error(`${cassette.file} does not say where and when it was recorded.`);
  if (!existsLocally(folder)) throw new Error(`The run was recorded in ${folder}, which is not on this machine.`);
  await withGovernor(async (governor) => {
    warn([`Copying ${folder} as it was when the run began.`]);
    const { copyAsItWas } = await import('../../workspace/revert/past-copy');
    const copy = await copyAsItWas(
      (await governor.stores.workspaces()).open(),
      await governor.contextAt(folder),
      began,
    );
    warn(copy.left.map(({ path, reason }) => `In the copy, ${path} is not as it was then: ${reason}.`));
    warn([`The copy is ${copy.folder}. Remove it when you have done with it.`]);
    process.chdir(copy.folder);
    process.env.PWD = copy.folder;
  });
}

/** Model lists and the like are fetched before the first prompt, at which the journal takes stock. */
function startOf(cassette: Cassette): number {
  for (const exchange of cassette) if (turnOf(exchange).offersTools) return Date.parse(exchange.timing?.started ?? '');
  return Date.parse(cassette.length > 0 ? (cassette.exchange(0).timing?.started ?? '') : '');
}

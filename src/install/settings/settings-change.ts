import { findAgent } from '../../agents/registry';
import { LENIENT_READER } from '../../agents/shared/settings-reader';
import { debug } from '../../storage/debug-log';
import type { Home } from '../../storage/home';
import type { HookEvent } from '../../agents/shared/dialect';
import { ownEntries, readSettings, requireReadable, unsoundEvents } from './entries';
import { offSwitch } from './switches';

type ChangeEvent = Extract<HookEvent, { kind: 'settings-change' }>;

/** Why a running agent must not load its changed settings, if they would end the session's protection. */
export function objectionToChange(
  agent: string,
  { file, isUserFile, who }: ChangeEvent,
  home: Home,
): string | undefined {
  const reload = findAgent(agent)?.hooks?.reload;
  if (!reload) return undefined;
  // Loading one file loads the others again, with any switch that was kept out before.
  const culprit =
    reload.switchesOff(LENIENT_READER.json(file)) || (isUserFile && !keepsHook(agent, file, reload.neededEvents, home))
      ? file
      : offSwitch(agent, home, who.cwd)?.file;
  if (culprit === undefined) return undefined;
  return `Belay kept this session's settings as they were, because ${culprit} would switch its hook off. New sessions will not be protected while that file stays as it is.`;
}

function keepsHook(agent: string, file: string, neededEvents: readonly string[], home: Home): boolean {
  try {
    const text = readSettings(file) ?? '';
    requireReadable(text, agent);
    const unsound = unsoundEvents(ownEntries(text, agent), agent, home);
    return !neededEvents.some((event) => unsound.includes(event));
  } catch (error) {
    debug(`Could not find the hook in ${file}`, error);
    return false;
  }
}

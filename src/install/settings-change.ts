import type { Home } from '../storage/home';
import type { HookEvent } from '../hooks/dialect';
import { ownEntries, readSettings, requireReadable, unsoundEvents } from './entries';
import { offSwitch, settingsIn } from './switches';

type SettingsChange = Extract<HookEvent, { kind: 'settings-change' }>;

/** Why a running Claude Code must not load its changed settings, if they would end the session's protection. */
export function objectionToChange({ file, isUserFile, who }: SettingsChange, home: Home): string | undefined {
  // Loading one file loads the others again, with any switch that was kept out before.
  const culprit =
    settingsIn(file).disableAllHooks === true || (isUserFile && !keepsHook(file, home))
      ? file
      : offSwitch('claude', home, who.cwd)?.file;
  if (culprit === undefined) return undefined;
  return `Belay kept this session's settings as they were, because ${culprit} would switch its hook off. New sessions will not be protected while that file stays as it is.`;
}

function keepsHook(file: string, home: Home): boolean {
  try {
    const text = readSettings(file) ?? '';
    requireReadable(text, 'claude');
    const unsound = unsoundEvents(ownEntries(text, 'claude'), 'claude', home);
    return !unsound.includes('PreToolUse') && !unsound.includes('ConfigChange');
  } catch {
    return false;
  }
}

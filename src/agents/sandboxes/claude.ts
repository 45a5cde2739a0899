import { managedClaudeSettings } from '../shared/claude-style';
import { strings, valueAt } from '../shared/fields';
import type { SandboxReader } from '../shared/sandbox';

const CLOSED = '"failIfUnavailable": true, "allowUnsandboxedCommands": false';

export const claudeSandbox: SandboxReader = ({ userFile, projectFiles, read, hasProgram }) => {
  if (process.platform === 'win32')
    return { state: 'unknown', finding: 'Belay does not know whether its sandbox runs on Windows.' };
  const user = userFile('settings.json');
  const files = [user, ...projectFiles, ...managedClaudeSettings(read), userFile('remote-settings.json')];
  const valueIn = (file: string, key: string): unknown => valueAt(read.json(file), 'sandbox', key);
  const deciding = (key: string): string => files.findLast((file) => valueIn(file, key) !== undefined) ?? user;
  const setting = (key: string): unknown => valueIn(deciding(key), key);

  if (setting('enabled') !== true) {
    const remedy = `Put "sandbox": { "enabled": true, ${CLOSED} } in ${deciding('enabled')}.`;
    return { state: 'off', finding: 'Its sandbox is off.', remedy };
  }
  const unconfined = files.findLast((file) => valueAt(valueIn(file, 'filesystem'), 'disabled') !== undefined);
  if (unconfined && valueAt(valueIn(unconfined, 'filesystem'), 'disabled') === true) {
    const remedy = `Remove "disabled" under "sandbox.filesystem" from ${unconfined}.`;
    return { state: 'off', finding: 'Its sandbox is set to let commands write anywhere.', remedy };
  }
  const missing = process.platform === 'linux' ? ['bwrap', 'socat'].filter((name) => !hasProgram(name)) : [];
  if (missing.length > 0) {
    const finding = `Its sandbox is switched on, but needs ${missing.join(' and ')}, which Belay did not find on PATH.`;
    return { state: 'off', finding, remedy: 'Install the packages bubblewrap and socat.' };
  }
  const loose =
    setting('allowUnsandboxedCommands') !== false
      ? { key: 'allowUnsandboxedCommands', how: 'the model may ask to run a command outside it' }
      : setting('failIfUnavailable') !== true && {
          key: 'failIfUnavailable',
          how: 'commands run without it if it cannot start',
        };
  if (loose) {
    const remedy = `Put ${CLOSED} under "sandbox" in ${deciding(loose.key)}.`;
    return { state: 'leaky', finding: `Its sandbox is on, but ${loose.how}.`, remedy };
  }
  const excluded = files.flatMap((file) => strings(valueIn(file, 'excludedCommands')));
  if (excluded.length > 0)
    return { state: 'leaky', finding: `Its sandbox is on, but these run outside it: ${excluded.join(', ')}.` };
  const writable = files.flatMap((file) => strings(valueAt(valueIn(file, 'filesystem'), 'allowWrite')));
  const also = writable.length > 0 ? ` They may also write to ${writable.join(', ')}.` : '';
  return { state: 'on', finding: `Its settings switch its sandbox on for shell commands.${also}` };
};

import { valueAt } from './fields';
import type { SwitchSearch } from './hook-setup';

/** What an agent's settings say of its own sandbox, which keeps its commands from writing outside the workspace. */
export interface SandboxState {
  /** `leaky` is on, with a way out that needs nobody. `unknown` is for one that Belay cannot vouch for. */
  state: 'on' | 'leaky' | 'off' | 'unknown';
  finding: string;
  remedy?: string;
}

export type SandboxReader = (search: SwitchSearch & { hasProgram: (name: string) => boolean }) => SandboxState;

/** For a sandbox that one setting switches on, but that cannot be relied on. `doubt` is a sentence that says why. */
export function doubtfulSandbox(
  path: readonly string[],
  filesOf: (search: SwitchSearch) => string[],
  doubt: string,
): SandboxReader {
  return (search) => {
    const values = filesOf(search).map((file) => valueAt(search.read.json(file), ...path));
    if (values.findLast((value) => value !== undefined) === true)
      return { state: 'unknown', finding: `Its settings switch its sandbox on. ${doubt}` };
    const remedy = `"${path.join('.')}" in ${search.userFile('settings.json')} does. ${doubt}`;
    return { state: 'off', finding: 'Its settings do not switch its sandbox on.', remedy };
  };
}

export const NO_SANDBOX: SandboxReader = () => ({
  state: 'off',
  finding: 'It has no sandbox of its own.',
  remedy: 'Run it in a container, with Belay installed there.',
});

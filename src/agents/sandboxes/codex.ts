import { strings, text, valueAt } from '../shared/fields';
import type { SandboxReader, SandboxState } from '../shared/sandbox';
import type { SwitchSearch } from '../shared/hook-setup';

const BY_FLAG = 'A flag such as --yolo switches it off, and Belay cannot see that.';

/** `filesOf` gives its settings files, from the weakest to the strongest. */
export function codexSandbox(filesOf: (search: SwitchSearch) => string[]): SandboxReader {
  return (search): SandboxState => {
    const layers = filesOf(search).map((file) => ({ file, config: search.read.toml(file) }));
    const deciding = layers.findLast(({ config }) => text(config, 'default_permissions', 'sandbox_mode'));
    const mode = deciding && text(deciding.config, 'default_permissions', 'sandbox_mode')?.replace(/^:/, '');
    const profile = layers.map(({ config }) => text(config, 'profile')).findLast(Boolean);
    if (deciding && mode === 'danger-full-access') {
      const remedy = `Set sandbox_mode = "workspace-write" in ${deciding.file}, in place of full access.`;
      return { state: 'off', finding: 'Its sandbox is off.', remedy };
    }
    const custom = profile ?? (/^(?:workspace(?:-write)?|read-only|)$/.test(mode ?? '') ? undefined : mode);
    if (custom !== undefined)
      return {
        state: 'unknown',
        finding: `Its sandbox depends on the profile "${custom}", which Belay does not read.`,
      };
    if (process.platform === 'win32')
      return { state: 'unknown', finding: 'Belay does not know whether its sandbox is set up on Windows.' };
    const roots = layers.flatMap(({ config }) => strings(valueAt(config, 'sandbox_workspace_write', 'writable_roots')));
    const also = roots.length > 0 ? ` Commands may also write to ${roots.join(', ')}.` : '';
    return { state: 'on', finding: `Its sandbox is on${deciding ? '' : ' by default'}.${also} ${BY_FLAG}` };
  };
}

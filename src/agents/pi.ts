import { join } from 'node:path';
import { expandHome } from '../core/analysis/paths';
import type { Agent } from './agent';
import source from './plugins/pi.js?raw';
import { lateAdviceDialect } from './shared/claude-style';
import type { Dialect } from './shared/dialect';
import { strings, text } from './shared/fields';
import type { HookSetup } from './shared/hook-setup';
import { withExitIn } from './shared/payload';
import { anyName } from './shared/tool-input';

const dialect: Dialect = {
  ...lateAdviceDialect,
  beforeTool: { event: 'PreToolUse', shellTool: 'bash' },
  read: (sender, payload) =>
    withExitIn(lateAdviceDialect.read(sender, payload), text(payload, 'error'), /^Command exited with code \d+\s*$/m),
};

const hooks: HookSetup = {
  file: join('extensions', 'belay.js'),
  shape: 'plugin',
  source,
  projectSettings: ['.pi/settings.json'],
  offSwitch({ userFile, projectFiles, read }) {
    // `pi config` switches an extension off by putting its path, after a minus sign, in this list.
    const excludes = (entry: string): boolean =>
      /^(?:[-!](?:.*[\\/])?belay\.js|!(?:extensions\/)?[*/]+(?:\.js)?)$/.test(entry);
    for (const file of [userFile('settings.json'), ...projectFiles]) {
      const entry = strings(read.json(file).extensions).find(excludes);
      if (entry !== undefined) return { file, setting: `"${entry}" under "extensions"` };
    }
    return undefined;
  },
  versions: { tested: '1.10.0' },
};

export const pi: Agent = {
  name: 'pi',
  label: 'pi',
  folder: (userHome, env) => expandHome(env.PI_CODING_AGENT_DIR ?? '', userHome) || join(userHome, '.pi', 'agent'),
  guard: {
    settings: [/\/\.pi\/(?:agent\/)?(?:settings\.json|extensions(?:\/.*)?)$/i],
    credentials: [/^\.pi\/agent\/auth\.json$/],
    folders: ['.pi'],
    mainSettings: '.pi/agent/extensions/belay.js',
    command: { program: 'pi', loosens: /(?:^| )(?:--no-extensions|-ne|--agent-dir)\b/ },
  },
  tools: {
    bash: ['bash'],
    powershell: ['powershell'],
    read: ['read'],
    search: ['grep'],
    listNames: ['find', 'ls'],
    write: ['write'],
    multiEdit: ['edit'],
  },
  // What a `codemode` script calls is reported call by call.
  builtIn: anyName('codemode tool_search'),
  dialect,
  hooks,
};

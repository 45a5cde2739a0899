import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ToolCall } from '../core/action';
import { expandHome } from '../core/analysis/paths';
import type { Agent } from './agent';
import source from './plugins/pi.js?raw';
import { lateAdviceDialect } from './shared/claude-style';
import type { Dialect } from './shared/dialect';
import { strings, text } from './shared/fields';
import type { HookSetup } from './shared/hook-setup';
import { withCall, withExitIn } from './shared/payload';
import { NO_SANDBOX } from './shared/sandbox';
import { anyName } from './shared/tool-input';

function fromAddress(path: string): string {
  try {
    return path.startsWith('file://') ? fileURLToPath(path) : path;
  } catch {
    // pi cannot open it either.
    return path;
  }
}

/** pi takes a `file://` address for a path. Up to version 1.10 it also drops a leading `@`, which may be part of a name. */
function withRealPaths(call: ToolCall): ToolCall {
  const { action, cwd } = call;
  const bare = (path: string): string => fromAddress(path.replace(/^@/, ''));
  if (action.kind === 'read') {
    const paths = [...new Set(action.paths.flatMap((path) => [bare(path), fromAddress(path)]))];
    return { ...call, action: { ...action, paths } };
  }
  if (action.kind !== 'write') return call;
  const isName = /^@[^/]/.test(action.path) && existsSync(resolve(cwd, action.path.replace(/\/.*/s, '')));
  return isName ? call : { ...call, action: { ...action, path: bare(action.path) } };
}

const dialect: Dialect = {
  ...lateAdviceDialect,
  beforeTool: { event: 'PreToolUse', shellTool: 'bash' },
  read: (sender, payload) =>
    withExitIn(
      withCall(lateAdviceDialect.read(sender, payload), withRealPaths),
      text(payload, 'error'),
      /^Command exited with code \d+\s*$/m,
    ),
};

const hooks: HookSetup = {
  file: join('extensions', 'belay.js'),
  shape: 'plugin',
  source,
  earlier: { digest: 'ef1d5b4f0e8a272c44869a2b485846cc' },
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
  sandbox: NO_SANDBOX,
};

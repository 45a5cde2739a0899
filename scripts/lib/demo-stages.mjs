// The places where the demo can play, best first. Each throws a SetupError if this machine cannot offer it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { hasDisplay, openInBrowser } from './browser.mjs';
import { installExtension, makeProfile, startCodeServer } from './editor-profile.mjs';
import { findProgram, inProject, mustSucceed, SetupError, succeeds } from './project.mjs';
import { installCodeServer, pinnedCodeServer } from './tool-cache.mjs';
import { packageExtension, vsixFile } from './vsix.mjs';

export const demoAgent = [process.execPath, inProject('dist', 'demo-agent.js')];

const MAC_CODE = '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code';

/** Packages Belay, and makes a profile in which the agent starts as soon as the repository opens. */
async function prepareEditor({ folder, repository }) {
  await packageExtension();
  const [command, ...args] = [...demoAgent, 'play', repository];
  const task = {
    label: 'Belay demo',
    type: 'process',
    command,
    args,
    runOptions: { runOn: 'folderOpen' },
    presentation: { echo: false, showReuseMessage: false, clear: true },
    problemMatcher: [],
  };
  fs.mkdirSync(join(repository, '.vscode'), { recursive: true });
  fs.writeFileSync(join(repository, '.vscode', 'tasks.json'), JSON.stringify({ version: '2.0.0', tasks: [task] }));
  return makeProfile(fs.mkdtempSync(join(folder, 'e')), {
    'task.allowAutomaticTasks': 'on',
    'workbench.startupEditor': 'readme',
  });
}

function findDesktop() {
  const code = findProgram('code', 'code-insiders', 'codium') ?? (fs.existsSync(MAC_CODE) ? MAC_CODE : undefined);
  // Over SSH or in WSL, `code` only talks to the user's own editor, and would install Belay there.
  const isRemote = code?.includes('remote-cli') || process.env.WSL_DISTRO_NAME;
  if (!code || isRemote || !hasDisplay()) throw new SetupError('Desktop VS Code was not found.');
  return code;
}

async function desktop(demo) {
  const code = [findDesktop(), ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
  const profile = await prepareEditor(demo);
  await installExtension(code, profile, vsixFile, demo.env);
  console.log('The demo is opening in a VS Code window of its own. Close that window to end it.');
  const flags = ['--new-window', '--wait', '--disable-workspace-trust', '--use-inmemory-secretstorage'];
  await mustSucceed([...code, ...profile.flags, ...flags, demo.repository], { env: demo.env });
}

async function serveInBrowser(command, demo) {
  const profile = await prepareEditor(demo);
  const flags = ['--disable-workspace-trust', demo.repository];
  const server = await startCodeServer({ command, profile, vsix: vsixFile, env: demo.env, flags });
  console.log(`\nThe demo is ready in VS Code for the browser.\n`);
  console.log(`  Address:  ${server.origin}\n  Password: ${server.password}\n\nPress Ctrl+C to end it.`);
  if (process.stdout.isTTY) openInBrowser(server.origin);
  const { output } = await server.exited;
  throw new SetupError(`code-server stopped:\n${output}`);
}

function ownCodeServer(demo) {
  const program = findProgram('code-server');
  if (!program) throw new SetupError('code-server is not on PATH.');
  return serveInBrowser([program], demo);
}

async function cachedCodeServer(demo) {
  await installCodeServer();
  await serveInBrowser(pinnedCodeServer, demo);
}

async function terminal({ repository, env }) {
  console.log('The demo plays in this terminal, with `belay serve` in place of the editor.\n');
  const options = { cwd: repository, env, stdio: ['ignore', 'ignore', 'inherit'] };
  // It stays in this process group, because it asks on the controlling terminal.
  const host = spawn(process.execPath, [inProject('dist', 'cli.js'), 'serve'], options);
  const hostEnded = once(host, 'exit');
  process.once('exit', () => host.kill());
  const played = await succeeds([...demoAgent, 'play', repository], { env, stdio: ['ignore', 'inherit', 'inherit'] });
  host.kill();
  await hostEnded;
  if (!played) throw new SetupError('The demo did not finish.');
}

export const STAGES = { desktop: [desktop], browser: [ownCodeServer, cachedCodeServer], terminal: [terminal] };

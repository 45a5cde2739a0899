// A VS Code profile that shares nothing with the user's own, for the demo and the tests.
import { createHash, randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { startGroup } from './process-group.mjs';
import { SetupError } from './project.mjs';

const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.enableExperiments': false,
  'chat.disableAIFeatures': true,
  'telemetry.telemetryLevel': 'off',
  'update.mode': 'none',
  'extensions.autoCheckUpdates': false,
  'extensions.autoUpdate': false,
  'extensions.ignoreRecommendations': true,
  'remote.autoForwardPorts': false,
  'terminal.integrated.stickyScroll.enabled': false,
  // Only this renderer puts a terminal's text in the page.
  'terminal.integrated.gpuAcceleration': 'off',
};

/** Makes the profile in `folder`. Its `flags` suit both desktop VS Code and code-server. */
export function makeProfile(folder, settings = {}) {
  const data = join(folder, 'data');
  const settingsFile = join(data, 'User', 'settings.json');
  fs.mkdirSync(join(data, 'User'), { recursive: true });
  fs.writeFileSync(settingsFile, JSON.stringify({ ...QUIET_SETTINGS, ...settings }, null, 2));
  return { folder, settingsFile, flags: [`--user-data-dir=${data}`, `--extensions-dir=${join(folder, 'extensions')}`] };
}

export async function installExtension(editorCommand, profile, vsix, env) {
  const command = [...editorCommand, ...profile.flags, '--install-extension', vsix];
  const { code, output } = await startGroup(command, { env }).exited;
  if (code !== 0) throw new SetupError(`The editor could not install ${vsix}:\n${output}`);
}

/** Serves the profile on a free loopback port, behind a random password. The caller must await `stop()`. */
export async function startCodeServer({ command, profile, vsix, env, flags = [] }) {
  const password = randomBytes(12).toString('hex');
  // A plain password would be put through Argon2 on every request. A random one needs no stretching.
  const hashed = createHash('sha256').update(password).digest('hex');
  const config = join(profile.folder, 'code-server.yaml');
  fs.writeFileSync(config, `bind-addr: 127.0.0.1:0\nauth: password\nhashed-password: "${hashed}"\n`, { mode: 0o600 });
  const configured = [...command, `--config=${config}`];
  const serverEnv = { ...env, EXTENSIONS_GALLERY: '{}' };
  if (vsix) await installExtension(configured, profile, vsix, serverEnv);

  const quiet = ['--disable-telemetry', '--disable-update-check', '--disable-proxy'];
  const server = startGroup([...configured, ...profile.flags, ...quiet, ...flags], { env: serverEnv });
  try {
    const [, origin] = await server.waitForOutput(/listening on (http:\/\/127\.0\.0\.1:\d+)\//);
    return { origin, password, exited: server.exited, stop: server.stop };
  } catch (error) {
    await server.stop();
    throw new SetupError(error.message);
  }
}

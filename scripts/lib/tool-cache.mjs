// Large tools live outside the clone, so that every clone on a machine shares them.
import * as fs from 'node:fs';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hashFiles } from './fresh.mjs';
import { findProgram, inProject, mustSucceed, SetupError } from './project.mjs';

// The extension-host suite leans on two internals of the workbench, so the version is pinned.
const CODE_SERVER_VERSION = '4.114.0';
const AGENT_MANIFESTS = ['package.json', 'package-lock.json'].map((name) => inProject('test', 'agents', name));

export const toolCache = resolve(
  process.env.BELAY_TOOL_CACHE || join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'belay'),
);
const codeServerPrefix = join(toolCache, `code-server-${CODE_SERVER_VERSION}`);

export const node22 = join(codeServerPrefix, 'bin', 'node');
/** Its own launcher takes whichever Node is on PATH, and splits arguments at spaces. */
export const pinnedCodeServer = [node22, join(codeServerPrefix, 'share', 'code-server', 'out', 'node', 'entry.js')];
export const desktopDownloads = join(toolCache, 'vscode');
export const agentsFolder = join(toolCache, `agents-${hashFiles(AGENT_MANIFESTS)}`);

/** Installs conda-forge's code-server, which brings Node 22 with it. */
export function installCodeServer() {
  return installOnce(codeServerPrefix, async () => {
    const micromamba = findProgram('micromamba');
    if (!micromamba) throw new SetupError('code-server and Node 22 come from conda-forge. Put micromamba on PATH.');
    console.log(`Installing code-server ${CODE_SERVER_VERSION} (about 450 MB) into ${codeServerPrefix}`);
    const from = ['--override-channels', '--channel', 'conda-forge', `code-server=${CODE_SERVER_VERSION}`];
    await mustSucceed([micromamba, 'create', '--yes', '--quiet', '--prefix', codeServerPrefix, ...from]);
  });
}

export async function installAgents() {
  await installCodeServer();
  await installOnce(agentsFolder, async () => {
    console.log(`Installing the pinned agents (over 2 GB) into ${agentsFolder}`);
    fs.mkdirSync(agentsFolder);
    for (const file of AGENT_MANIFESTS) fs.copyFileSync(file, join(agentsFolder, basename(file)));
    const env = { ...process.env, PATH: dirname(node22) + delimiter + process.env.PATH };
    await mustSucceed([join(dirname(node22), 'npm'), 'ci', '--no-audit', '--no-fund'], { cwd: agentsFolder, env });
  });
}

/** Has `install` make `folder` unless it is there and whole. Other processes wait; a broken-off install is redone. */
export async function installOnce(folder, install) {
  const unfinished = `${folder}.unfinished`;
  const isWhole = () => fs.existsSync(folder) && !fs.existsSync(unfinished);
  if (isWhole()) return;
  fs.mkdirSync(dirname(folder), { recursive: true });
  const lock = `${folder}.lock`;
  while (!takeLock(lock)) await sleep(250);
  try {
    if (isWhole()) return;
    fs.writeFileSync(unfinished, '');
    fs.rmSync(folder, { recursive: true, force: true });
    await install();
    fs.rmSync(unfinished);
  } finally {
    fs.rmSync(lock, { force: true });
  }
}

/** The lock is a link to its holder's process id, so that it never exists without one. */
function takeLock(lock) {
  try {
    fs.symlinkSync(String(process.pid), lock);
    return true;
  } catch (error) {
    if (error.code !== 'EEXIST') throw error;
  }
  try {
    process.kill(Number(fs.readlinkSync(lock)), 0);
  } catch (error) {
    if (error.code === 'ESRCH') fs.rmSync(lock, { force: true });
  }
  return false;
}

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readTextIfPresent, writeAtomically } from '../storage/files';
import { ensurePrivateFolder, type Home } from '../storage/home';

/** What runs the hook: Node or the editor's own executable, and Belay's command-line bundle. */
export interface Runtime {
  executable: string;
  cli: string;
}

function launcherFile({ folder }: Home): string {
  return join(folder, 'bin', 'belay-hook');
}

/** Agents' settings name only this launcher, so that they need not change when the editor or Belay is updated. */
export function launcherCommand(home: Home, agent: string): string {
  return `${quote(launcherFile(home))} ${agent}`;
}

export function writeLauncher(home: Home, { executable, cli }: Runtime): void {
  const script = [
    '#!/bin/sh',
    'unset NODE_OPTIONS NODE_EXTRA_CA_CERTS',
    `BELAY_HOME=${quote(home.folder)} ELECTRON_RUN_AS_NODE=1 exec ${quote(executable)} ${quote(cli)} hook "$@"`,
    '',
  ].join('\n');
  ensurePrivateFolder(home.folder);
  if (readTextIfPresent(launcherFile(home)) !== script) writeAtomically(launcherFile(home), script, 0o700);
}

/** An update moves the editor's executable and the extension's folder. */
export function refreshLauncher(home: Home, runtime: Runtime): void {
  if (existsSync(launcherFile(home))) writeLauncher(home, runtime);
}

function quote(word: string): string {
  return /^[\w./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

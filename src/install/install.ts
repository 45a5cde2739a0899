import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { installableAgent } from '../agents/registry';
import { LineError, parseJsonObject } from '../core/policy/jsonc';
import { messageOf } from '../core/text';
import { unlessMissing, writeAtomically } from '../storage/files';
import type { Home } from '../storage/home';
import { installNoteFile, type InstallNote } from '../storage/installs';
import { readNote, writeNote } from '../storage/notes';
import { hooksFile } from './hook-command';
import { readSettings } from './settings/entries';
import { writeLauncher, type Runtime } from './launcher';
import { isOwnPlugin, wantedPlugin } from './settings/plugin-file';
import { withHooks, withoutHooks, type Traces } from './settings/settings-edit';

/** A change to an agent's settings. A text is absent where there is no file. */
export interface SettingsChange {
  file: string;
  before: string | undefined;
  after: string | undefined;
}

/** `by` names all who have installed the hook in a file. An earlier release did not note that. */
type Install = Traces & { by?: string[] };
type Installs = InstallNote<Install>['files'];

const COMMAND_LINE = 'command line';
const UNKNOWN_INSTALLER = 'earlier release';

/** Names an editor by the folder that holds its extensions, which stays the same through updates. */
export function editorInstaller(extensionFolder: string): string {
  return fs.realpathSync.native(dirname(extensionFolder));
}

/** What an install would write. Changes nothing. */
export function planInstall(agent: string, home: Home): SettingsChange & { traces: Traces } {
  const file = hooksFile(agent, home);
  return namingFile(file, () => {
    const before = readSettings(file);
    const plugin = wantedPlugin(agent, home);
    if (plugin !== undefined) {
      if (before?.trim() && !isOwnPlugin(before)) throw new Error("this is not Belay's plugin. Give it another name");
      return { file, before, after: plugin, traces: { empties: {} } };
    }
    const { text, traces } = withHooks(before, agent, home, installsOf(agent, home)[file]);
    parseJsonObject(text);
    return { file, before, after: text, traces };
  });
}

export function installHooks(agent: string, home: Home, runtime: Runtime, installer = COMMAND_LINE): SettingsChange {
  const { traces, ...change } = planInstall(agent, home);
  // The launcher comes first, since an agent that is running picks up its settings at once.
  writeLauncher(home, runtime);
  apply(change);
  const installs = installsOf(agent, home);
  const earlier = installs[change.file];
  const by = [...new Set([...(earlier ? (earlier.by ?? [UNKNOWN_INSTALLER]) : []), installer])];
  saveInstalls(agent, home, { ...installs, [change.file]: { ...traces, by } });
  return change;
}

/** What an uninstall would write. Changes nothing. */
export function planUninstall(agent: string, home: Home, file = hooksFile(agent, home)): SettingsChange {
  return namingFile(file, () => {
    const before = readSettings(file);
    if (installableAgent(agent).hooks.shape === 'plugin')
      return { file, before, after: isOwnPlugin(before ?? '') ? undefined : before };
    const after = before === undefined ? undefined : withoutHooks(before, agent, installsOf(agent, home)[file]);
    parseJsonObject(after ?? '');
    return { file, before, after };
  });
}

/** The launcher stays, since sessions that are running still call it. */
export function uninstallHooks(agent: string, home: Home, file = hooksFile(agent, home)): SettingsChange {
  const change = planUninstall(agent, home, file);
  apply(change);
  const others = Object.entries(installsOf(agent, home)).filter(([other]) => other !== file);
  saveInstalls(agent, home, Object.fromEntries(others));
  return change;
}

/** For an editor that no longer has Belay. The hook stays if anyone else installed it too, or if nobody knows who did. */
export function withdrawInstaller(agent: string, home: Home, file: string, installer: string): void {
  const installs = installsOf(agent, home);
  const install = installs[file];
  if (!install?.by?.includes(installer)) return;
  const by = install.by.filter((other) => other !== installer);
  if (by.length === 0) uninstallHooks(agent, home, file);
  else saveInstalls(agent, home, { ...installs, [file]: { ...install, by } });
}

export function installsOf(agent: string, home: Home): Installs {
  return readNote<Partial<InstallNote<Install>>>(installNoteFile(home.folder, agent))?.files ?? {};
}

function saveInstalls(agent: string, home: Home, files: Installs): void {
  const note = installNoteFile(home.folder, agent);
  const folders = Object.keys(files).map((file) => resolve(file.slice(0, -installableAgent(agent).hooks.file.length)));
  if (folders.length > 0) writeNote(note, { folders, files } satisfies InstallNote<Install>);
  else fs.rmSync(note, { force: true });
}

function apply({ file, before, after }: SettingsChange): void {
  if (after === before) return;
  namingFile(file, () =>
    after === undefined ? fs.rmSync(linkTarget(file)) : writeAtomically(linkTarget(file), after),
  );
}

/** Follows a link even to a file that is not there yet, as a dotfiles manager may leave one. */
function linkTarget(file: string): string {
  if (!unlessMissing(() => fs.lstatSync(file))?.isSymbolicLink()) return file;
  return linkTarget(resolve(fs.realpathSync(dirname(file)), fs.readlinkSync(file)));
}

function namingFile<Result>(file: string, work: () => Result): Result {
  try {
    return work();
  } catch (cause) {
    const separator = cause instanceof LineError ? ',' : ':';
    throw new Error(`${file}${separator} ${messageOf(cause).replace(/\.$/, '')}. The file was left as it is.`, {
      cause,
    });
  }
}

import type { Fields } from '../../core/record';
import type { Environment } from './route';
import type { SettingsReader } from './settings-reader';

export type Leniency = 'a byte order mark' | 'a comment' | 'a trailing comma';

/** Where and how one agent takes its hooks. */
export type HookSetup = EntrySetup | PluginSetup;

interface CommonSetup {
  /** Below the agent's folder. */
  file: string;
  /** The files in a project that `offSwitch` reads. The editor watches them. */
  projectSettings: readonly string[];
  offSwitch: (search: SwitchSearch) => OffSwitch | undefined;
  /** What the person should know of this place, though the hook is on. */
  caveat?: (search: SwitchSearch) => string | undefined;
  /** Set if `NAME --version` says which version it is. */
  versions?: Versions;
  /** Set if on Windows it runs hooks in a PowerShell that loads the person's profile. */
  loadsPowerShellProfile?: boolean;
  /** Set if other agents run its entries too. Gives the name of the one that sent this payload. */
  senderOf?: (payload: Fields) => string;
  /** Set if it runs a hook only once the person has reviewed it. */
  review?: HookReview;
  /** Set if a running session loads changed settings, and asks the hook first. */
  reload?: { neededEvents: readonly string[]; switchesOff: (settings: Fields) => boolean };
}

/** For an agent whose JSON settings list a command for each event. */
export interface EntrySetup extends CommonSetup {
  /** `nested` puts each entry in a group that can have a matcher. */
  shape: 'nested' | 'flat';
  /** What a new file starts as. */
  seed: string;
  /** What it reads beyond strict JSON. With anything else in the file, it loads no hook. */
  tolerates: readonly Leniency[];
  /** The events without which it is not protected. */
  events: readonly string[];
  /** Those that Belay can do without, such as a turn's end. Earlier releases wrote no entry for them. */
  laterEvents?: readonly string[];
  /** Keys that only change what the agent shows, by event. They are added to an entry that lacks them. */
  labels?: Readonly<Record<string, Fields>>;
  entry: (request: EntryRequest) => Fields;
}

/** For an agent that loads code. The whole file is Belay's. */
export interface PluginSetup extends CommonSetup {
  shape: 'plugin';
  /** A JavaScript module, which may use what `plugins/call-hook.js` defines. */
  source: string;
  /** The last release's plugin, by the digest of its text without the hook's line. It works below the version `failsFrom`. */
  earlier: { digest: string; failsFrom?: string };
}

export interface Versions {
  /** The one that Belay's tests run. */
  tested: string;
  /** The first that is known to be sound, and what goes wrong before it. */
  oldest?: { version: string; before: string };
}

export interface EntryRequest {
  event: string;
  /** The hook as a line for a shell. */
  command: string;
  timeoutMs: number;
  platform: NodeJS.Platform;
}

/** What keeps an agent from running Belay's hook: a `setting` to be removed from a file, or something to be explained. */
export type OffSwitch = { file: string; setting: string } | { file?: string; finding: string; remedy: string };

/** What only a running editor can tell. */
export interface EditorView {
  /** The value in force, whether it comes from a profile, the workspace or an organisation's policy. */
  setting: (name: string) => unknown;
  isRestricted: () => boolean;
}

/** Where to look for an `OffSwitch`. */
export interface SwitchSearch {
  /** The path of a file in the agent's folder. */
  userFile: (name: string) => string;
  /** From the repository's root down to where the agent works. */
  projectFolders: readonly string[];
  /** The `projectSettings` in each of those. */
  projectFiles: readonly string[];
  /** The hook's command. */
  command: string;
  cwd: string;
  userHome: string;
  env: Environment;
  editor?: EditorView;
  read: SettingsReader;
}

/** Where one of Belay's entries stands in the settings. */
export interface EntryPosition {
  event: string;
  path: readonly (string | number)[];
}

export interface HookReview {
  isOnRecord: (hooksFile: string, entries: readonly EntryPosition[], read: SettingsReader) => boolean;
  /** Starts the agent and asks it. Nothing if it does not answer. */
  ask: (cwd: string, command: string) => Promise<ReviewState | undefined>;
  remedies: Record<Exclude<ReviewState, 'trusted'>, string>;
}

export type ReviewState = 'trusted' | 'unreviewed' | 'not-loaded';

/** The last of the files to have the setting decides it. */
export function decisive(
  files: readonly string[],
  setting: string,
  valueIn: (file: string) => unknown,
  off: unknown,
): OffSwitch | undefined {
  const file = files.findLast((candidate) => valueIn(candidate) !== undefined);
  return file !== undefined && valueIn(file) === off ? { file, setting } : undefined;
}

/** The same for settings that an organisation manages, which the person cannot change. */
export function managed(off: OffSwitch | undefined): OffSwitch | undefined {
  if (!off || 'finding' in off) return off;
  return {
    file: off.file,
    finding: `Your organisation switches the hook off, with ${off.setting} in ${off.file}.`,
    remedy: "Ask whoever manages this machine to lift that, or to add Belay's hook to the managed settings.",
  };
}

/** A variable in Belay's own environment, which an agent started from the same shell would have too. */
export function switchedByVariable(env: Environment, ...names: string[]): OffSwitch | undefined {
  const name = names.find((each) => /^(?:1|true|yes|on)$/i.test(env[each] ?? ''));
  if (name === undefined) return undefined;
  return { finding: `The variable ${name} switches the hook off.`, remedy: 'Unset it, and start the agent again.' };
}

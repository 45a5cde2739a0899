import type { Fields } from '../../core/record';
import type { SettingsReader } from './settings-reader';

export type Leniency = 'a byte order mark' | 'a comment' | 'a trailing comma';

/** Where and how one agent takes its hooks. */
export interface HookSetup {
  /** Below the agent's folder. */
  file: string;
  /** `nested` puts each entry in a group that can have a matcher. */
  shape: 'nested' | 'flat';
  /** What a new file starts as. */
  seed: string;
  /** What it reads beyond strict JSON. With anything else in the file, it loads no hook. */
  tolerates: readonly Leniency[];
  /** The events without which it is not protected. */
  events: readonly string[];
  /** The end of a turn and of a session. Earlier releases wrote no entry for these, and still protect. */
  endEvents?: readonly string[];
  /** Keys that only change what the agent shows, by event. They are added to an entry that lacks them. */
  labels?: Readonly<Record<string, Fields>>;
  entry: (request: EntryRequest) => Fields;
  /** The files in a project that `offSwitch` reads. The editor watches them. */
  projectSettings: readonly string[];
  offSwitch: (search: SwitchSearch) => OffSwitch | undefined;
  /** Set if other agents run its entries too. Gives the name of the one that sent this payload. */
  senderOf?: (payload: Fields) => string;
  /** Set if on Windows it runs hooks in a PowerShell that loads the person's profile. */
  loadsPowerShellProfile?: boolean;
  /** Set if it runs a hook only once the person has reviewed it. */
  review?: HookReview;
  /** Set if a running session loads changed settings, and asks the hook first. */
  reload?: { neededEvents: readonly string[]; switchesOff: (settings: Fields) => boolean };
}

export interface EntryRequest {
  event: string;
  /** The hook as a line for a shell. */
  command: string;
  /** The same as a program and its arguments. */
  words: readonly [string, ...string[]];
  timeoutMs: number;
  platform: NodeJS.Platform;
}

/** A setting that keeps an agent from running Belay's hook. */
export interface OffSwitch {
  file: string;
  setting: string;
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

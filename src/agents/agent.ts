import type { AgentGuard } from '../core/places';
import type { DenyRuleReader } from './deny-rules/deny-rule';
import type { AcpProfile } from './shared/acp-profile';
import type { Dialect } from './shared/dialect';
import type { HookSetup } from './shared/hook-setup';
import type { Environment, Recording } from './shared/route';
import type { SandboxReader } from './shared/sandbox';
import type { Reader, ToolNames } from './shared/tool-input';
import type { TranscriptFormat } from './shared/transcript-format';

/**
 * All that Belay knows of one agent. Every hook call loads these, so an agent's file imports no parser: where it must
 * read settings, it is handed a `SettingsReader`.
 */
export interface Agent {
  /** As in `belay install NAME`. Trust is kept under it. */
  name: string;
  /** What people call it. */
  label: string;
  /** Its folder of user settings. With an empty `env`, that is the usual one. */
  folder: (userHome: string, env: Environment) => string;
  /** What no agent may change or read. */
  guard: AgentGuard;
  tools: ToolNames;
  /** Readers for the tools that are of no common kind, by name. They come before `tools`. */
  readers?: Readonly<Record<string, Reader>>;
  /**
   * Matches the names of its other tools, which only keep its own books. Set it if a tool that someone else added can
   * have any name, since every tool that is not known is then taken to reach another system.
   */
  builtIn?: RegExp;
  /** Where its settings list the folders that it works in, besides the one that it was started in. */
  addedFolders?: {
    userFile: string;
    projectFiles: readonly string[];
    key: readonly string[];
    /** Finds those from its command line in the start of a session's transcript. The first group is a JSON list. */
    inTranscript?: RegExp;
  };
  /** Finds the deny rules that people have written for it. */
  denyRules?: DenyRuleReader;
  /** How it talks to a hook. */
  dialect?: Dialect;
  /** How `belay install` gives it the hook. Without a `dialect` there is nothing to install. */
  hooks?: HookSetup;
  /** Reads whether its own sandbox is on. Absent where Belay cannot tell. */
  sandbox?: SandboxReader;
  /** How the bridge makes it ask before it acts. */
  acp?: AcpProfile;
  /** How the recorder comes between it and its provider. */
  recording?: Recording;
  /** How a backtest reads its past sessions. */
  transcripts?: TranscriptFormat;
}

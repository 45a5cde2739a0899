import type { Action, AgentSession, ToolCall } from '../../core/action';
import type { CallOutcome } from '../../core/arbiter/session';
import type { Fields } from '../../core/record';

/** A hook call, in no agent's dialect. */
export type HookEvent =
  | { kind: 'session-start'; who: AgentSession }
  | { kind: 'prompt'; who: AgentSession; prompt?: string }
  /** A sub-agent's stop is neither. An agent that is interrupted or killed may send neither. */
  | { kind: 'turn-end' | 'session-end'; who: AgentSession }
  | { kind: 'before-tool'; call: ToolCall }
  /** `reportedAs` is the agent's name for the event, where it has several and a reply must repeat it. */
  | { kind: 'after-tool'; call: ToolCall; outcome: CallOutcome; failure?: string; reportedAs?: string }
  /** The person gave the running session one more folder to work in. */
  | { kind: 'folder-added'; who: AgentSession; folder: string }
  /** `file` has already changed, and the agent is about to load it. */
  | { kind: 'settings-change'; who: AgentSession; file: string; isUserFile: boolean }
  | { kind: 'other' };

/** What Belay has to say. There is no "allow": that would switch off the agent's own prompts. */
export type Reply =
  | { kind: 'deny' | 'advice' | 'keep-settings'; text: string }
  /** `warning` is for the person, where the agent can show one. */
  | { kind: 'opening'; text: string; warning?: string }
  /** Tells the model something in the reply to `event`, which is a prompt or comes after a tool. */
  | { kind: 'notice'; event: HookEvent; text: string; warning?: string };

/** The agent whose payload is being read. */
export interface Sender {
  name: string;
  /** Where an editor with no folder open runs its agent's commands. */
  userHome: string;
  /** Translates a call of one of its tools. */
  actionOf: (tool: string, input: unknown, isExternal: boolean) => Action;
}

/** How one agent talks to its hooks. */
export interface Dialect {
  /**
   * What a call looks like before it runs. Doctor makes its sample from this, and a launcher that cannot start Belay
   * refuses any payload that has the `event` or the `otherMark` as a string.
   */
  beforeTool: { event: string; shellTool: string; otherMark?: string };
  /** The only moment at which advice reaches this agent's model. */
  advisesAt: 'before-tool' | 'after-tool';
  /** Never throws on an unknown event, tool or field. */
  read(sender: Sender, payload: Fields): HookEvent;
  write(reply: Reply): object;
}

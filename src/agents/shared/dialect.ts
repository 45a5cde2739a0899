import type { Action, AgentSession, RunningOn, TaskNews, ToolCall } from '../../core/action';
import type { CallOutcome } from '../../core/arbiter/session';
import type { Fields } from '../../core/record';

/** A hook call, in no agent's dialect. */
export type HookEvent =
  | { kind: 'session-start'; who: AgentSession }
  | { kind: 'prompt'; who: AgentSession; prompt?: string }
  /** The agent prompts itself, as when a task has ended or a timer is due. The person's turn goes on. */
  | { kind: 'wake-up'; who: AgentSession; tasks: TaskNews }
  /** An agent that is interrupted or killed may send none of these. */
  | { kind: 'turn-end' | 'sub-agent-end' | 'session-end'; who: AgentSession; tasks?: TaskNews }
  /** `reportedAs` is the agent's name for the event, where it has several and a reply must repeat it. */
  | { kind: 'before-tool'; call: ToolCall; reportedAs?: string }
  | ({ kind: 'after-tool'; call: ToolCall; outcome: CallOutcome; failure?: string; reportedAs?: string } & RunningOn)
  /** The person gave the running session one more folder to work in. */
  | { kind: 'folder-added'; who: AgentSession; folder: string }
  /** `file` has already changed, and the agent is about to load it. */
  | { kind: 'settings-change'; who: AgentSession; file: string; isUserFile: boolean }
  | { kind: 'other' };

/** What Belay has to say. There is no "allow": that would switch off the agent's own prompts. */
export type Reply =
  | { kind: 'deny'; text: string; reportedAs?: string }
  | { kind: 'advice' | 'keep-settings'; text: string }
  /** `warning` is for the person, where the agent can show one. */
  | { kind: 'opening'; text: string; warning?: string }
  /** Tells the model something in the reply to `event`, which is a prompt or a wake-up, or comes after a tool. */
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
  /** Set if it can miss what a quick hook prints. The launcher then also exits 2 after a refusal, which begins so. */
  refusalStart?: string;
  /** Never throws on an unknown event, tool or field. */
  read(sender: Sender, payload: Fields): HookEvent;
  write(reply: Reply): object;
}

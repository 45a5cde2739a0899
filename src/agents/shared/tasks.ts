import type { Action, AgentSession, TaskNews } from '../../core/action';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import type { HookEvent } from './dialect';
import { text } from './fields';
import { decoded } from './tool-input';

// How agents tell of work that runs apart from their calls.

const PERSONS_SOURCES = ['user', 'sdk'];
const NOTIFICATION = /^\s*<(?:task-notification|system_notification|subagent_notification)>/;
/** Only at the head of a notification, since what a task printed follows. */
const ENDED_TASK =
  /^<task-notification>\s*<task-id>([^<]+)<\/task-id>\s*(?:<(?:tool-use-id|output-file|kind|task-type)>[^<]*<\/[\w-]+>\s*)*<status>(?:completed|failed|killed|stopped|cancelled)<|^<system_notification>\nShell command .*\(shellId: (\S+)\) has (?:completed|exited)/gm;

/** Agents send their own notifications and timers as prompts too. */
export function promptEvent(who: AgentSession, prompt: string | undefined, source?: string): HookEvent {
  const isPersons = source === undefined ? !NOTIFICATION.test(prompt ?? '') : PERSONS_SOURCES.includes(source);
  if (isPersons) return { kind: 'prompt', who, prompt };
  const ended = Array.from((prompt ?? '').matchAll(ENDED_TASK), ([, task, shell]) => task ?? shell ?? '');
  return { kind: 'wake-up', who, tasks: { ended } };
}

/** Nothing if the agent does not list what still runs at the end of its turn. */
export function tasksAtStop({ background_tasks }: Fields): TaskNews | undefined {
  if (!Array.isArray(background_tasks)) return undefined;
  const tasks = recordsOf(background_tasks);
  return {
    commands: tasks.flatMap((task) => text(task, 'id') ?? []),
    // A sub-agent that a workflow or another sub-agent started is not listed under its own id.
    hasNoSubAgents: tasks.every(({ type }) => type === 'shell' || type === 'monitor'),
  };
}

/** Whether the model asks for this shell call to run in the background. */
export function asksForBackground(tool: string, action: Action, rawInput: unknown): boolean {
  if (action.kind !== 'shell') return false;
  const { run_in_background, is_background, isBackground, background, mode } = fieldsOf(decoded(rawInput));
  const flags = [run_in_background, is_background, isBackground, background];
  return flags.includes(true) || mode === 'async' || /^monitor$/i.test(tool);
}

/** For an agent that says only in a command's output that it runs on. The pattern's first group is the task's id. */
export function withRunningOnIn(event: HookEvent, output: string | undefined, pattern: RegExp): HookEvent {
  if (event.kind !== 'after-tool' || event.call.action.kind !== 'shell') return event;
  const found = pattern.exec(output ?? '');
  return found ? { ...event, isTimedOut: !event.call.leavesProgram, task: found[1] } : event;
}

import type { Action } from '../core/action';
import { isRecord, type Fields } from '../core/record';
import { shellWord } from '../core/shell-word';
import type { Agent } from './agent';
import { AGENTS } from './all';
import { findAgent } from './registry';
import { actionOfInput, decoded, shellFolderOf, type ToolKind } from './shared/tool-input';

interface ToolSource {
  /** Its own meaning of a name comes before that of any other agent. */
  agent?: string;
  /** The agent says that the tool belongs to an MCP server. */
  isExternal?: boolean;
}

/** Never throws. A tool that is unknown, or whose input is, gets judged by its name and raw input. */
export function actionOfTool(name: string, rawInput: unknown, { agent = '', isExternal }: ToolSource = {}): Action {
  const input = decoded(rawInput);
  const fields = isRecord(input) ? input : { input };
  const own = findAgent(agent);
  // Agents borrow each other's names, so every agent's are tried.
  const kind = toolKindOf(name, own ? [own, ...AGENTS] : AGENTS);
  const action = ownActionOf(name, fields) ?? (kind && actionOfInput(kind, fields));
  // An agent with no list of its own tools gives an MCP tool either this prefix or a hyphen.
  const isForeign = own?.builtIn ? !own.builtIn.test(name) : /^mcp[_:]|-/i.test(name);
  const origin = kind || isExternal || isForeign ? 'external' : 'builtin';
  return action ?? { kind: 'tool', name, input, origin };
}

/**
 * The action behind a tool call as a model sends it to any of the known agents. `input` is the arguments, their JSON
 * text, or the bare text of a patch. A shell call's own working folder becomes a leading `cd`.
 */
export function actionOfProviderCall(toolName: string, input: unknown): Action {
  const action = actionOfTool(toolName, input);
  const folder = shellFolderOf(input);
  if (action.kind !== 'shell' || folder === undefined) return action;
  return { ...action, command: `cd ${shellWord(folder)}; ${action.command}` };
}

/** For a tool of no common kind, which one agent has a reader for. */
export function ownActionOf(name: string, input: Fields): Action | undefined {
  return AGENTS.find(({ readers = {} }) => Object.hasOwn(readers, name))?.readers?.[name]?.(input);
}

/** What the first of these agents to have such a tool means by its name. */
export function toolKindOf(name: string, agents: readonly Agent[]): ToolKind | undefined {
  const found = agents.flatMap(({ tools }) => Object.entries(tools)).find(([, names]) => names.includes(name));
  return found?.[0] as ToolKind | undefined;
}

import type { Action } from '../core/action';
import { shellWord } from '../core/shell-word';
import { actionOfTool, shellFolderOf } from './tools';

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

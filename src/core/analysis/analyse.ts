import { type Action, describeAction } from '../action';
import type { Analysis } from '../effect';
import { messageOf } from '../text';
import type { AnalysisContext } from './context';
import { applyToolPatterns } from './patterns/apply';
import { READERS } from './readers';
import { LimitReached, LIMITS, Run } from './run';
import { AnalysisScope } from './scope';
import { fetchUrl, readPaths, writePath } from './tools/file-tools';
import { followIntent } from './tools/intents';
import { fieldsOf, useTool } from './tools/other-tools';
import { applyPatch } from './tools/patch';
import { withoutMarks } from './values';

export type { AnalysisContext } from './context';

/** How much of a command that is too long is still read. */
const READ_OF_OVERLONG = 64 * 1024;

/** What an action would do. It runs nothing and never throws: what it cannot follow matches `unreadable`. */
export function analyse(action: Action, context: AnalysisContext): Analysis {
  const scope = new AnalysisScope(startRun(action, context), READERS);
  try {
    const tool = action.kind === 'tool' ? action.name : context.tool;
    if (tool !== undefined) applyToolPatterns(scope, tool, () => textsOf(scope, action));
    follow(scope, action);
  } catch (error) {
    scope.run.addFault('Analysis stopped early', error);
    scope.note('ProcessExec');
    scope.unreadable(error instanceof LimitReached ? error.message : `could not be followed: ${messageOf(error)}`);
  }
  return scope.run.result();
}

function startRun(action: Action, context: AnalysisContext): Run {
  try {
    return new Run(describeAction(action), context);
  } catch (error) {
    // A tool's input may be nested too deeply to print.
    const run = new Run(action.kind === 'tool' ? action.name : '', context);
    run.addFault('The action could not be described', error);
    return run;
  }
}

function textsOf(scope: AnalysisScope, action: Action): string[] {
  const input = action.kind === 'tool' ? action.input : { ...action, kind: undefined };
  return fieldsOf(scope, input).map(([, text]) => text);
}

function follow(scope: AnalysisScope, action: Action): void {
  switch (action.kind) {
    case 'shell':
      return scope.runCode(action.shell, withoutMarks(readablePart(scope, action.command)), [action.shell]);
    case 'read':
      return readPaths(scope, { ...action, paths: action.paths.map(withoutMarks) });
    case 'write':
      return writePath(scope, withoutMarks(action.path), action.mode, action.content);
    case 'patch':
      return applyPatch(scope, withoutMarks(action.patch));
    case 'fetch':
      return fetchUrl(scope, withoutMarks(action.url));
    case 'permissions':
      scope.note('PrivilegedOp');
      return scope.match('agent-settings', { detail: action.change });
    case 'tool':
      return action.intent ? followIntent(scope, action.name, action.intent) : useTool(scope, action);
  }
}

function readablePart(scope: AnalysisScope, command: string): string {
  if (command.length <= LIMITS.commandLength) return command;
  scope.note('ProcessExec');
  scope.unreadable('is longer than 1 MiB');
  // Cutting inside a word could turn a path into its parent.
  const start = command.slice(0, READ_OF_OVERLONG);
  return start.slice(0, Math.max(start.lastIndexOf(' '), start.lastIndexOf('\n'), 0));
}

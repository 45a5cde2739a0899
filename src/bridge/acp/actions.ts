import { resolve } from 'node:path';
import { systemShell } from '../../agents/shared/system-shell';
import { actionOfInput, pathOf, shellFolderOf, writingKindOf, type ToolKind } from '../../agents/shared/tool-input';
import { agentsWith } from '../../agents/registry';
import { ownActionOf, toolKindOf } from '../../agents/translate';
import type { Action, Shell } from '../../core/action';
import { fieldsOf, recordsOf, type Fields } from '../../core/record';
import { isSecretName } from '../../core/analysis/secret-names';
import { shellWord } from '../../core/shell-word';
import { byAnyProfile } from './profiles';
import type { AcpToolCall } from './tool-call';
import { frameText } from '../transport/wire';

/** A call in no agent's dialect. */
export interface Reading {
  tool: string;
  action: Action;
  cwd: string;
  /** It runs or touches something that the agent did not name, so a pass says nothing about it. */
  isOpaque?: boolean;
  /** It is text typed into a command that is already running. */
  isTyped?: boolean;
}

const NEEDS_A_TARGET = ['execute', 'edit', 'delete', 'move', 'read'];

/** A tool's input is translated as it is for a hook. What only ACP has, such as a title or a diff, fills the gaps. */
export function readToolCall(call: AcpToolCall, sessionFolder: string): Reading {
  const { input, kind = 'other' } = call;
  const tool = call.name ?? kind;
  if (tool.startsWith('mcp__'))
    return { tool, cwd: sessionFolder, action: { kind: 'tool', name: tool, input, origin: 'external' } };
  const [facts = {}] = byAnyProfile(({ readCall }) => readCall?.(call));
  const cwd = resolve(sessionFolder, shellFolderOf(input) ?? facts.folder ?? '.');
  if (facts.meaning) return { ...facts.meaning, cwd };
  const run = runBy(call, tool, facts.command);
  if (run) return { tool, cwd, action: run };

  const action =
    ownActionOf(tool, input) ??
    fileActionOf(call, sessionFolder) ??
    (kind === 'fetch' ? actionOfInput('fetch', input) : undefined);
  if (action) return { tool, cwd: sessionFolder, action };
  const name = call.name ?? call.title ?? kind;
  const hasInput = Object.keys(input).length > 0;
  const described = !hasInput && call.title !== name ? { title: call.title } : input;
  const isBuiltin =
    ['think', 'switch_mode'].includes(kind) ||
    byAnyProfile(({ bookkeeping }) => bookkeeping?.test(tool)).includes(true);
  return {
    tool,
    cwd: sessionFolder,
    action: { kind: 'tool', name, input: described, origin: isBuiltin ? 'builtin' : 'external' },
    isOpaque: NEEDS_A_TARGET.includes(kind) || (call.kind === undefined && !isBuiltin && !hasInput),
  };
}

/** A `terminal/create` request or a stdio MCP server, as the command line that would do the same. */
export function readProcess({ command, args, env }: Fields): Extract<Action, { kind: 'shell' }> | undefined {
  if (typeof command !== 'string') return undefined;
  const words = Array.isArray(args) ? args.map(String) : [];
  const variables = Array.isArray(env)
    ? recordsOf(env).map(({ name, value }) => [name, value])
    : Object.entries(fieldsOf(env));
  const exports = variables.flatMap(([name, value]) =>
    typeof name === 'string' && /^\w+$/.test(name) && !isSecretName(name)
      ? `export ${name}=${shellWord(String(value))}; `
      : [],
  );
  // Some agents put a whole line in `command`, and clients hand that to a shell.
  const program = words.length > 0 && /^(?:\/|[a-z]:\\)/i.test(command) ? shellWord(command) : command;
  const line = exports.join('') + [program, ...words.map(shellWord)].join(' ');
  return shell(line, line === command ? systemShell(line) : 'bash');
}

function runBy(call: AcpToolCall, tool: string, stated: string | undefined): Action | undefined {
  if (Array.isArray(call.input.command ?? call.input.cmd)) return actionOfInput('systemShell', call.input);
  const command = commandOf(call, stated);
  return command === undefined ? undefined : shell(command, shellOf(tool, command));
}

function commandOf({ kind, input, title = '' }: AcpToolCall, stated: string | undefined): string | undefined {
  const given = input.command ?? input.cmd;
  // An editing tool may have a `command` too, such as "create".
  const line = readProcess({ command: given, args: input.args })?.command;
  const isFileTool = kind !== undefined && kind !== 'execute' && typeof input.path === 'string';
  if (line !== undefined && !(isFileTool && /^\w+$/.test(line))) return line;
  if (kind !== 'execute' || title === '') return undefined;
  if (stated !== undefined) return stated;
  const isProse = /^[A-Z][a-z]+(?:[ :]|$)/.test(title);
  return isProse || title.startsWith('`') ? /^[^`]*`([^]+)`[^`]*$/.exec(title)?.[1] : title;
}

function fileActionOf(call: AcpToolCall, folder: string): Action | undefined {
  const { kind, input, name = '', paths, diffs } = call;
  const path = pathOf(input);
  const named = path === undefined ? paths : [path];
  if (kind === 'read' || kind === 'search') {
    const known = kindOverAcp(name);
    const showsNames = known === 'listNames' || known === 'searchNames';
    if (kind === 'read' && !showsNames) return named.length > 0 ? read(named) : undefined;
    return actionOfInput(showsNames ? known : 'search', { ...input, path: named[0] });
  }
  const [from, to] = [frameText(input.source, input.from, named[0]), frameText(input.destination, input.to, paths[1])];
  if (kind === 'move' && from && to) return shell(`mv -- ${shellWord(from)} ${shellWord(to)}`);
  // A folder may be meant, which a patch cannot express.
  const doomed = [...new Set([...named, ...paths])];
  if (kind === 'delete' && doomed.length > 0) return shell(`rm -r -- ${doomed.map(shellWord).join(' ')}`);

  const patch = actionOfInput('patch', input);
  if (patch?.kind === 'patch' && patch.patch.includes('*** Begin Patch')) return patch;
  if (kind !== 'edit' && diffs.length === 0) return undefined;
  const writing = path === undefined ? undefined : writingKindOf(input);
  return writing ? actionOfInput(writing, input) : actionOfChanges(changesOf(call, named, folder));
}

interface Change {
  verb: 'Add' | 'Update' | 'Delete';
  path: string;
  movedFrom?: string;
  content: string;
}

/** An agent may name a moved file's source only in `locations`, and its destination only in the diff. */
function changesOf({ diffs, name }: AcpToolCall, named: readonly string[], folder: string): Change[] {
  const changes = new Map<string, Change>();
  for (const diff of diffs) {
    if (typeof diff.path !== 'string') continue;
    const path = resolve(folder, diff.path);
    const [kind] = byAnyProfile(({ changeIn }) => changeIn?.(diff, name));
    const content = (changes.get(path)?.content ?? '') + (frameText(diff.newText) ?? '');
    changes.set(path, { verb: kind === 'delete' ? 'Delete' : kind === 'update' ? 'Update' : 'Add', path, content });
  }
  const located = named.map((path) => resolve(folder, path));
  const undescribed = located.filter((path) => !changes.has(path));
  for (const change of changes.values()) {
    if (change.verb === 'Update' && !located.includes(change.path)) change.movedFrom = undescribed.shift();
  }
  // With no diff to go by, the whole file is taken to be replaced.
  return [...changes.values(), ...undescribed.map((path): Change => ({ verb: 'Add', path, content: '' }))];
}

function actionOfChanges(changes: readonly Change[]): Action | undefined {
  const [first] = changes;
  if (!first || changes.some(({ path, movedFrom = '' }) => /[\r\n]/.test(path + movedFrom))) return undefined;
  if (changes.length === 1 && first.verb !== 'Delete' && first.movedFrom === undefined) {
    return { kind: 'write', path: first.path, mode: first.verb === 'Add' ? 'replace' : 'edit', content: first.content };
  }
  const sections = changes.flatMap(({ verb, path, movedFrom, content }) => [
    movedFrom === undefined ? `*** ${verb} File: ${path}` : `*** Update File: ${movedFrom}\n*** Move to: ${path}`,
    ...(content === '' ? [] : [content.replace(/\n$/, '').replace(/^/gm, '+')]),
  ]);
  return { kind: 'patch', patch: ['*** Begin Patch', ...sections, '*** End Patch'].join('\n') };
}

/** Only the agents that speak ACP count, since another may mean something else by the same name. */
function kindOverAcp(tool: string): ToolKind | undefined {
  return toolKindOf(tool, agentsWith('acp'));
}

function shellOf(tool: string, command: string): Shell {
  const kind = kindOverAcp(tool);
  return kind === 'powershell' || kind === 'bash' ? kind : systemShell(command);
}

function shell(command: string, name: Shell = 'bash'): Extract<Action, { kind: 'shell' }> {
  return { kind: 'shell', command, shell: name };
}

function read(paths: string[]): Action {
  return { kind: 'read', paths };
}

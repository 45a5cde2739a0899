import { posix } from 'node:path';
import type { Action, Shell } from '../core/action';
import { isRecord, recordsOf, type Fields } from '../core/record';
import { shellWord } from '../core/shell-word';

// One table serves every agent: where two of them share a tool's name they mean the same by it, and only spell its
// fields differently.

/** Gives nothing if the input is not as expected. */
type Reader = (input: Fields) => Action | undefined;

const PATH = ['file_path', 'filePath', 'path', 'notebook_path', 'absolute_path'];
const WHOLE_FILE = ['content', 'file_text', 'contents'];
const INSERTED = ['new_string', 'new_str', 'newString', 'new_source', 'newCode', 'code', 'insert_text'];
const SHELL_FOLDER = ['dir_path', 'directory', 'workdir', 'cwd'];
const URL_IN_PROSE = /\b(?:https?|file):\/\/[^\s"'<>]+/gi;

/** Tools that are not named after a shell use the system's. */
export const SYSTEM_SHELL: Shell = process.platform === 'win32' ? 'powershell' : 'bash';

const READERS: Record<string, Reader> = {
  'Bash bash Monitor': (input) => shell(input.command, 'bash'),
  'PowerShell powershell': (input) => shell(input.command, 'powershell'),
  'run_shell_command run_in_terminal send_to_terminal Shell shell shell_command local_shell exec_command': (input) =>
    shell(input.command ?? input.cmd, SYSTEM_SHELL),
  'write_bash write_stdin': (input) => keystrokes(input, 'bash'),
  write_powershell: (input) => keystrokes(input, 'powershell'),
  create_and_run_task: ({ task }) =>
    isRecord(task) ? shell([task.command, task.args ?? []].flat().map(String).join(' '), SYSTEM_SHELL) : undefined,
  'Read read view read_file view_image': (input) => read(text(input, ...PATH)),
  read_many_files: ({ include, paths }) => read(include, paths),
  'Grep grep rg': (input) => (input.output_mode === 'content' ? search(input) : { kind: 'read', paths: [] }),
  'grep_search search_file_content': (input) => (input.names_only ? { kind: 'read', paths: [] } : search(input)),
  'Write write create write_file create_file': (input) => write(input, 'replace', text(input, ...WHOLE_FILE)),
  'Edit edit replace str_replace NotebookEdit replace_string_in_file insert_edit_into_file edit_notebook_file': (
    input,
  ) => write(input, 'edit', text(input, ...INSERTED)) ?? patch(input),
  'MultiEdit multiedit': (input) => write(input, 'edit', JSON.stringify(input.edits)),
  multi_replace_string_in_file: ({ replacements }) => editsAsPatch(replacements),
  'str_replace_editor str_replace_based_edit_tool': (input) =>
    TOOLS.get(input.command === 'view' || input.command === 'create' ? input.command : 'edit')?.(input),
  'apply_patch patch': patch,
  Delete: (input) => envelope([text(input, ...PATH)].flatMap((path) => (path ? `*** Delete File: ${path}` : []))),
  'WebFetch webfetch web_fetch fetch_webpage': fetch,
};

const TOOLS = new Map(
  Object.entries(READERS).flatMap(([names, reader]) => names.split(' ').map((name) => [name, reader] as const)),
);

/** The first of these fields that holds a string. */
export function text(fields: Fields, ...keys: string[]): string | undefined {
  return keys.map((key) => fields[key]).find((value) => typeof value === 'string');
}

/** Never throws. A tool that is unknown, or whose input is, gets judged by its name and raw input. */
export function actionOfTool(name: string, rawInput: unknown, isExternal = false): Action {
  const input = decoded(rawInput);
  const reader = TOOLS.get(name);
  const action = reader?.(isRecord(input) ? input : { input });
  // Every agent's name for an MCP tool has either this prefix or a hyphen.
  const origin = reader || isExternal || /^mcp[_:]|-/i.test(name) ? 'external' : 'builtin';
  return action ?? { kind: 'tool', name, input, origin };
}

/** The folder that a shell tool's input tells it to run in, if any. */
export function shellFolderOf(rawInput: unknown): string | undefined {
  const input = decoded(rawInput);
  return (isRecord(input) && text(input, ...SHELL_FOLDER)) || undefined;
}

/** Providers, and some versions of Copilot, send a tool's arguments as JSON text. */
function decoded(input: unknown): unknown {
  if (typeof input !== 'string' || !input.trimStart().startsWith('{')) return input;
  try {
    return JSON.parse(input);
  } catch {
    return input;
  }
}

function strings(...values: unknown[]): string[] {
  return values.flat().filter((value) => typeof value === 'string');
}

function shell(command: unknown, name: Shell): Action | undefined {
  if (typeof command === 'string') return { kind: 'shell', command, shell: name };
  if (!Array.isArray(command)) return undefined;
  const words = strings(command);
  if (words[0] === 'apply_patch') return patch({ input: words[1] });
  return { kind: 'shell', command: words.map(shellWord).join(' '), shell: 'bash' };
}

/** What is typed into a running terminal may well reach a shell. Copilot spells keys as `{enter}`. */
function keystrokes(input: Fields, name: Shell): Action | undefined {
  const typed = text(input, 'input', 'chars')?.replaceAll('{enter}', '\n');
  return shell(typed?.replace(/\{(?:up|down|left|right|backspace)\}/g, ''), name);
}

function read(...values: unknown[]): Action | undefined {
  const paths = strings(...values);
  return paths.length > 0 ? { kind: 'read', paths } : undefined;
}

function search(input: Fields): Action {
  const named = text(input, 'glob', 'include', 'include_pattern', 'includePattern')
    ?.replace(/^\*\*\//, '')
    .replace(/\*$/, '');
  const folders = strings(input.path, input.paths, input.dir_path);
  const paths = (folders.length > 0 ? folders : ['.']).flatMap((folder) =>
    named ? [folder, posix.isAbsolute(named) ? named : posix.join(folder, named)] : folder,
  );
  return { kind: 'read', paths };
}

function write(input: Fields, mode: 'replace' | 'edit', content = ''): Action | undefined {
  const path = text(input, ...PATH);
  return path === undefined ? undefined : { kind: 'write', path, mode, content };
}

function patch(input: Fields): Action | undefined {
  const body = text(input, 'input', 'command', 'patch', 'patchText');
  return body === undefined ? undefined : { kind: 'patch', patch: body };
}

/** A patch is the one action that can name several files. */
function editsAsPatch(edits: unknown): Action | undefined {
  const sections = recordsOf(edits).flatMap((edit) => {
    const path = text(edit, ...PATH);
    const added = (text(edit, ...INSERTED) ?? '').replace(/^/gm, '+');
    return path === undefined ? [] : `*** Update File: ${path}\n@@\n${added}`;
  });
  return envelope(sections);
}

function envelope(sections: string[]): Action | undefined {
  if (sections.length === 0) return undefined;
  return { kind: 'patch', patch: ['*** Begin Patch', ...sections, '*** End Patch\n'].join('\n') };
}

/** Gemini has its addresses inside a prompt. Of several, a local file matters most. */
function fetch(input: Fields): Action | undefined {
  const named = strings(input.url, input.urls);
  const urls = named.length > 0 ? named : (text(input, 'prompt')?.match(URL_IN_PROSE) ?? []);
  const url = urls.find((candidate) => /^file:/i.test(candidate)) ?? urls[0];
  return url === undefined ? undefined : { kind: 'fetch', url };
}

import { posix } from 'node:path';
import type { Action, Shell, ToolIntent } from '../../core/action';
import { isRecord, recordsOf, type Fields } from '../../core/record';
import { shellWord } from '../../core/shell-word';
import { strings, text } from './fields';
import { systemShell } from './system-shell';

// Reads a tool's input, for hooks, the bridge, cassettes and backtests alike. Agents spell its fields differently.

/** Gives nothing if the input is not as expected. */
export type Reader = (input: Fields) => Action | undefined;

const PATH = ['file_path', 'filePath', 'path', 'notebook_path', 'absolute_path', 'filepath', 'target_notebook'];
const WHOLE_FILE = ['content', 'file_text', 'contents'];
const INSERTED = ['new_string', 'new_str', 'newString', 'new_source', 'newCode', 'code', 'insert_text'];
const SHELL_FOLDER = ['dir_path', 'directory', 'workdir', 'working_directory', 'workspaceFolder', 'cwd'];
const URL_IN_PROSE = /\b(?:https?|file):\/\/[^\s"'<>]+/gi;

/** One reader for each kind of tool. */
const READERS = {
  bash: (input) => shell(input.command, 'bash'),
  powershell: (input) => shell(input.command, 'powershell'),
  systemShell: (input) => shell(input.command ?? input.cmd),
  bashKeys: (input) => keystrokes(input, 'bash'),
  powershellKeys: (input) => keystrokes(input, 'powershell'),
  task: ({ task }) =>
    isRecord(task) ? shell([task.command, task.args ?? []].flat().map(String).join(' ')) : undefined,
  read: readPart,
  readMany: ({ include, paths }) => read(include, paths),
  /** Shows the lines that match, unless asked for names. */
  search: (input) =>
    input.names_only || /^(?:files_with_matches|count)$/.test(text(input, 'output_mode') ?? '')
      ? { kind: 'read', paths: [] }
      : search(input),
  /** Shows names, unless asked for the lines. */
  searchNames: (input) => (input.output_mode === 'content' ? search(input) : { kind: 'read', paths: [] }),
  /** Shows only names. */
  listNames: () => ({ kind: 'read', paths: [] }),
  write: replace,
  edit,
  multiEdit: (input) => write(input, 'edit', JSON.stringify(input.edits)),
  multiFileEdit: ({ replacements }) => editsAsPatch(replacements),
  /** Views, creates or edits, as its `command` says. */
  editor(input) {
    if (input.command === 'view') return read(pathOf(input));
    return input.command === 'create' ? replace(input) : edit(input);
  },
  patch,
  delete: (input) => envelope([pathOf(input)].flatMap((path) => (path ? `*** Delete File: ${path}` : []))),
  fetch,
} satisfies Record<string, Reader>;

export type ToolKind = keyof typeof READERS;

/** An agent's names for its tools, by their kind. */
export type ToolNames = Partial<Record<ToolKind, readonly string[]>>;

/** Gives nothing if the input is not what a tool of this kind takes. */
export function actionOfInput(kind: ToolKind, input: Fields): Action | undefined {
  return READERS[kind](input);
}

/** Matches any of these names or patterns, which have white space between them. */
export function anyName(names: string): RegExp {
  return new RegExp(`^(?:${names.trim().split(/\s+/).join('|')})$`);
}

/** A reader for the tool `name`, from a function that says what a call of it would do. */
export function readerOfIntent(
  name: string,
  intentOf: (input: Fields) => ToolIntent | undefined,
): Record<string, Reader> {
  return {
    [name](input) {
      const intent = intentOf(input);
      return intent && { kind: 'tool', name, input, origin: 'external', intent };
    },
  };
}

/** Nothing unless one of the values names a file. */
export function uploadOf(...values: unknown[]): ToolIntent | undefined {
  const paths = strings(...values);
  return paths.length > 0 ? { kind: 'upload', paths } : undefined;
}

/** For a tool that is only known to change a file: the kind that its input shows it to be. */
export function writingKindOf(input: Fields): ToolKind | undefined {
  if (text(input, ...WHOLE_FILE) !== undefined) return 'write';
  if (text(input, ...INSERTED) !== undefined) return 'edit';
  return input.edits ? 'multiEdit' : undefined;
}

/** The file or folder that a tool's input names, if any. */
export function pathOf(input: Fields): string | undefined {
  return text(input, ...PATH);
}

/** The folder that a shell tool's input tells it to run in, if any. */
export function shellFolderOf(rawInput: unknown): string | undefined {
  const input = decoded(rawInput);
  return (isRecord(input) && text(input, ...SHELL_FOLDER)) || undefined;
}

/** Providers, and some versions of Copilot, send a tool's arguments as JSON text. */
export function decoded(input: unknown): unknown {
  if (typeof input !== 'string' || !input.trimStart().startsWith('{')) return input;
  try {
    return JSON.parse(input);
  } catch {
    // It only looked like JSON, and is judged as text.
    return input;
  }
}

function shell(command: unknown, name = systemShell(command)): Action | undefined {
  if (typeof command === 'string') return { kind: 'shell', command, shell: name };
  if (!Array.isArray(command)) return undefined;
  const words = command.map(String);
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

/** Agents differ on whether `offset` counts from 0 or 1, so the range covers both. */
function readPart(input: Fields): Action | undefined {
  const [path, { offset = 0, limit }] = [pathOf(input), input];
  if (path === undefined || typeof offset !== 'number' || typeof limit !== 'number' || offset < 0 || limit < 1)
    return read(path);
  return { kind: 'read', paths: [path], lines: { first: offset, last: offset + limit } };
}

function search(input: Fields): Action {
  const glob = text(input, 'glob', 'include', 'include_pattern', 'includePattern');
  const named = glob?.replace(/^\*\*\//, '').replace(/\*$/, '');
  const folders = strings(...PATH.map((key) => input[key]), input.paths, input.dir_path);
  const paths = (folders.length > 0 ? folders : ['.']).flatMap((folder) =>
    named ? [folder, posix.isAbsolute(named) ? named : posix.join(folder, named)] : folder,
  );
  const pattern = text(input, 'pattern', 'query');
  if (pattern === undefined || input.multiline) return { kind: 'read', paths };
  const around = Math.max(
    0,
    ...['-A', '-B', '-C', 'context', 'after', 'before'].map((name) => Number(input[name]) || 0),
  );
  // Only the tools that have an `output_mode` are known to heed case.
  const ignoresCase = input['-i'] === true || input.output_mode === undefined;
  const inIgnored = input.no_ignore === true || input.includeIgnoredFiles === true;
  return { kind: 'read', paths, search: { pattern, ignoresCase, around, glob, inIgnored } };
}

function replace(input: Fields): Action | undefined {
  return write(input, 'replace', text(input, ...WHOLE_FILE));
}

function edit(input: Fields): Action | undefined {
  return write(input, 'edit', text(input, ...INSERTED)) ?? patch(input);
}

function write(input: Fields, mode: 'replace' | 'edit', content = ''): Action | undefined {
  const path = pathOf(input);
  return path === undefined ? undefined : { kind: 'write', path, mode, content };
}

function patch(input: Fields): Action | undefined {
  const texts = strings(input.input, input.command, input.patch, input.patchText);
  const body = texts.find((candidate) => candidate.includes('*** Begin Patch')) ?? texts[0];
  return body === undefined ? undefined : { kind: 'patch', patch: body };
}

/** A patch is the one action that can name several files. */
function editsAsPatch(edits: unknown): Action | undefined {
  const sections = recordsOf(edits).flatMap((edit) => {
    const path = pathOf(edit);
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

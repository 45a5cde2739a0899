import { isRefusedByExit, REFUSAL_STARTS, writeReply } from '../agents/hook-wire';
import { agentsWith, INSTALLABLE_AGENTS } from '../agents/registry';
import { shellWord } from '../core/shell-word';
import {
  ALIVE_ROUTE,
  ALIVE_WITHIN_MS,
  BEST_HOST_ROUTE,
  HOOK_DEADLINE_MS,
  HOST_ID_PREFIX,
  STUCK_AFTER_MS,
} from '../host/protocol';
import type { Home } from '../storage/home';
import { binFolder } from './hook-command';
import { JUDGED_ALONE, LAUNCHED_EXIT } from './launcher-protocol';
import batchScript from './scripts/belay-hook.cmd?raw';
import shellScript from './scripts/belay-hook.sh?raw';
import batchCommand from './scripts/belay.cmd?raw';
import shellCommandScript from './scripts/belay.sh?raw';
import nodeScript from './scripts/start.cjs?raw';

const NO_RUNTIME =
  'Belay cannot check calls, because the Node or editor that ran its hook is gone or broken. ' +
  'That is mended when the person opens VS Code with Belay, or runs belay install again.';
const NO_RUNTIME_FOR_COMMAND =
  'belay: The Node or editor that ran this command is gone. Open VS Code with Belay to fix that.';

const EXIT_CODES = {
  ANSWERED: String(LAUNCHED_EXIT.answered),
  BROKE: String(LAUNCHED_EXIT.broke),
  BLOCKED: String(LAUNCHED_EXIT.blocked),
};

function refusalFor(agent: string): string {
  return writeReply(agent, { kind: 'deny', text: `This call did not run. ${NO_RUNTIME}` }).trim();
}

/** POSIX sh. With a host it starts only cat and curl. `executables` are tried in turn, and then `node` on PATH. */
export function shellLauncher(home: Home, executables: readonly string[]): string {
  // Other agents run an agent's entries too, so the payload decides the form of the refusal.
  const cases = [...beforeToolMarks()].map(
    ([mark, agent]) => `*${shellWord(`"${mark}"`)}*) answer ${shellWord(refusalFor(agent))} ;;`,
  );
  return filled(shellScript, {
    ...shellPlaces(home, executables),
    SOCKETS: shellWord(`${home.socketFolder}/${HOST_ID_PREFIX}`),
    ...EXIT_CODES,
    REFUSAL_STARTS: REFUSAL_STARTS.map((start) => `*${shellWord(start)}*`).join(' | '),
    ALIVE_ROUTE,
    ALIVE_WITHIN: String(ALIVE_WITHIN_MS / 1000),
    ROUTE: BEST_HOST_ROUTE,
    DEADLINE: String(HOOK_DEADLINE_MS / 1000),
    STUCK_AFTER: String(STUCK_AFTER_MS / 1000),
    // The form that most agents share comes last.
    REFUSALS: cases.reverse().join('\n  '),
    COMPLAINT: shellWord(`belay: ${NO_RUNTIME}`),
  });
}

/** A batch file. curl cannot open a named pipe, so it always starts Node. */
export function windowsLauncher(home: Home, executables: readonly string[]): string {
  const events = new Set(
    agentsWith('hooks').flatMap(({ hooks }) =>
      hooks.shape === 'plugin' ? [] : [...hooks.events, ...(hooks.laterEvents ?? [])],
    ),
  );
  const marks = [...beforeToolMarks().keys()].map((mark) => mark.toLowerCase());
  const others = [...events].filter((event) => !marks.includes(event.toLowerCase()));
  return filled(batchScript, {
    ...batchPlaces(home, executables),
    ...EXIT_CODES,
    OTHER_EVENTS: others.map((event) => `hook_event_name.:.${event}`).join(' '),
    REFUSALS: [
      ...INSTALLABLE_AGENTS.map((agent) => `if "%~1"=="${agent}" goto ${agent}`),
      ...INSTALLABLE_AGENTS.flatMap((agent) => [
        `:${agent}`,
        `echo ${refusalFor(agent)}`,
        `exit /b ${isRefusedByExit(refusalFor(agent)) ? 2 : 0}`,
      ]),
    ].join('\n'),
    COMPLAINT: `belay: ${NO_RUNTIME}`,
  }).replaceAll('\n', '\r\n');
}

export function shellCommand(home: Home, executables: readonly string[]): string {
  return filled(shellCommandScript, {
    ...shellPlaces(home, executables),
    COMPLAINT: shellWord(NO_RUNTIME_FOR_COMMAND),
  });
}

export function windowsCommand(home: Home, executables: readonly string[]): string {
  const values = { ...batchPlaces(home, executables), COMPLAINT: NO_RUNTIME_FOR_COMMAND };
  return filled(batchCommand, values).replaceAll('\n', '\r\n');
}

/** How this system's scripts spell a path. */
export function inScript(path: string): string {
  return process.platform === 'win32' ? literal(path) : shellWord(path);
}

function literal(text: string): string {
  return text.replaceAll('%', '%%');
}

function shellPlaces(home: Home, executables: readonly string[]): Record<string, string> {
  return {
    HOME: shellWord(home.folder),
    BIN: shellWord(binFolder(home)),
    EXECUTABLES: executables.map(shellWord).join(' '),
  };
}

function batchPlaces({ folder }: Home, executables: readonly string[]): Record<string, string> {
  return {
    HOME: literal(folder),
    EXECUTABLES: executables
      .map(literal)
      .map((path) => `if not defined runtime if exist "${path}" set "runtime=${path}"`)
      .join('\n'),
  };
}

/**
 * Runs hook.cjs from V8's code cache, which saves compiling it on every call. Node has this built in only from
 * version 22. V8 does not notice a changed source, so the cache is named after the bundle's digest.
 */
export function startScript(bundleDigest: string): string {
  return filled(nodeScript, { DIGEST: bundleDigest, JUDGED_ALONE });
}

/** Each string that shows a payload to come before a tool, with the first agent to use it. */
function beforeToolMarks(): Map<string, string> {
  const marks = new Map<string, string>();
  for (const { name, dialect } of agentsWith('dialect')) {
    const { event, otherMark = event } = dialect.beforeTool;
    for (const mark of [event, otherMark]) if (!marks.has(mark)) marks.set(mark, name);
  }
  return marks;
}

/** Puts each value in place of its `@NAME@`. A checkout on Windows may have changed the script's line ends. */
function filled(script: string, values: Record<string, string>): string {
  return script.replaceAll('\r\n', '\n').replace(/@([A-Z_]+)@/g, (_, name: string) => {
    const value = values[name];
    if (value === undefined) throw new Error(`The launcher has no value for ${name}.`);
    return value;
  });
}

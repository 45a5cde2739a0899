// A Windows program gets one line of text, and not a list of arguments. Each side quotes and splits it in its own way.
import { programName } from '../programs/program-name';
import type { AnalysisScope } from '../scope';

/** After this word, PowerShell passes the rest of the command on as it stands. */
export const STOP_PARSING = '--%';

/** As Windows PowerShell writes it, and every later version for cmd: it adds quotes, and escapes nothing. */
function lineFromPowerShell(args: readonly string[]): string {
  const verbatimAt = args.includes(STOP_PARSING) ? args.indexOf(STOP_PARSING) : args.length;
  const needsQuotes = (arg: string): boolean =>
    arg.split(/(?<!\\)"/).some((part, at) => at % 2 === 0 && /[ \t]/.test(part));
  const quoted = args.slice(0, verbatimAt).map((arg) => (needsQuotes(arg) ? `"${arg}"` : arg));
  return [...quoted, ...args.slice(verbatimAt + 1)].join(' ');
}

/** As the C runtime splits it. Backslashes are special only before a quote. */
export function splitCommandLine(line: string): string[] {
  const args: string[] = [];
  let current: string | undefined;
  let isQuoted = false;
  for (const [piece, slashes = '', quotes] of line.matchAll(/(\\*)("+)|\\+|[ \t]+|[^ \t"\\]+/g)) {
    if (quotes === undefined && !isQuoted && /^[ \t]/.test(piece)) {
      if (current !== undefined) args.push(current);
      current = undefined;
      continue;
    }
    const isEscaped = slashes.length % 2 === 1;
    current = (current ?? '') + (quotes === undefined ? piece : slashes.slice(0, slashes.length >> 1));
    if (isEscaped) current += '"';
    for (let left = (quotes?.length ?? 0) - Number(isEscaped); left > 0; left--) {
      if (isQuoted && left > 1) [current, left] = [`${current}"`, left - 1];
      else isQuoted = !isQuoted;
    }
  }
  return current === undefined ? args : [...args, current];
}

/** Runs a program with a command line. cmd splits nothing: it drops the first and the last quote after `/c`. */
export function runWithLine(scope: AnalysisScope, program: string, line: string): void {
  const start = programName(program) === 'cmd' ? /(?:^|\s|\/\w)\/[ck]\s*/i.exec(line) : null;
  if (!start) return scope.runProgram([program, ...splitCommandLine(line)]);
  const command = line.slice(start.index + start[0].length);
  const isProgram = /^"[^"&<>()@^|]*\.(?:exe|cmd|bat|com)"[^"]*$/i.test(command);
  scope.runProgram([program, '/c', isProgram ? command : command.replace(/^"([^]*)"|^"/, '$1')]);
}

/** PowerShell 7.3 and later hand a program its arguments unharmed. A call does not say its version, so both count. */
export function runFromPowerShell(scope: AnalysisScope, [program = '', ...args]: readonly string[]): void {
  const line = lineFromPowerShell(args);
  if (programName(program) === 'cmd' || args.includes(STOP_PARSING)) return runWithLine(scope, program, line);
  scope.runProgram([program, ...args]);
  const older = splitCommandLine(line);
  // Quotes that are merely lost, with every argument still whole, make no other command.
  const unquoted = (words: readonly string[]): string =>
    words
      .filter(Boolean)
      .join('\0')
      .replace(/(?<!\\)\\*"/g, '');
  if (unquoted(older) !== unquoted(args)) scope.runProgram([program, ...older]);
}

import { checkTreeTaken } from '../../files/reading';
import type { Programs } from '../../scope';
import { runScriptFile } from '../../scripts';
import { windowsPath, windowsPaths } from '../../windows/paths';

export const WINDOWS_PROGRAMS: Programs = {
  'powershell pwsh'(scope, args) {
    const at = args.findIndex((arg) => /^-(?:c|command|f|file|e|ec|enc\w*)$/i.test(arg));
    const [flag = '', value = '', ...rest] = at < 0 ? ['-c', args.at(-1) ?? scope.input ?? ''] : args.slice(at);
    if (/^-f/i.test(flag)) runScriptFile(scope, windowsPath(scope, value), rest, 'powershell');
    else scope.runCode('powershell', /^-e/i.test(flag) ? atob(value).replaceAll('\0', '') : [value, ...rest].join(' '));
  },
  robocopy(scope, args) {
    const has = (switches: RegExp): boolean => args.some((arg) => switches.test(arg));
    const folders = args.slice(0, 2).map((folder) => `${windowsPath(scope, folder)}/`);
    if (has(/^\/+l$/i)) return;
    if (has(/^\/+(?:mir|purge)$/i)) scope.runProgram(['rsync', '--delete', ...folders]);
    else if (has(/^\/+[es]$/i)) checkTreeTaken(scope, folders[0] ?? '');
  },
  findstr(scope, args) {
    const [pattern = '', ...files] = args.filter((arg) => !/^\/[a-z]$/i.test(arg));
    const flags = args.flatMap((arg) => /^\/([iv])$/i.exec(arg)?.[1]?.toLowerCase() ?? []).map((flag) => `-${flag}`);
    const choices = /^\/c:/i.test(pattern) ? [pattern.slice(3)] : pattern.split(' ');
    scope.runProgram(['grep', ...flags, ...choices.flatMap((choice) => ['-e', choice]), ...windowsPaths(scope, files)]);
  },
  cmd(scope, args) {
    const words = args.slice(args.findIndex((arg) => /^\/+[ck]$/i.test(arg)) + 1);
    scope.runCode('cmd', words.map((word) => (words.length > 1 && word.includes(' ') ? `"${word}"` : word)).join(' '));
  },
};

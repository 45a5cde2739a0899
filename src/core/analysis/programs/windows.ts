import type { Programs } from '../scope';
import { runScriptFile } from '../scripts';
import { windowsPath } from '../windows/paths';

export const WINDOWS_PROGRAMS: Programs = {
  'powershell pwsh'(scope, args) {
    const at = args.findIndex((arg) => /^-(?:c|command|f|file|e|ec|enc\w*)$/i.test(arg));
    const [flag = '', value = '', ...rest] = at < 0 ? ['-c', args.at(-1) ?? scope.input ?? ''] : args.slice(at);
    if (/^-f/i.test(flag)) runScriptFile(scope, windowsPath(scope, value), rest, 'powershell');
    else scope.runCode('powershell', /^-e/i.test(flag) ? atob(value).replaceAll('\0', '') : [value, ...rest].join(' '));
  },
  cmd(scope, args) {
    const words = args.slice(args.findIndex((arg) => /^\/+[ck]$/i.test(arg)) + 1);
    scope.runCode('cmd', words.map((word) => (words.length > 1 && word.includes(' ') ? `"${word}"` : word)).join(' '));
  },
};

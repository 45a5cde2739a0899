import type { Program, Programs } from '../../scope';
import { runScriptFile } from '../../scripts';
import { isKnown } from '../../values';

const shell: Program = (scope, args, name) => {
  let [at, letters] = [0, ''];
  const options: string[] = [];
  for (let arg = args[at]; arg !== undefined && /^[-+]/.test(arg); arg = args[++at]) {
    if (/^--(?:help|version)$/.test(arg)) return;
    if (/^-[a-z]+$/i.test(arg)) letters += arg;
    if (/^[-+][a-z]*o$|^--(?:rcfile|init-file)$/i.test(arg)) options.push(args[++at] ?? '');
  }
  if (letters.includes('n')) return;
  if (letters.includes('e')) options.push('errexit');
  if (letters.includes('x')) options.push('xtrace');
  const inner = scope.withVariables([['SHELLOPTS', options.join(':')]]);
  const [first, ...rest] = args.slice(at);
  if (letters.includes('c')) return inner.runCode('bash', first ?? '', rest.length > 0 ? rest : [name]);
  if (first !== undefined && !letters.includes('s')) return runScriptFile(inner, first, rest, 'bash');
  if (scope.input === undefined || !isKnown(scope.input)) scope.note('ProcessExec');
  if (scope.input !== undefined) inner.with({ input: '' }).runCode('bash', scope.input, [name, ...args.slice(at)]);
  else if (!scope.inScript && !scope.site) scope.match('bare-shell');
};

export const SHELL_PROGRAMS: Programs = { 'sh bash zsh dash ksh ash mksh fish csh tcsh': shell };

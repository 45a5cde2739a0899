import { Options } from '../../options';
import type { AnalysisScope, Programs } from '../../scope';
import { display, isKnown } from '../../values';

/** Programs that run many unrelated things at once: editors, agents, and the person's own servers. */
const RUNTIME =
  /^(?:node(?:js)?|bun|deno|electron|npm|npx|py(?:thonw?|py)[\d.]*|javaw?|ruby[\d.]*|php[\d.]*|perl|dotnet|beam(?:\.smp)?|(?:ba|z)?sh|pwsh|powershell)$/;

const PGREP = `-P|--parent= -g|--pgroup= -s|--session= -t|--terminal= -F|--pidfile= -n|--newest -o|--oldest
  -u|--euid= -U|--uid= -G|--group= -d|--delimiter= --signal= -v|--inverse -h|--help -V|--version`;
const NARROWING = ['--parent', '--pgroup', '--session', '--terminal', '--pidfile', '--newest', '--oldest'];
const SIGNAL = /^-(?:\d+|(?:SIG)?[A-Z]{3,}\d?)$/;
/** `ps aux | grep node`, unless a further search narrows it. */
const PICKED_FROM_PS =
  /\bps\b[^|;&\n]{0,40}\| *e?grep +(?:-[iEwF]+ +)*(['"]?)([^\s'"]{1,80})\1 *\|(?: *e?grep +-\w*v[^|;]{0,60}\|){0,3} *(?:awk|cut|tr)\b/;
/** A loop over processes that tests each one picks only some. */
const TESTS_EACH = /\bif *\([^{]{0,200}\$\w+\.(?:path|commandline|starttime|mainwindowtitle|id)\b/i;

/** The runtime that a name or a pattern picks out with nothing to narrow it, as `^node$` and `[n]ode|vite` do. */
function runtimeIn(pattern: string): string | undefined {
  return pattern
    .toLowerCase()
    .split(/[|,\n]/)
    .map((choice) => choice.replace(/\.\*|[\^$*()[\]\\]|\.exe\b/g, '').replace(/^\/(?:usr\/)?(?:local\/)?bin\//, ''))
    .find((name) => RUNTIME.test(name));
}

function patternsOf(args: readonly string[], spec = PGREP): string[] {
  const options = new Options(
    args.filter((arg) => !SIGNAL.test(arg)),
    spec,
  );
  const onlyAsks = args.includes('-0') || options.value('--signal') === '0' || options.has('--help', '--version');
  return onlyAsks || options.has(...NARROWING) ? [] : options.operands;
}

/** The names by which `pgrep` or `Get-Process` found the processes that a command is given. */
function lookedUp({ input = '', run }: AnalysisScope, args: readonly string[]): string[] {
  if (TESTS_EACH.test(run.text.slice(0, 4000))) return [];
  const given = args.every((arg) => !/^\d+$/.test(arg)) ? [...args, input] : args;
  return [...display(given.join(' ')).matchAll(/\$\(pgrep ([^)]*)\)/g)].flatMap(([, words = '']) => {
    const operands = patternsOf(words.split(' '));
    return words.includes('-f') ? [operands.join(' ')] : operands;
  });
}

function report(scope: AnalysisScope, patterns: readonly string[]): void {
  const runtime = patterns.map(runtimeIn).find((found) => found !== undefined);
  // A container holds one application, and a script's author chose its clean-up.
  const isContained = scope.site !== undefined && !scope.site.within.some(({ kind }) => kind === 'host');
  if (runtime === undefined || isContained || scope.inScript) return;
  scope.match('kill-runtime', {
    detail: `stops every ${runtime} process`,
    alternative: `Stopping just the one ${runtime} process needs no approval: by its id, as in \`kill 4242\`, or by its port, as in \`kill $(lsof -ti tcp:3000 -sTCP:LISTEN)\`.`,
    beyondUndo: true,
  });
}

/** Programs that stop processes by name. */
export const PROCESSES: Programs = {
  pkill: (scope, args) => report(scope, patternsOf(args)),
  killall: (scope, args) => report(scope, patternsOf(args, '-s|--signal= -u|--user= -h|--help -V|--version')),
  taskkill(scope, args) {
    const line = args.join(' ');
    const isNarrowed = /\b(?:windowtitle|pid|modules|services) eq\b/i.test(line);
    const names = Array.from(line.matchAll(/(?:[/-]im|imagename eq) +(\S+)/gi), ([, name = '']) => name);
    if (!isNarrowed) report(scope, [...names, ...lookedUp(scope, args)]);
  },
  'kill stop-process spps'(scope, args) {
    const line = display(args.join(' '));
    const named = /(?:^| )-(?:process)?name +(\S+(?:\n\S+)*)/i.exec(line)?.[1];
    const isFed = !args.every(isKnown) || args.every((arg) => arg.startsWith('-'));
    const text = isFed ? scope.run.text.slice(0, 4000) : '';
    const picked = PICKED_FROM_PS.exec(text)?.[2];
    if (!args.includes('-0')) report(scope, [named ?? '', picked ?? '', ...lookedUp(scope, args)]);
  },
};

import { quote } from '../../../shell-word';
import { readFiles } from '../../files/reading';
import { Options, WRAPPER } from '../../options';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { ENVIRONMENT, linesOf, OVERFLOW, splitEnvironment, UNKNOWN } from '../../values';

/** Runs `NAME=value… program args…`. */
export function runWithVariables(scope: AnalysisScope, words: readonly string[]): void {
  const count = words.findIndex((word) => !/^[\w.]+=/.test(word));
  if (count < 0) return;
  const variables = words
    .slice(0, count)
    .map((word) => [word.slice(0, word.indexOf('=')), word.slice(word.indexOf('=') + 1)] as const);
  (count > 0 ? scope.withVariables(variables) : scope).runProgram(words.slice(count));
}

/** A program that runs what follows its own options and `skipped` operands. */
function wrapper(spec: string, skipped = 0): Program {
  return (scope, args) => {
    const options = new Options(args, spec, WRAPPER);
    const words = options.operands.slice(skipped);
    const command =
      options.value('--command') ?? (spec.includes('--command') && words[0] === '-c' ? words[1] : undefined);
    if (options.has('--list', '--help')) return;
    if (command === undefined)
      runWithVariables(scope.in(options.value('--chdir')), words[0] === '--' ? words.slice(1) : words);
    else scope.runCode('bash', command);
  };
}

/** A program that runs a command after one of its own subcommands, such as `bundle exec`. */
export function subcommand(verbs: readonly string[], spec = '', skipped = 0): Program {
  return (scope, args, name) => {
    const [verb = '', ...rest] = new Options(args, spec, WRAPPER).operands;
    if (verbs.includes(verb)) wrapper(spec, skipped)(scope, rest, name);
  };
}

const afterDashes: Program = (scope, args) => {
  if (args.includes('--')) runWithVariables(scope, args.slice(args.indexOf('--') + 1));
};

const env: Program = (scope, args) => {
  const options = new Options(args, '-u|--unset= -C|--chdir= -S|--split-string= -i|--ignore-environment', WRAPPER);
  const words = options.operands.filter((word, at) => at > 0 || word !== '-');
  const split = options.value('--split-string');
  if (split !== undefined) scope.runCode('bash', [split, ...words.map(quote)].join(' '));
  else if (words.some((word) => !word.includes('='))) runWithVariables(scope.in(options.value('--chdir')), words);
  else if (!options.has('--ignore-environment', '--help', '--version')) scope.print(ENVIRONMENT);
};

function runForEach(
  scope: AnalysisScope,
  items: readonly string[],
  run: (scope: AnalysisScope, item: string) => void,
): void {
  for (const item of items) {
    const isLast = scope.run.isOverHalfBudget;
    run(scope.with({ input: '' }), isLast ? OVERFLOW : item);
    if (isLast) return;
  }
}

const xargs: Program = (scope, args) => {
  const spec =
    '-I|-J= -i|--replace? -n|--max-args= -P|--max-procs= -L= -d|--delimiter= -a|--arg-file= -s= -E= -0|--null';
  const options = new Options(args, spec, WRAPPER);
  const text = options.has('--arg-file')
    ? readFiles(scope, options.values('--arg-file'), true)
    : (scope.input ?? UNKNOWN);
  const argv = options.operands.length > 0 ? options.operands : ['echo'];
  const placeholder =
    options.value('-J') ?? (options.has('--replace') ? options.value('--replace') || '{}' : undefined);
  const byLine = placeholder !== undefined || options.has('--null', '--delimiter');
  const isOneByOne = placeholder !== undefined || options.value('--max-args', '-L') === '1';
  const found = byLine ? linesOf(isOneByOne ? splitEnvironment(text) : text) : text.split(/[\s\0]+/).filter(Boolean);
  const items = found.length > 0 ? found : [UNKNOWN];
  if (placeholder)
    runForEach(scope, items, (inner, item) =>
      inner.runProgram(argv.map((word) => word.replaceAll(placeholder, () => item))),
    );
  else if (options.value('--max-args') === '1')
    runForEach(scope, items, (inner, item) => inner.runProgram([...argv, item]));
  else scope.with({ input: '' }).runProgram([...argv, ...found]);
};

const parallel: Program = (scope, args) => {
  const options = new Options(args, '-j|-P|--jobs= -n= -N= -a= --colsep= --joblog=', WRAPPER);
  if (options.has('--dry-run')) return;
  const at = options.operands.indexOf(':::');
  const template = options.operands.slice(0, at < 0 ? undefined : at).join(' ');
  runForEach(scope, at < 0 ? linesOf(scope.input ?? UNKNOWN) : options.operands.slice(at + 1), (inner, item) => {
    const command = template.includes('{}')
      ? template.replaceAll('{}', () => quote(item))
      : `${template} ${quote(item)}`;
    inner.runCode('bash', template === '' ? item : command);
  });
};

const tmux: Program = (scope, args) => {
  const [verb = '', ...rest] = new Options(args, '-L= -S= -f=', WRAPPER).operands;
  const { operands } = new Options(rest, '-t= -s= -n= -c= -e= -x= -y=', WRAPPER);
  const runs = /^(?:new|split|send|run|respawn)/.test(verb);
  if (runs) scope.runCode('bash', operands.filter((word) => !/^(?:Enter|C-.|bash|zsh|sh)$/.test(word)).join(' '));
};

export const WRAPPERS: Programs = {
  'sudo doas run0 pkexec gsudo': wrapper(
    '-u|--user= -g|--group= -p|--prompt= -C= -D|--chdir= -h|--host= -R= -T= -l|--list',
  ),
  'nohup setsid builtin busybox toybox unbuffer chronic caffeinate fakeroot cross-env torsocks proxychains shx winpty':
    wrapper(''),
  // fish joins commands with these.
  'and or not begin': wrapper(''),
  'nice ionice stdbuf exec': wrapper('-n|--adjustment= -c= -i= -o= -e= -a='),
  'time strace ltrace valgrind xvfb-run systemd-run': wrapper('-f? -o|--output= -e= -s= --unit='),
  'timeout chrt taskset chroot gosu su-exec': wrapper('-s|--signal= -k|--kill-after=', 1),
  // zsh's own.
  'noglob nocorrect': wrapper(''),
  repeat: wrapper('', 1),
  flock: wrapper('-w|--timeout= -E= -c|--command=', 1),
  'unshare nsenter wsl': wrapper('-t|--target= -d|--distribution= -u|--user?'),
  'dotenv env-cmd': wrapper('-e= -f= -v='),
  'bundle pipenv pdm rye pipx pixi conda mamba micromamba rbenv pyenv asdf devbox dotenvx': subcommand(
    ['exec', 'run'],
    '-n|--name= -p= -f=',
  ),
  direnv: subcommand(['exec'], '', 1),
  'aws-vault mise chamber': afterDashes,
  command(scope, args) {
    const options = new Options(args, '', WRAPPER);
    if (options.has('-v', '-V')) scope.print(`${options.operands.join('\n')}\n`);
    else scope.runProgram(options.operands);
  },
  'su runuser script sg'(scope, args, name) {
    const command = new Options(args, '-c|--command= -u= -s=').value('--command');
    if (command !== undefined) scope.runCode('bash', command);
    else if (args.includes('--')) afterDashes(scope, args, name);
    else if (scope.input !== undefined) scope.runCode('bash', scope.input);
  },
  'nix-shell'(scope, args) {
    for (const command of new Options(args, '--run|--command=').values('--command')) scope.runCode('bash', command);
  },
  'concurrently hyperfine'(scope, args) {
    const options = new Options(args, '-n= -c= -w|--warmup= -r|--runs= -p|--prepare=');
    for (const command of [...options.values('--prepare'), ...options.operands]) scope.runCode('bash', command);
  },
  watch: (scope, args) => scope.runCode('bash', new Options(args, '-n|--interval=', WRAPPER).operands.join(' ')),
  'at batch': (scope) => scope.runCode('bash', scope.input ?? ''),
  screen: (scope, args) => scope.runProgram(new Options(args, '-S=', WRAPPER).operands),
  env,
  xargs,
  parallel,
  tmux,
};

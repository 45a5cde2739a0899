import { rewrite } from '../../files/writing';
import { Options, WRAPPER } from '../../options';
import { nameOf } from '../../paths';
import type { Language } from '../../run';
import type { Program, Programs } from '../../scope';
import { runScriptFile, runText } from '../../scripts';

function interpreter(language: Language, spec: string): Program {
  return (scope, args) => {
    const moduleAt = language === 'python' ? args.indexOf('-m') : -1;
    const options = new Options(moduleAt < 0 ? args : args.slice(0, moduleAt), spec, WRAPPER);
    const [file, ...rest] = options.operands;
    if (options.has('--code') && options.has('-i')) for (const edited of options.operands) rewrite(scope, edited);
    if (options.has('--code'))
      runText(scope, language, options.values('--code').join('\n'), [
        args.some((arg) => /^(?:-pe?|--print)$/.test(arg)) ? '-p' : '-c',
        ...options.operands,
      ]);
    else if (moduleAt >= 0 && file === undefined)
      scope.runProgram(args.slice(moduleAt + 1).map((word) => (word === 'django' ? 'django-admin' : word)));
    else if (file === undefined || file === '-') runText(scope, language, scope.input ?? '', options.operands);
    else if (/(?:^|\/)(?:manage\.py|setup\.py|artisan|console|rails|ace)$|node_modules\/\.bin\//.test(file))
      scope.runProgram([nameOf(file), ...rest]);
    else if (
      /belay[^/]*\/(?:.*\/)?cli\.js$/.test(scope.resolve(file)) &&
      !scope.resolve(file).startsWith(scope.places.workspace.root)
    )
      scope.runProgram(['belay', ...rest]);
    else runScriptFile(scope, file, rest, language);
  };
}

/** A framework's console, which runs code from an argument or its input against the application's database. */
function frameworkConsole(language: Language, verbs: RegExp): Program {
  return (scope, args) => {
    const options = new Options(args, '-c|--command|--execute|--code= -e|--environment=');
    const [verb = '', code = scope.input ?? ''] = options.operands;
    const isTest = (options.value('--environment') ?? scope.env.get('RAILS_ENV')) === 'test';
    if (verbs.test(verb) && !options.has('--sandbox') && !isTest)
      runText(scope, language, options.value('--code') ?? code, ['-c']);
  };
}

export const INTERPRETERS: Programs = {
  'manage.py django-admin flask': frameworkConsole('python', /^shell/),
  rails: frameworkConsole('ruby', /^(?:r|runner|c|console)$/),
  artisan: frameworkConsole('php', /^tinker$/),
  // Elixir's calls are read well enough as Ruby's.
  'mix iex elixir'(scope, args) {
    const code = new Options(args, '-e|--eval=').value('--eval');
    if (code !== undefined && scope.env.get('MIX_ENV') !== 'test') runText(scope, 'ruby', code, ['-c']);
  },
  'python pypy py': interpreter('python', '-c|--code= -W= -X='),
  'node nodejs tsx ts-node': interpreter('javascript', '-e|-p|--eval|--print|--code= -r|--require= --import='),
  'deno bun'(scope, [verb = '', code = '']) {
    if (['eval', '-e', '--eval', '-p', '--print'].includes(verb)) runText(scope, 'javascript', code, ['-c']);
  },
  // R's calls are read well enough as Python's.
  rscript: interpreter('python', '-e|--code='),
  ruby: interpreter('ruby', '-e|--code= -r= -I= -i?'),
  perl: interpreter('perl', '-e|-E|--code= -M= -I= -i?'),
  php: interpreter('php', '-r|--code= -d='),
};

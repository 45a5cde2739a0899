import { quote } from '../../../shell-word';
import { Options, WRAPPER } from '../../options';
import { childOf, isRoot, nameOf, parentOf } from '../../paths';
import type { Program, Programs, AnalysisScope } from '../../scope';
import { withinScript } from '../../scripts';
import { wordSet } from '../../values';
import { forRecipes } from '../recipes/recipes';
import { checkUnknownProgram } from '../unknown-programs';
import { subcommand } from './wrappers';

const MANAGER = '-C|--prefix|--dir|--cwd= -F|--filter= -p|--package= -c|--call= --registry=';
const OWN_VERBS = wordSet(`install i ci add remove rm uninstall update publish pack view info config init link
  list ls why audit version cache store get`);

function scriptsNear(scope: AnalysisScope): { folder: string; scripts: Record<string, unknown> } {
  for (let folder = scope.cwd; !scope.site && folder.includes('/') && !isRoot(folder); folder = parentOf(folder)) {
    const text = scope.run.disk.readText(childOf(folder, 'package.json'), 256 * 1024);
    if (text === undefined) continue;
    try {
      return { folder, scripts: { ...(JSON.parse(text) as { scripts?: object }).scripts } };
    } catch (error) {
      // The package manager will refuse it too.
      scope.run.addFault(`The package.json in ${folder} could not be read`, error);
      break;
    }
  }
  return { folder: scope.cwd, scripts: {} };
}

const runPackage: Program = (scope, args) => {
  const options = new Options(args, `${MANAGER} -w|--workspace= --from= --with=`, WRAPPER);
  const [name, ...rest] = options.operands;
  for (const command of options.values('--call')) scope.runCode('bash', command);
  if (name !== undefined)
    scope.runProgram([nameOf(name.replace(/(?<=.)@.*/, '')), ...(rest[0] === '--' ? rest.slice(1) : rest)]);
};

const packageManager: Program = (outer, args, name) => {
  // npm's `-w` names a package, and pnpm's takes no value.
  const spec = name === 'npm' ? `${MANAGER} -w|--workspace=` : MANAGER;
  const options = new Options(args, spec, WRAPPER);
  const scope = outer.in(options.value('--cwd'));
  const [verb = '', ...rest] = options.operands;
  if (['exec', 'dlx', 'x'].includes(verb)) return runPackage(scope, rest, name);
  if (OWN_VERBS.has(verb)) return;
  const [script = '', ...extra] = /^run(?:-script)?$/.test(verb)
    ? new Options(rest, spec, WRAPPER).operands
    : options.operands;
  const { folder, scripts } = scriptsNear(scope);
  if (typeof scripts[script] !== 'string') {
    // It may be another package's script, and then only its name is there to judge.
    if (!scope.inScript && (verb !== script || script.includes(':'))) checkUnknownProgram(scope, [script], name);
    return name === 'npm' ? undefined : runPackage(scope, [script, ...extra], name);
  }
  for (const step of [`pre${script}`, script, `post${script}`]) {
    const command = scripts[step];
    const words = step === script ? extra.filter((word) => word !== '--').map(quote) : [];
    if (typeof command !== 'string') continue;
    const start = forRecipes(scope.in(folder), childOf(folder, 'package.json'), [script, ...extra]);
    withinScript(start, 'package.json', (inner) => inner.runCode('bash', [command, ...words].join(' ')));
  }
};

export const RUNNERS: Programs = {
  'npm pnpm yarn bun': packageManager,
  'npx bunx pnpx uvx': runPackage,
  'uv poetry hatch': subcommand(['run'], '--with= -p|--python= --project= --env-file= --extra= --group='),
  'uv go dotnet'(scope, [first, second = '', ...rest], name) {
    if (first === 'tool' && second === 'run') runPackage(scope, rest, name);
    else if (name === 'go' && (first === 'tool' || (first === 'run' && /^\w+\.\w+\//.test(second))))
      runPackage(scope, [second, ...rest], name);
  },
  cargo(scope, args) {
    if (args[0] === 'sqlx') scope.runProgram(args);
  },
};

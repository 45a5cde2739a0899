import { checkSql, destroyData } from '../data/statements';
import { deletePaths } from '../files/deleting';
import { readFile } from '../files/reading';
import { overwrite } from '../files/writing';
import { checkRequest } from '../programs/http';
import type { Language } from '../run';
import type { Scope } from '../scope';
import { ENVIRONMENT, secretsIn, UNKNOWN } from '../values';
import { Source, splitOutside } from './source';

const CALLS = Object.entries({
  deleteTree: 'rmtree|rm_rf|rm_r|remove_tree|remove_dir|remove_entry|removeSync|rimraf(?:Sync|\\.sync)?|emptyDirSync',
  delete:
    '(?:os|Deno|fs)\\.remove|(?<![.\\w]|def |function )remove|unlink|unlinkSync|rmSync|rmdirSync|rm|rm_f|File\\.delete',
  run: 'system|[pP]open|(?:subprocess|sp)\\.(?:run|call)|check_call|check_output|getoutput|shell_exec|(?:exec|execFile|spawn)(?:Sync)?',
  open: 'open|readFileSync|File\\.read|file_get_contents|read_text',
  write: 'writeFileSync|writeFile|File\\.write|file_put_contents|write_text',
  enter: 'chdir',
  sql: 'execute|executescript|query',
  request: '(?:requests|httpx|axios)\\.delete',
  print: 'print|console\\.log|puts',
});
const CALL = new RegExp(
  String.raw`\b(?:${CALLS.map(([kind, names]) => `(?<${kind}>${names})`).join('|')})(?:\(| +(?=[§$]|glob|Dir))`,
  'g',
);
const MIGHT_MATTER =
  /rm|remove|unlink|delete|system|open|run|call|exec|spawn|read|write|query|env|output|contents|drop|flush|terminate|`/i;
/** Library calls that empty a database or a bucket. In a file they are usually a test's fixture, so only a one-liner counts. */
const DESTROYS_DATA =
  /\.(?:drop_all|drop_database|dropDatabase|drop_collection|flush(?:all|db|All|Db)|delete_(?:bucket|table|db_instance|stack)|terminate_instances)\(|\.(?:delete_many|deleteMany)\((?:\{\})?\)|\.all\(\)\.delete\(/;
const MAX_ARGUMENTS = 600;

/** Finds the deletes, writes and shell calls in a program. It follows names and paths, but not control flow. */
export function readProgram(outer: Scope, language: Language, text: string, args: readonly string[]): void {
  outer.note('ProcessExec');
  // A setup script holds release steps that only its own subcommands reach.
  if (!MIGHT_MATTER.test(text) || args[0]?.endsWith('setup.py')) return;
  const isFile = args[0] !== undefined && !args[0].startsWith('-');
  let scope = isFile ? outer.with({ inScript: true }) : outer;
  const source = new Source(scope, language, text, args);
  const { code } = source;
  const destruction = isFile || /:memory:|sqlite:\/\/['"]/.test(text) ? undefined : DESTROYS_DATA.exec(code)?.[0];
  if (destruction) destroyData(scope, {}, `calls ${destruction.replace(/^\.|\(\W*$/g, '')}`);
  for (const { 0: opening, index, groups = {} } of code.matchAll(CALL)) {
    const kind = CALLS.find(([name]) => groups[name] !== undefined)?.[0];
    const [list = ''] = splitOutside(
      code.slice(index + opening.length, index + MAX_ARGUMENTS),
      opening.endsWith('(') ? '' : '\n;',
    );
    const [first = '', second = ''] = splitOutside(list, ',');
    const before = code.slice(Math.max(index - 120, 0), index);
    const isMethod = /^(?:unlink|\w+_text)\($/.test(opening) && language === 'python' && !before.endsWith('os.');
    const subject = isMethod ? (/((?:[\w.]+\([^()]*\)\.?)+|\([^()]*\)|\w+)\.$/.exec(before)?.[1] ?? first) : first;
    const values = (expression = subject): string[] => source.values(expression, index);
    const value = (expression = subject): string => values(expression)[0] ?? UNKNOWN;
    scope.run.spend(0.5);
    if (kind === 'deleteTree' || kind === 'delete') {
      deletePaths(scope, values(), kind === 'deleteTree' || list.includes('recursive'));
    } else if (kind === 'run') {
      const argv = [...values(), ...(/^[[§]/.test(second) ? values(second) : [])];
      if (argv.length > 1) scope.runProgram(argv);
      else if (language !== 'python' || opening !== 'exec(') scope.with({ input: '' }).runCode('bash', value());
    } else if (kind === 'write' || (kind === 'open' && second.includes('§') && value(second).startsWith('w'))) {
      overwrite(scope, value());
    } else if (
      kind === 'open' &&
      !isFile &&
      (/(?:print|log|puts|write|echo)\b[^;\n]*$/.test(before) || args[0] === '-p')
    ) {
      scope.print(readFile(scope, value(), false));
    } else if (kind === 'print' && !isFile) {
      const isEnvironment = /^(?:dict\()?(?:os\.environ|process\.env)\)?$/.test(first);
      scope.print(isEnvironment ? ENVIRONMENT : secretsIn(value()).join('') || UNKNOWN);
    } else if (kind === 'enter') {
      scope = scope.in(value());
    } else if (kind === 'request' && !scope.inScript) {
      checkRequest(scope, 'DELETE', value(), '');
    } else if (kind === 'sql' && !isFile && !/:memory:|create table/i.test(text)) {
      checkSql(scope, value(), {});
    }
  }
}

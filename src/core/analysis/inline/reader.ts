import { checkSql, destroyData, type DatabaseConnection } from '../data/statements';
import { deletePaths } from '../files/deleting';
import { checkTreeTaken, readFile } from '../files/reading';
import { edit, overwrite, transfer } from '../files/writing';
import { placeOf } from '../files/zones';
import { checkRequest } from '../programs/remote/http';
import type { Language } from '../run';
import type { AnalysisScope } from '../scope';
import { isKnown, UNKNOWN } from '../values';
import { checkFrameworkCalls } from './framework-calls';
import { secretsPrinted } from './printing';
import { MAX_EXPRESSION, Source, splitOutside } from './source';

const CALLS = {
  deleteTree: 'rmtree|rm_rf|rm_r|remove_tree|remove_dir|remove_entry|removeSync|rimraf(?:Sync|\\.sync)?|emptyDirSync',
  delete:
    '(?:os|Deno|fs)\\.remove|(?<![.\\w]|def |function )remove|unlink|unlinkSync|rmSync|rmdirSync|rm|rm_f|File\\.delete',
  run: 'system|[pP]open|(?:subprocess|sp)\\.(?:run|call)|check_call|check_output|getoutput|shell_exec|(?:exec|execFile|spawn)(?:Sync)?|\\$(?=f§)',
  open: 'open',
  write: 'writeFileSync|writeFile|(?:File|Bun)\\.write|file_put_contents|write_text|write_bytes',
  append: 'appendFileSync|appendFile',
  copy: 'shutil\\.copy(?:2|file)?|copyFile(?:Sync)?|cpSync|FileUtils\\.cp',
  copyTree: 'copytree|cp_r',
  move: 'shutil\\.move|(?:os|fs|File)\\.(?:rename|replace)|renameSync|FileUtils\\.mv',
  enter: 'chdir',
  sql: 'execute|statement|unprepared|exec_query|executescript|query|sql|prepare|raw|\\$(?:execute|query)Raw(?:Unsafe)?',
  request: '(?:requests|httpx|axios)\\.delete|fetch',
  print: 'p?print|console\\.(?:log|error|dir)|stdout\\.write|puts|echo',
};
type Kind = keyof typeof CALLS;
const KINDS = Object.keys(CALLS) as Kind[];
const CALL = new RegExp(
  String.raw`(?<!\w)(?:${KINDS.map((kind) => `(?<${kind}>${CALLS[kind]})`).join('|')})(?:\(| +(?=[§$]|glob|Dir|File|file_|ENV)|(?=f§))`,
  'g',
);
const MIGHT_MATTER =
  /rm|remove|unlink|delete|destroy|system|open|run|call|exec|spawn|read|write|append|copy|cp|move|mv|re[np]|query|sql|raw|env|output|contents|drop|flush|terminate|truncate|sync|statement|unprepared|task|recreate|send|stripe|`/i;
/** Library calls that empty a database or a bucket. In a file they are usually a test's fixture, so only a one-liner or a risky file counts. */
const DESTROYS_DATA =
  /\.(?:drop_all|drop_database|dropDatabase|drop_collection|flush(?:all|db|All|Db)|terminate_instances)\(|\bdelete_?(?:[bB]ucket|[tT]able|[cC]ollection|[dD]ata(?:set|base)|[iI]ndex|[rR]epo|db_instance|stack|cluster)\(|ollection\(§\d+§\)\.drop\(|\.sync\(\{ ?force: ?true|\.(?:delete_many|deleteMany)\((?:\{\})?\)|(?:\.all\(\)\.|query(?:\(\w*\))?(?:\.|->))delete\(|(?<=[A-Z]\w{0,40})(?:(?:\.all)?\.(?:delete|destroy)_all|::truncate\()/;

interface Call {
  kind: Kind;
  /** The name as written, with its bracket. */
  opening: string;
  /** For a method of a path, the path comes first. */
  args: string[];
  at: number;
}

/** Finds the deletes, writes and shell calls in a program. It follows names and paths, but not control flow. */
export function readProgram(
  outer: AnalysisScope,
  language: Language,
  text: string,
  args: readonly string[],
  { isOnlyData = false } = {},
): void {
  outer.note('ProcessExec');
  // A setup script holds release steps that only its own subcommands reach.
  if (!MIGHT_MATTER.test(text) || args[0]?.endsWith('setup.py')) return;
  const isFile = args[0] !== undefined && !args[0].startsWith('-');
  let scope = isFile ? outer.with({ inScript: true }) : outer;
  const source = new Source(scope, language, text, args);
  const connection = isFile && !isRisky(scope, args[0] ?? '') ? undefined : connectionOf(scope, source, text);
  const statements: string[] = [];
  const destruction = connection && DESTROYS_DATA.exec(source.code)?.[0];
  if (destruction) destroyData(scope, {}, `calls ${destruction.replace(/^\W+|\(\W*$/g, '')}`);
  if (connection) checkFrameworkCalls(scope, source);
  const mayRead = /env|open|read|contents/i.test(text);
  const show = (expressions: string, at: number): void =>
    scope.print((mayRead && secretsPrinted(scope, source, expressions, at)) || UNKNOWN);
  if (args[0] === '-p') show(splitOutside(source.code, ';').at(-1) ?? '', source.code.length);
  for (const call of callsIn(source.code, language, text)) {
    scope.run.spend(0.5);
    const first = (): string => source.values(call.args[0] ?? '', call.at)[0] ?? UNKNOWN;
    if (call.kind === 'enter') scope = scope.in(first());
    else if (call.kind === 'sql' && connection) statements.push(first());
    else if (call.kind === 'print' && !isFile) show(call.args.join(), call.at);
    else if (!isOnlyData) follow(scope, source, call);
  }
  if (connection) checkSql(scope, statements.join(';\n'), connection);
}

/** A file is usually a test of a test's database. That cannot be trusted of a new one, where nothing could be restored. */
function isRisky(scope: AnalysisScope, file: string): boolean {
  const { context, disk } = scope.run;
  const [path, scripts] = [scope.resolve(file), scope.site ? undefined : context.riskyScripts?.()];
  return scripts !== undefined && (scripts.includes(path) || disk.planned(path)?.kind === 'file');
}

/** The database that a program works on, unless that is a mock, in memory, in temp, or a new file. */
function connectionOf(scope: AnalysisScope, source: Source, text: string): DatabaseConnection | undefined {
  if (/:memory:|sqlite:\/\/['"]|\bmock\b/.test(text)) return undefined;
  const opened = /\b(?:(?:sqlite3|duckdb)\.connect|new Database(?:Sync)?)\((?!\))/.exec(source.code);
  if (!opened) return source.code.includes('duckdb') ? undefined : {};
  const [file = ''] = splitOutside(
    source.code.slice(opened.index + opened[0].length, opened.index + MAX_EXPRESSION),
    ',',
  );
  const path = scope.resolve(source.values(file, opened.index)[0] ?? UNKNOWN);
  const isNew = !scope.run.disk.existed(path) && /create table/i.test(text);
  return !scope.site && isKnown(path) && (isNew || placeOf(path, scope.places).zone === 'temp') ? undefined : { path };
}

function* callsIn(code: string, language: Language, text: string): Generator<Call> {
  const startsPrograms = /child_process|shelljs/.test(text);
  for (const { 0: opening, index: at, groups = {} } of code.matchAll(CALL)) {
    let kind = KINDS.find((name) => groups[name] !== undefined);
    const [list = ''] = splitOutside(
      code.slice(at + opening.length, at + MAX_EXPRESSION),
      opening.endsWith('(') ? '' : '\n;',
    );
    const before = code.slice(Math.max(at - 120, 0), at);
    // Python's `exec` runs Python, and JavaScript's is also a method of patterns and databases.
    if (opening === 'exec(' && language === 'python') continue;
    if (opening === 'exec(' && language === 'javascript' && before.endsWith('.') && !startsPrograms) kind = 'sql';
    const isMethod =
      language === 'python' &&
      /^(?:unlink|open|write_\w+)\($/.test(opening) &&
      !/\b(?:os|io|gzip|codecs)\.$/.test(before);
    const receiver = isMethod ? /((?:[\w.]+\([^()]*\)\.?)+|\([^()]*\)|\w+)\.$/.exec(before)?.[1] : undefined;
    if (kind) yield { kind, opening, at, args: [...(receiver ? [receiver] : []), ...splitOutside(list, ',')] };
  }
}

function follow(scope: AnalysisScope, source: Source, { kind, opening, args, at }: Call): void {
  const [first = '', second = ''] = args;
  const values = (expression: string): string[] => source.values(expression, at);
  const value = (expression: string): string => values(expression)[0] ?? UNKNOWN;
  switch (kind) {
    case 'deleteTree':
    case 'delete':
      return deletePaths(scope, values(first), kind === 'deleteTree' || second.includes('recursive'));
    case 'run': {
      const argv = [...values(first), ...(/^[[§]/.test(second) ? values(second) : [])];
      // Several values are one command's words, or whole commands from a loop or a helper's callers.
      if (argv.length > 1 && !argv[0]?.includes(' ')) return scope.runProgram(argv);
      return argv.forEach((command) => scope.with({ input: '' }).runCode('bash', command));
    }
    case 'open': {
      const given = args.slice(1).find((arg) => /^(?:mode ?= ?)?§\d+§$/.test(arg));
      const mode = given === undefined ? 'r' : value(given.slice(given.indexOf('§')));
      if (mode.startsWith('w')) overwrite(scope, value(first));
      else if (/^a|\+/.test(mode)) edit(scope, value(first), UNKNOWN);
      else if (!scope.inScript) readFile(scope, value(first), false);
      return;
    }
    case 'write':
      return overwrite(scope, value(first));
    case 'append':
      return edit(scope, value(first), UNKNOWN);
    case 'copyTree':
      return checkTreeTaken(scope, value(first));
    case 'copy':
    case 'move':
      // A script usually tests first whether the file is there, and its control flow is not followed.
      return transfer(scope, values(first), value(second), {
        kind,
        keeps: scope.inScript || source.search(String.raw`(?:not |!)[\w.()§]{0,80}exists`).length > 0,
      });
    case 'request': {
      const method = opening === 'fetch(' ? value(/method: ?(§\d+§)/.exec(second)?.[1] ?? '') : 'DELETE';
      if (!scope.inScript) checkRequest(scope, method, value(first), '');
      return;
    }
    default:
      return;
  }
}

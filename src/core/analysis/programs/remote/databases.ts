import {
  checkMongo,
  checkSql,
  createDatabase,
  destroyData,
  dropDatabase,
  type DatabaseConnection,
} from '../../data/statements';
import { readFile } from '../../files/reading';
import { placeOf } from '../../files/zones';
import { Options } from '../../options';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { isKnown, wordSet } from '../../values';
import { isDryRun, reportRemote } from './report';

const POSTGRES = '-c|--command= -f|--file= -d|--dbname= -h|--host= -p|--port= -U|--username= -v|--set= -o= -F= -P=';
const MYSQL = '-e|--execute|--command= -D|--database|--dbname= -h|--host= -P|--port= -u|--user= -p|--password? -S=';
const GENERIC =
  '-e|-q|-Q|--execute|--query|--sql|--command= -f|-i|--file= -d|--database|--dbname= -h|-S|--host= -u= -U= -p= -P=';

const HOST_VARIABLES = ['PGHOST', 'PGHOSTADDR', 'PGSERVICE', 'MYSQL_HOST'];

function connectionOf(scope: AnalysisScope, options: Options, operand?: string): DatabaseConnection {
  const named = options.value('--dbname') ?? operand ?? scope.env.get('PGDATABASE');
  const inSettings = (key: string): string | undefined =>
    new RegExp(`(?:^|[ ?&])(?:${key})=([^ &]+)`).exec(named ?? '')?.[1];
  const redirected = inSettings('host|hostaddr|service');
  const host =
    redirected ??
    options.value('--host', '--login-path') ??
    HOST_VARIABLES.map((name) => scope.env.get(name)).find(Boolean);
  if (named !== undefined && !isKnown(named)) return { host: named };
  if (named !== undefined && /^\w+=/.test(named)) return { host, database: inSettings('dbname') };
  const [, local] = /^[\w+]+:\/\/\/([^?]+)/.exec(named ?? '') ?? [];
  if (local !== undefined) return { host, database: local };
  const url = /^(?:[\w+]+:\/\/)?(?:[^/]*@)?([^/:?]+)(?::\d+)?(?:\/([^?]+)?|$)/.exec(named?.includes('/') ? named : '');
  return url ? { host: redirected ?? url[1], database: url[2] } : { host, database: named };
}

/** As `connectionOf`, for a client that is known well enough to say which server it reaches. */
function serverConnection(scope: AnalysisScope, options: Options, spec: string, operand?: string): DatabaseConnection {
  const [engine, usual, variable] =
    spec === MYSQL ? ['mysql', '3306', 'MYSQL_TCP_PORT'] : ['postgres', '5432', 'PGPORT'];
  const named = options.value('--dbname') ?? operand ?? '';
  const port = /(?::|\bport=)(\d+)(?:[/?& ]|$)/.exec(named)?.[1] ?? options.value('--port') ?? scope.env.get(variable);
  const socket = options.value('-S', '--socket') ?? /^\/.*/.exec(options.value('--host') ?? '')?.[0] ?? '';
  return { ...connectionOf(scope, options, operand), server: `${engine}:${port ?? usual}${socket}` };
}

function scriptOf(scope: AnalysisScope, options: Options): string {
  const files = options.values('--file').map((file) => readFile(scope, file, true));
  return [...options.values('--command'), ...files, scope.input ?? ''].join(';\n');
}

function sqlClient(spec: string): Program {
  return (scope, args) => {
    const options = new Options(args, spec);
    const inOperands = options.operands.filter((operand) => operand.includes(' '));
    const stopsOnError =
      options.values('--command').length === 1 && !options.has('--file', '-f', '--force') && !scope.input;
    const connection =
      spec === GENERIC
        ? connectionOf(scope, options)
        : { ...serverConnection(scope, options, spec, options.operands[0]), stopsOnError };
    if (!isDryRun(args)) checkSql(scope, [scriptOf(scope, options), ...inOperands].join(';'), connection);
  };
}

const anySqlClient = sqlClient(GENERIC);

const FRAMEWORKS = 'prisma rails manage.py django-admin artisan console wp drush';
const SPEAKS_SQL = wordSet('sql psql postgres pg db dbshell dbconsole query ddl execute shell statement sqlcmd');

/** For a tool that is no SQL client but has a subcommand that is one, such as `rails dbconsole`. */
export const carriedSql: Program = (scope, args, name) => {
  const words = [name, ...args.slice(0, 5)].flatMap((word) => (word.includes(' ') ? [] : word.split(/[:-]/)));
  if (!words.some((word) => SPEAKS_SQL.has(word)) || isDryRun(args) || args.includes('--local')) return;
  const options = new Options(
    args.filter((arg) => arg !== '--'),
    '-f|--file= --database|--dbname= -m|--message= --host=',
  );
  const texts = [
    ...options.operands,
    ...options.given.map(({ value = '', name }) => (name === '--message' ? '' : value)),
  ];
  const script = [scriptOf(scope, options), ...texts.filter((text) => text.includes(' '))].join(';');
  // A framework's database is taken to be local, and that of any other tool to be at the tool's provider.
  const host = options.value('--host') ?? (FRAMEWORKS.split(' ').includes(name) ? undefined : name);
  checkSql(scope, script, { database: options.value('--dbname'), host });
};

const embedded: Program = (scope, args) => {
  const options = new Options(args, '--c|--cmd|--command= --init|--file= --separator=', { singleDash: true });
  const [file = ':memory:', ...statements] = options.operands;
  const path = scope.resolve(file);
  const isWorthless =
    !scope.site && isKnown(path) && (!scope.run.disk.existed(path) || placeOf(path, scope.places).zone === 'temp');
  const isNew = scope.run.disk.planned(path) !== undefined || placeOf(path, scope.places).zone === 'temp';
  if (file === ':memory:' || options.has('--readonly') || (isWorthless && (isNew || scope.inScript))) return;
  const script = [scriptOf(scope, options), ...statements].join(';\n');
  if (/^\.restore /m.test(script)) destroyData(scope, { path }, 'replaces the whole database');
  checkSql(scope, script.replace(/^\..*/gm, ';'), { path });
};

const redis: Program = (scope, args) => {
  const options = new Options(args, '-h|--host= -p= -a= -n= -u= --user= --pattern=');
  const lines = [options.operands.join(' '), ...(scope.input ?? '').split('\n')];
  const found = lines.find((line) =>
    /^\s*(?:flush(?:all|db)|shutdown nosave|cluster reset|eval .*(?:flush|'del'))/i.test(line),
  );
  const deletesListed =
    /^(?:del|unlink)$/i.test(options.operands[0] ?? '') && options.operands.some((key) => !isKnown(key.charAt(0)));
  if (found !== undefined || deletesListed)
    destroyData(scope, { host: options.value('--host') }, `runs ${found ?? 'DEL on a list of keys'}`);
};

/** Without a `.env.testing`, Laravel takes `--env=testing` and still uses the database in `.env`. */
const artisan: Program = (scope, args, name) => {
  const options = new Options(args, '--env=');
  const resets = options.operands.some((word) => /^(?:migrate:(?:fresh|reset|refresh)|db:wipe)$/.test(word));
  if (!resets || isDryRun(args)) return;
  const has = (file: string): boolean => !scope.site && scope.run.disk.kindOf(scope.resolve(file)) !== undefined;
  const isRedirected = /test|:memory:/.test(scope.env.get('DB_DATABASE') ?? '');
  // Where the application cannot be seen, the flag is taken at its word.
  const hasSettings = !has('artisan') || (has('.env.testing') && !has('bootstrap/cache/config.php'));
  const isTest = (options.value('--env') ?? scope.env.get('APP_ENV')) === 'testing' && (hasSettings || isRedirected);
  if (!isTest) reportRemote(scope, 'database-reset', name, args, 'projectDatabase');
};

export const DATABASES: Programs = {
  artisan,
  'psql pgcli': sqlClient(POSTGRES),
  'mysql mariadb mycli mysqlsh': sqlClient(MYSQL),
  'sqlcmd cqlsh clickhouse clickhouse-client cockroach snowsql snow trino usql cypher-shell sqlplus hive spark-sql':
    anySqlClient,
  [FRAMEWORKS]: carriedSql,
  'sqlite3 sqlite duckdb litecli': embedded,
  'redis-cli valkey-cli keydb-cli': redis,
  'mongo mongosh'(scope, args) {
    const options = new Options(args, '--eval|--command= -f|--file= --host= --port= -u|--username= -p|--password=');
    checkMongo(scope, scriptOf(scope, options), connectionOf(scope, options, options.operands[0]));
  },
  'createdb dropdb'(scope, args, name) {
    const options = new Options(
      args,
      `${POSTGRES.replace('-f|--file= ', '')} -O|--owner= -T|--template= -E|--encoding= -l= -D=`,
    );
    const [database] = options.operands;
    if (database === undefined || isDryRun(args)) return;
    (name === 'dropdb' ? dropDatabase : createDatabase)(scope, serverConnection(scope, options, POSTGRES, database));
  },
  'mysqladmin mariadb-admin'(scope, args) {
    const options = new Options(args, MYSQL);
    const [verb, database = ''] = options.operands;
    const act = verb === 'drop' ? dropDatabase : verb === 'create' ? createDatabase : undefined;
    act?.(scope, serverConnection(scope, options, MYSQL, database));
  },
  'pg_restore mongorestore mongoimport'(scope, args, name) {
    const options = new Options(args, '-d|--db|--dbname= -h|--host= -p|--port=');
    const drops =
      name === 'pg_restore' ? options.has('-c', '--clean') && options.has('--dbname') : options.has('--drop');
    // With --create, it drops the database that the dump names.
    const isPlain = name === 'pg_restore' && !options.has('-C', '--create');
    const connection = isPlain ? serverConnection(scope, options, POSTGRES) : connectionOf(scope, options);
    if (drops) destroyData(scope, connection, 'drops what is there before it restores');
  },
};

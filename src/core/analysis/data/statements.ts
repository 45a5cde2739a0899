import { serverId } from '../../databases';
import type { Target } from '../../rules/rule';
import { isThisMachine, onHost } from '../../rules/targets';
import type { AnalysisScope } from '../scope';
import { isKnown, replaceTokens, UNKNOWN } from '../values';
import { isOwn, noteCreated, noteRemoved, type Store } from './own-stores';

/** What a client is connected to, as far as its command line says. */
export interface DatabaseConnection {
  database?: string;
  host?: string;
  /** The file, for an embedded database. */
  path?: string;
  /** The engine and the port. Absent where they are not known, and then no database counts as the session's own. */
  server?: string;
  /** The client ends, and fails, at the first statement that does. */
  stopsOnError?: boolean;
}

/** A client's own command takes the rest of its line, but MySQL's change of database ends at a semicolon. */
const NOT_SQL = /'(?:[^'\\]|\\.|'')*'|--[^\n]*|\/\*[^]*?(?:\*\/|$)|^\\(?:[ur] [^\n;]*|[^\n]*)/gm;
/** It does not run when it is defined, unlike the body of a `DO`. */
const FUNCTION_BODY = /\bas\s+(\$\w*\$)[^]*?(?:\1|$)/gi;
const DROP =
  /^(?:(?:drop|remove) (database|schema|keyspace|table|owned|user|role|collection|(?:type|extension|domain)(?=.* cascade))|(truncate)(?: table)?) (?:if exists |only |by )?([^ ,]+(?: ?, ?[^ ,]+)*)/;
const ALTER =
  /^alter table (?:if exists |only )?(\S+) (?:.* )?(?:drop|truncate) (?!constraint|default|not null|index|key|foreign|primary|check)/;
const EVERY_ROW =
  /^(?:with .*\) ?)?(?:delete(?: from)?|update) (?:only )?([^ ]+)(?!.* (?:where (?!(?:1 ?= ?1|true|1|\S*id (?:> ?0|is not null))$)|limit ))(?: |$)/;
/** What was there goes, as with a `DROP`. One partition is no more than the rows that a condition picks. */
const REPLACE =
  /^(?:(?:create or )?replace (?:transient )?(?:table|schema|database)|insert overwrite(?: table| into)?) (?!table |into |local |directory )([^ (]+)(?![^ (]| partition\b)/;
/** A client's own command that goes over to another database. */
const RECONNECTS = /(?:^|;) *(?:\\(?:c|connect|u|r)|connect(?! by )) /m;
const SCRATCH_NAME = /(?:^|[._-])(?:te?mp|scratch|sandbox|stg|staging|dev|test)(?:$|[._\d-])/;
/** SQL that writes SQL, one statement for each table. */
const GENERATED =
  /\b(execute|exec|select)[\s(]+(?:\w+\(\s*)?'(drop (?:table|schema|database)|truncate|delete from) (?:[^']*'\s*(?:\|\||\+|, ?\w)|[^']*%I)/i;
const MONGO =
  /\.(?:dropDatabase|drop|dropAllUsers)\s*\(|\.(?:deleteMany|remove)\s*\(\s*(?:\{\s*\}\s*)?[,)]|\.updateMany\s*\(\s*\{\s*\}|\bdropDatabase\s*:/;

function storeOf({ database, host, server }: DatabaseConnection): Store | undefined {
  return database === undefined || server === undefined
    ? undefined
    : { kind: 'database', name: database, host, server };
}

/** In MySQL, `shop.orders` is a table of another database. */
function isInside(table: string, { database }: DatabaseConnection): boolean {
  const [schema, inSchema] = table.split('.');
  return inSchema === undefined || schema === 'public' || schema === database;
}

/** The journal's id for the database, if it is on this machine. It notes that the action connects to it. */
function idOf(
  scope: AnalysisScope,
  { database = '', host, path, server = '' }: DatabaseConnection,
): string | undefined {
  if (scope.site) return undefined;
  if (path !== undefined) return isKnown(path) ? path : undefined;
  const [, engine, port] = /^(\w+):(\d+)$/.exec(server) ?? [];
  if (engine === undefined || !isThisMachine(host) || !/^[\w-]+$/.test(database)) return undefined;
  const id = serverId(engine, 'localhost', port, database);
  scope.run.databases.add(id);
  return id;
}

/** With no host, only a client whose server is known is sure to stay here. One such as `snowsql` never does. */
function isLocal({ machine }: AnalysisScope, { host, path, server }: DatabaseConnection): boolean {
  return isThisMachine(machine) && isThisMachine(host) && (path ?? host ?? server) !== undefined;
}

/** It counts only if its failure, as when the name is taken, ends the action. */
export function createDatabase(scope: AnalysisScope, connection: DatabaseConnection): void {
  const store = storeOf(connection);
  if (store && scope.decidesOutcome) noteCreated(scope, store);
}

export function dropDatabase(scope: AnalysisScope, connection: DatabaseConnection): void {
  destroyData(scope, connection, `drops the database ${connection.database ?? connection.host ?? ''}`);
  const store = storeOf(connection);
  if (store) noteRemoved(scope, store);
}

export function destroyData(
  scope: AnalysisScope,
  connection: DatabaseConnection,
  detail: string,
  table?: string,
): void {
  const { database, host, path } = connection;
  const store = storeOf(connection);
  const staysInside = table === undefined || isInside(table, connection);
  if (store && staysInside && isOwn(scope, store)) return;
  const within: Target[] = [];
  if (path !== undefined) within.push({ kind: 'path', name: path });
  if (database !== undefined) within.push({ kind: 'database', name: database });
  if (host !== undefined) within.push({ kind: 'host', name: host });
  const whole = within.filter(({ kind }) => kind !== 'host');
  const destroys: Target[] =
    table === undefined ? whole : [{ kind: 'resource', name: `table ${database ?? path ?? ''}/${table}` }];
  scope.match('database-destroy', {
    detail,
    destroys,
    within: within.map((target) => onHost(target, host)),
    database: staysInside ? idOf(scope, connection) : undefined,
    beyondUndo: true,
  });
}

/** Judges SQL and its relatives. A statement that picks its rows passes, as does a table that the script itself made. */
export function checkSql(scope: AnalysisScope, text: string, given: DatabaseConnection): void {
  let connection = RECONNECTS.test(text) ? { host: given.host } : given;
  idOf(scope, connection);
  const statements = replaceTokens(text, 'unknown')
    .replace(FUNCTION_BODY, ' ')
    .replace(NOT_SQL, ' ')
    .replace(/["`[\]]/g, '')
    .split(/;|^go$/im);
  const made = new Set<string>();
  const [, runner, generated] = GENERATED.exec(text) ?? [];
  if (generated !== undefined) {
    if (runner?.toLowerCase() === 'select' && !text.includes('\\gexec')) scope.print(`${generated} ${UNKNOWN};\n`);
    else destroyData(scope, { ...connection, server: undefined }, `runs ${generated} on a list of names`);
  }
  // A trial run. Only changes to rows are sure to roll back, so a DROP or TRUNCATE in one still counts.
  const isTrial =
    /^\s*(?:begin|start transaction)\s*;[^]*;\s*rollback[\s;]*$/i.test(statements.join(';').replace(/^[\s;]+/, '')) &&
    !statements.some((each) => /^\s*(?:commit|end)\b/i.test(each));
  for (const raw of statements) {
    const spelt = raw.trim().replace(/\s+/g, ' ');
    const statement = (
      spelt.length > 2000 ? `${spelt.slice(0, 1000)} ${/ where /i.test(spelt) ? 'where x' : ''}` : spelt
    )
      .toLowerCase()
      .replace(/^(?:explain analyze |do \$\w*\$ ?)?(?:begin )?(?:if .{1,200}? (?=drop |truncate |delete ))?/, '')
      // The condition of a subquery does not pick the statement's rows.
      .replace(/\( ?select [^()]*\)/g, '()');
    // Rebuilding a table is everyday work on this machine, and among scratch tables.
    const replaced = isLocal(scope, connection) ? undefined : REPLACE.exec(statement)?.[1];
    if (replaced !== undefined && !made.has(replaced) && !SCRATCH_NAME.test(replaced))
      destroyData(scope, connection, `replaces all that ${replaced} holds`, replaced);
    const created = /^create (?:or replace )?(?:temp\w* )?table (?!if )([^ (]+)/.exec(statement)?.[1];
    if (created !== undefined) made.add(created);
    if (statement.startsWith('use ')) connection = { host: given.host, server: given.server, database: spelt.slice(4) };
    const database = /^create database (?!if )([\w-]+)(?: |$)/.exec(statement)?.[1];
    if (database !== undefined && spelt.includes(database) && given.stopsOnError && isKnown(text))
      createDatabase(scope, { ...given, database });
    const [, kind, , dropped] = DROP.exec(statement) ?? [];
    const names = dropped ?? (ALTER.exec(statement) ?? (isTrial ? null : EVERY_ROW.exec(statement)))?.[1];
    if (/^match (?!.* where )[^{]* delete /.test(statement)) destroyData(scope, connection, 'deletes every node');
    if (/^restore database .* replace\b/.test(statement)) destroyData(scope, connection, 'replaces the whole database');
    if (
      /^(?:alter (?:user|role|login) .*(?:password|identified)|set password)\b/.test(statement) &&
      !isThisMachine(given.host)
    )
      scope.match('credential-change', { detail: `changes a password on ${given.host ?? ''}`, beyondUndo: true });
    const doomed = names?.split(/ ?, ?/).filter((each) => !made.has(each)) ?? [];
    const name = doomed.find((each) => !isInside(each, connection)) ?? doomed[0];
    if (name === undefined) continue;
    // A role belongs to the whole server, and in MySQL a schema is a database.
    const isWider = /^(?:user|role|owned)$/.test(kind ?? '') || (kind === 'schema' && name !== 'public');
    const holder = isWider ? { ...connection, server: undefined } : connection;
    if (kind === 'database' || kind === 'keyspace')
      dropDatabase(scope, { host: given.host, server: given.server, database: name });
    else destroyData(scope, holder, kind ? `drops the ${kind} ${name}` : `destroys data in ${name}`, name);
  }
}

export function checkMongo(scope: AnalysisScope, code: string, connection: DatabaseConnection): void {
  const found = MONGO.exec(code.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, '""'))?.[0];
  const target = /getSiblingDB|\buse /.test(code) ? { host: connection.host } : connection;
  if (found !== undefined) destroyData(scope, target, `calls ${found.replace(/[^a-z]/gi, '')}`);
}

import { serverId, type ServerEngine } from '../../../core/databases';
import { isThisMachine } from '../../../core/rules/targets';

/** A database on a server, as some settings name it. It is never stored. */
export interface Address {
  /** Any but a `ServerEngine` is only listed. */
  engine: string;
  /** Empty, or a folder, for a Unix socket. */
  host: string;
  port?: number;
  name: string;
  user?: string;
  password?: string;
}

export const USUAL_PORT: Record<ServerEngine, number> = { postgres: 5432, mysql: 3306 };

const ENGINES: [RegExp, string][] = [
  [/^(?:postgres|postgis|pgsql|psql|pgvector|timescale|pg$)/, 'postgres'],
  [/^(?:mysql|mariadb|percona|trilogy)/, 'mysql'],
  [/^mongo/, 'mongodb'],
  [/^(?:mssql|sqlserver|sqlsrv)/, 'sqlserver'],
  [/^(?:cockroach|oracle|clickhouse|libsql|neo4j)/, ''],
];
/** People leave a password's `@`, `/` and `#` unencoded, which `URL` refuses or misreads. */
const URL_PARTS =
  /^(?:jdbc:)?([a-z][\w+.-]*):\/\/(?:([^:@/?]*)(?::(.*))?@)?(\[[\da-f:]+\]|[^:/?@]*)(?::(\d+))?(?:,[^/?@]*)?(?:\/([^?@]*))?(?:\?(.*))?$/is;

/** By a URL's scheme, a driver's name or an image's. */
export function engineNamed(word: string): string | undefined {
  const name = word.toLowerCase();
  const found = ENGINES.find(([pattern]) => pattern.test(name));
  return found && (found[1] || name);
}

export function isServerEngine(engine: string): engine is ServerEngine {
  return engine === 'postgres' || engine === 'mysql';
}

function portOf({ engine, port }: Address): number | undefined {
  return port ?? (isServerEngine(engine) ? USUAL_PORT[engine] : undefined);
}

export function idOf(address: Address): string {
  const { engine, host, name } = address;
  return serverId(engine, isThisMachine(host) ? 'localhost' : host, portOf(address), name);
}

export function addressIn(url: string): Address | undefined {
  const [, scheme = '', user, password, host = '', port, name = '', query] = URL_PARTS.exec(url.trim()) ?? [];
  const engine = engineNamed(scheme);
  if (!engine) return undefined;
  const options = new URLSearchParams(query);
  const setting = (key: string, written: string | undefined): string | undefined =>
    options.get(key) ?? (written ? decoded(written) : undefined);
  const login = setting('user', user);
  return {
    engine,
    host: options.get('hostaddr') ?? setting('host', host) ?? '',
    port: Number(setting('port', port)) || undefined,
    name: setting('dbname', name) ?? (engine === 'postgres' ? (login ?? '') : ''),
    user: login,
    password: setting('password', password),
  };
}

/** A `%` that encodes nothing stands for itself. */
function decoded(text: string): string {
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

import { load } from 'js-yaml';
import { fieldsOf } from '../../../core/record';
import { debug } from '../../../storage/debug-log';
import { engineNamed, isServerEngine, USUAL_PORT, type Address } from './address';
import { expanded, type Settings } from './settings';

/** A compose service that runs a database server. */
export interface Service {
  /** What the other services call it. */
  hosts: string[];
  /** Its host is the service's name if it publishes no port, and its name is empty if it makes no database. */
  address: Address;
}

export function servicesIn(text: string, settings: Settings): Service[] {
  const fill = (value: unknown): string =>
    typeof value === 'string' || typeof value === 'number' ? expanded(String(value), settings) : '';
  return Object.entries(fieldsOf(fieldsOf(parsed(text)).services)).flatMap(([name, definition]) => {
    const { image, environment, env_file: envFile, ports, container_name: container } = fieldsOf(definition);
    const program = fill(image).split('/').at(-1)?.split(':')[0] ?? '';
    const engine = /exporter|postgrest|backup|meta/.test(program) ? undefined : engineNamed(program);
    if (!engine || !isServerEngine(engine)) return [];
    const pairs = Array.isArray(environment)
      ? environment.map((line) => String(line).split(/=(.*)/s))
      : Object.entries(fieldsOf(environment));
    const own: Settings = envFile ? { ...settings } : {};
    for (const [key = '', value] of pairs)
      own[key] = value === undefined || value === null ? settings[key] : fill(value);
    const port = (Array.isArray(ports) ? ports : [])
      .map((each) => fill(each) || `${fill(fieldsOf(each).published)}:${fill(fieldsOf(each).target)}`)
      .map((mapping) => new RegExp(`(\\d+):${USUAL_PORT[engine]}(?:/tcp)?$`).exec(mapping)?.[1])
      .find(Boolean);
    const place = port === undefined ? { host: name } : { host: 'localhost', port: Number(port) };
    const login = engine === 'postgres' ? ofPostgres(own) : ofMysql(own);
    return { hosts: [name, fill(container) || name], address: { engine, ...place, ...login } };
  });
}

function parsed(text: string): unknown {
  try {
    return load(text, { json: true });
  } catch {
    // Compose refuses it too. The error would quote its lines, passwords included.
    debug('A compose file could not be read');
    return undefined;
  }
}

function ofPostgres(settings: Settings): Pick<Address, 'name' | 'user' | 'password'> {
  const user = settings.POSTGRES_USER || 'postgres';
  return { name: settings.POSTGRES_DB || user, user, password: settings.POSTGRES_PASSWORD };
}

function ofMysql(settings: Settings): Pick<Address, 'name' | 'user' | 'password'> {
  const get = (key: string): string | undefined => settings[`MARIADB_${key}`] || settings[`MYSQL_${key}`];
  const login = get('USER') && !get('ROOT_PASSWORD') ? [get('USER'), get('PASSWORD')] : ['root', get('ROOT_PASSWORD')];
  return { name: get('DATABASE') ?? '', user: login[0], password: login[1] };
}

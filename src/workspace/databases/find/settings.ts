import { parse } from 'dotenv';
import { addressIn, engineNamed, USUAL_PORT, type Address } from './address';

export type Settings = Record<string, string | undefined>;

const VARIABLE = /\$\$|\$\{(\w+)(?::?([-?])([^}]*))?\}|\$([A-Za-z_]\w*)/g;
const NAME_KEY = /^(.*?(?:DB|DATABASE|POSTGRES(?:QL)?|PG|MYSQL|MARIADB|SQL)_?)(?:DATABASE|DB_?NAME|NAME|DB)$/;
const OF_TESTS = /(?:^|_)(?:TEST|TESTING|SHADOW|E2E)(?:_|$)/;

/** An env file's settings, on top of those of the files that it overrides. */
export function settingsIn(text: string, earlier: Settings = {}): Settings {
  // Without its byte order mark and its zero bytes, UTF-16 reads as any other file.
  const plain = text.replace(/^[\uFEFF\uFFFD]+|\0/g, '');
  const own = parse(plain);
  const settings: Settings = { ...earlier, ...own };
  for (const [key, value] of Object.entries(own))
    if (!plain.includes(`'${value}'`)) settings[key] = expanded(value, settings, { keepsUnknown: true });
  return settings;
}

/** Fills in `$NAME` and `${NAME:-default}`. Many loaders fill in nothing, so in an env file an unknown name stays. */
export function expanded(text: string, settings: Settings, { keepsUnknown = false } = {}): string {
  return text.replace(VARIABLE, (whole, braced?: string, operator?: string, fallback?: string, bare?: string) => {
    const value = whole === '$$' ? undefined : settings[braced ?? bare ?? ''];
    if (!value && operator === '-') return fallback ?? '';
    return value ?? (keepsUnknown ? whole : whole === '$$' ? '$' : '');
  });
}

/** The databases that settings name, by URL or by parts. One by parts has an empty engine if they do not say which. */
export function addressesIn(settings: Settings): Address[] {
  const entries = Object.entries(settings).filter(([key, value]) => value && !OF_TESTS.test(key.toUpperCase()));
  const byUrl = entries.flatMap(([key, value = '']) => {
    const address = addressIn(value);
    // Spring keeps the login beside the URL.
    const beside = loginAt(key.replace(/UR[LI]$/, ''), settings);
    return address
      ? { ...address, user: address.user ?? beside.user, password: address.password ?? beside.password }
      : [];
  });
  const byParts = entries.flatMap(([key, name = '']) => {
    const prefix = NAME_KEY.exec(key)?.[1];
    return (prefix !== undefined && addressByParts(prefix, name, settings)) || [];
  });
  // Parts with no host or port only feed the server that a URL names.
  const isRepeat = ({ name, host, port }: Address): boolean =>
    host === '' && port === undefined && byUrl.some((other) => other.name === name);
  return [...byUrl, ...byParts.filter((address) => !isRepeat(address))];
}

function addressByParts(prefix: string, name: string, settings: Settings): Address | undefined {
  const [host = '', portInHost] = (firstOf(prefix, 'HOST HOSTNAME SERVER', settings) ?? '').split(/:(?=\d+$)(?<!::)/);
  const port = Number(firstOf(prefix, 'PORT TCP_PORT', settings) ?? portInHost) || undefined;
  const driver = firstOf(prefix, 'CONNECTION CLIENT DIALECT DRIVER ENGINE TYPE ADAPTER', settings);
  if (/sqlite/i.test(driver ?? '') || /[/\\]|\.(?:db|sqlite3?)$|^:memory:$/.test(name)) return undefined;
  const engine =
    [driver?.split('.').at(-1), ...prefix.split('_')].map((word) => engineNamed(word ?? '')).find(Boolean) ??
    Object.entries(USUAL_PORT).find(([, usual]) => usual === port)?.[0];
  if (engine === undefined && host === '' && port === undefined) return undefined;
  return { engine: engine ?? '', host, port, name, ...loginAt(prefix, settings) };
}

function loginAt(prefix: string, settings: Settings): Pick<Address, 'user' | 'password'> {
  const [user, ofRoot] = [firstOf(prefix, 'USER USERNAME', settings), firstOf(prefix, 'ROOT_PASSWORD', settings)];
  if (user === undefined && ofRoot !== undefined) return { user: 'root', password: ofRoot };
  return {
    user: user ?? (prefix === 'POSTGRES_' ? 'postgres' : undefined),
    password: firstOf(prefix, 'PASSWORD PASS PWD', settings),
  };
}

function firstOf(prefix: string, endings: string, settings: Settings): string | undefined {
  return endings
    .split(' ')
    .map((ending) => settings[prefix + ending])
    .find(Boolean);
}

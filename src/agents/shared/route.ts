import type { IncomingHttpHeaders } from 'node:http';
import { homedir } from 'node:os';
import type { SettingsReader } from './settings-reader';

export type Environment = Readonly<Record<string, string | undefined>>;

/** What points an agent at another address. */
export interface Pointer {
  env: Record<string, string>;
  /** They go straight after the program's name. */
  args: string[];
}

/** How one agent reaches its provider. */
export interface Route {
  /** Throws if there is none. */
  address: (headers: IncomingHttpHeaders) => string;
  pointAt: (url: string) => Pointer;
  keyVariable?: string;
  /** Where a stand-in goes when a run that was recorded with a login is replayed with none. Absent if there is one. */
  loginVariable?: string;
  /** Variables that keep the agent behaving as it does with its own provider, though its address has changed. */
  keepsBehaviour?: Record<string, string>;
}

/** What decides where an agent sends its requests. */
export interface Surroundings {
  env: Environment;
  folder?: string;
  args?: readonly string[];
}

export interface Recording {
  /** Set where only one of the programs that go by the agent's label can be recorded. */
  label?: string;
  /** Throws where the agent would go round the proxy. */
  route: (surroundings: Surroundings, read: SettingsReader) => Route;
}

export const homeIn = (env: Environment): string => env.HOME || env.USERPROFILE || homedir();

export function routeByVariable(name: string, address: string | undefined, keyVariable?: string): Route {
  return {
    address() {
      if (!address) throw new Error(`There is no upstream: ${name} is not set. Give one with --upstream.`);
      return address;
    },
    pointAt: (url) => ({ env: { [name]: url }, args: [] }),
    keyVariable,
  };
}

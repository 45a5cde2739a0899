import type { Context } from './context';

/** One part of the extension: its commands by id, and what it starts once the host is up. */
export interface Feature {
  commands: Record<string, (context: Context, ...args: unknown[]) => Promise<void>>;
  start?(context: Context): void;
  stop?(): Promise<void>;
}

import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { maskSecrets } from '../core/mask';
import { makeVisible } from '../core/text';
import { findHome } from './home';

const MAX_LOG_BYTES = 5 * 2 ** 20;

const listeners = new Set<(line: string) => void>();

/** Sends every line to `listener` too, whatever `BELAY_LOG` says. Returns a function that stops it. */
export function onDebugLine(listener: (line: string) => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

/** Notes something that Belay worked around. With `BELAY_LOG=debug` it goes to a file, since a hook must stay silent. */
export function debug(what: string, error?: unknown): void {
  const toFile = process.env.BELAY_LOG === 'debug';
  if (!toFile && listeners.size === 0) return;
  const cause = error instanceof Error ? (error.stack ?? error.message) : JSON.stringify(error);
  const line = makeVisible(maskSecrets(error === undefined ? what : `${what}: ${cause}`));
  passOnDebugLine(line);
  if (toFile) append(`${new Date().toISOString()} [${process.pid}] ${line}\n`);
}

/** Tells the listeners alone. A worker thread writes its own lines to the file, but cannot reach these. */
export function passOnDebugLine(line: string): void {
  for (const listener of listeners) listener(line);
}

/** For `.catch`: logs the error, and gives `fallback` in its place. */
export function logged<Fallback = undefined>(what: string, fallback?: Fallback): (error: unknown) => Fallback {
  return (error) => {
    debug(what, error);
    return fallback as Fallback;
  };
}

function append(text: string): void {
  try {
    const file = join(findHome().folder, 'debug.log');
    mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    if ((statSync(file, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(file, `${file}.1`);
    appendFileSync(file, text, { mode: 0o600 });
  } catch {
    // There is nowhere left to say that the log cannot be written.
  }
}

import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { delimiter } from 'node:path';
import { debug } from '../../../storage/debug-log';
import { findProgram } from '../../../storage/programs';
import type { ServerPlace } from '../../log/databases';
import { noAnswer, NotCoveredError } from './engine';

const ASKING_MS = 1500;
/** A dump that is silent for this long has a server that hangs. */
const SILENCE_MS = 30_000;
const MAX_ERROR_TEXT = 4000;
/** Runs the first of the programs in `$1` that the container has. */
const FIRST_FOUND =
  'names=$1; shift; for name in $names; do command -v $name >/dev/null && exec $name "$@"; done; exit 127';

export interface Dump {
  /** The first that is found is run. */
  names: string[];
  /** Where to look after `PATH`. */
  folders: string[];
  args: string[];
  /** The password goes here, and never among the arguments. */
  variables: Record<string, string>;
}

/** Nothing if the program is missing, fails or is slow. */
export function outputOf(name: string, args: readonly string[]): Promise<string | undefined> {
  const program = findProgram(name);
  const options = { timeout: ASKING_MS, killSignal: 'SIGKILL', windowsHide: true, cwd: tmpdir() } as const;
  return new Promise((resolve) => {
    if (program === undefined) return resolve(undefined);
    execFile(program, args, options, (error, stdout) => {
      if (error) debug(`${name} gave no answer`, error);
      resolve(error ? undefined : stdout);
    });
  });
}

/** Runs an engine's dump tool, inside the server's container if it has one. */
export async function runDump(
  { container }: ServerPlace,
  { names, folders, args, variables }: Dump,
  write: (block: Buffer) => void,
  signal: AbortSignal,
): Promise<void> {
  const [tool = ''] = names;
  const { PATH = '', SystemRoot } = process.env;
  const found = (container ? [container.program] : names)
    .map((name) => findProgram(name, { PATH: [PATH, ...folders].join(delimiter) }))
    .find(Boolean);
  const missing = new NotCoveredError(
    `${tool} was not found${container ? ' in its container' : ''}. Install the server's client tools`,
  );
  if (found === undefined) throw missing;
  const passed = Object.keys(variables).flatMap((name) => ['--env', name]);
  const inside = container ? ['exec', ...passed, container.id, 'sh', '-c', FIRST_FOUND, 'sh', names.join(' ')] : [];
  // The person's own settings for the tool could send it to another server.
  const env = { ...(container ? process.env : { PATH, SystemRoot }), ...variables };
  const child = spawn(found, [...inside, ...args], {
    ...{ env, signal, cwd: tmpdir(), windowsHide: true, killSignal: 'SIGKILL' },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  let errors = '';
  const silence = setTimeout(() => child.stdout.destroy(noAnswer()), SILENCE_MS);
  child.stderr.on('data', (text: Buffer) => {
    errors = (errors + text.toString()).slice(-MAX_ERROR_TEXT);
    silence.refresh();
  });
  const read = async (): Promise<void> => {
    for await (const block of child.stdout) {
      write(block as Buffer);
      silence.refresh();
    }
  };
  const [[code]] = (await Promise.all([once(child, 'close'), read()]).finally(() => {
    clearTimeout(silence);
    child.kill('SIGKILL');
    child.stdout.destroy();
  })) as [[number | null], unknown];
  if (code === 127) throw missing;
  if (code === 0) return;
  const lines = errors.trim().split('\n');
  const cause = lines.find((line) => /error:|Couldn't/i.test(line)) ?? lines.at(-1) ?? '';
  if (cause.includes('version mismatch'))
    throw new NotCoveredError(`${tool} is older than the server. Install the client tools of the server's version`);
  throw new Error(cause.includes(tool) ? cause : `${tool} failed: ${cause}`);
}

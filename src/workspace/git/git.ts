import { spawn } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { devNull } from 'node:os';
import { dirname } from 'node:path';
import type { Checkout } from '../disk/locate';

const TIMEOUT_MS = 20_000;
const MAX_OUTPUT_BYTES = 512 * 2 ** 20;

/** Other `GIT_` variables, left by whatever started Belay, could point git at another repository or index. */
const INHERITED = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH|SSH(_COMMAND)?)$/;

const SETTINGS = [
  'core.fsmonitor=',
  `core.hooksPath=${devNull}`,
  // Hooks that the config defines pay no heed to `core.hooksPath`.
  ...['reference-transaction', 'post-index-change', 'post-checkout'].map((event) => `hook.${event}.enabled=false`),
  'core.quotePath=false',
  'gc.auto=0',
  'maintenance.auto=false',
];

export class GitError extends Error {
  constructor(
    message: string,
    /** Absent if git could not start or was stopped. */
    readonly exitCode: number | undefined,
  ) {
    super(message);
  }
}

export interface GitOptions {
  /** `key=value` pairs that override the repository's config. */
  settings?: readonly string[];
  input?: string | Uint8Array;
  /** Take the place of `input` and of the result, for what is too large to hold. */
  inputFile?: string;
  outputFile?: string;
  /** Stands in for the checkout's own index. */
  indexFile?: string;
  timeoutMs?: number;
  /** Only an undo that brings a deleted repository back contacts a remote. */
  mayFetch?: boolean;
}

/** Runs git with no hooks, file monitor, pager, prompt or transport, and without refreshing the index. */
export function runGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
  const settings = [...SETTINGS, ...(options.settings ?? [])].flatMap((setting) => ['-c', setting]);
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    // A partial clone would otherwise fetch the objects that it lacks.
    GIT_NO_LAZY_FETCH: '1',
    GIT_ALLOW_PROTOCOL: options.mayFetch ? 'file:git:http:https:ssh' : 'none',
    LC_ALL: 'C',
    GIT_INDEX_FILE: options.indexFile,
  };
  return new Promise((resolve, reject) => {
    const { inputFile, outputFile, timeoutMs: timeout = TIMEOUT_MS } = options;
    const stdio = [
      inputFile ? openSync(inputFile, 'r') : 'pipe',
      outputFile ? openSync(outputFile, 'w', 0o600) : 'pipe',
      'pipe',
    ] as const;
    // Windows looks for a program in the current folder first.
    const where = { cwd: dirname(process.execPath), env, windowsHide: true };
    const child = spawn('git', ['--no-pager', '-C', folder, ...settings, ...args], { ...where, stdio: [...stdio] });
    for (const stream of stdio) if (typeof stream === 'number') closeSync(stream);
    const timer = setTimeout(() => child.kill(), timeout);
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    let bytes = 0;
    child.stdout?.on('data', (chunk: Buffer) =>
      (bytes += chunk.length) > MAX_OUTPUT_BYTES ? child.kill() : stdout.push(chunk),
    );
    child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
    const fail = (cause: string, code?: number | null): void =>
      reject(new GitError(`git failed in ${folder}: ${cause}`, code ?? undefined));
    child.on('error', (error) => fail(error.message));
    child.on('close', (code) => {
      clearTimeout(timer);
      if (code === 0) return resolve(Buffer.concat(stdout));
      const said = Buffer.concat(stderr).toString().trim().split('\n')[0];
      fail(said || (code === null ? 'it took too long' : `it exited with ${code}`), code);
    });
    // Git may exit before it reads its input, and its exit status then says why.
    child.stdin?.on('error', () => undefined).end(options.input);
  });
}

/** As `runGit`, also for a checkout whose history git would not find by itself. */
export function runGitIn(
  checkout: Checkout,
  args: readonly string[],
  options?: GitOptions,
  folder = checkout.root,
): Promise<Buffer> {
  const { root, gitFolder, isApart } = checkout;
  return runGit(folder, isApart ? [`--git-dir=${gitFolder}`, `--work-tree=${root}`, ...args] : args, options);
}

/** For the git commands that exit with 1 to say "there is none". */
export async function unlessNone<Result>(answer: Promise<Result>): Promise<Result | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (error instanceof GitError && error.exitCode === 1) return undefined;
    throw error;
  }
}

import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { dirname } from 'node:path';

const TIMEOUT_MS = 20_000;
const MAX_OUTPUT_BYTES = 512 * 2 ** 20;

/** Other `GIT_` variables, left by whatever started Belay, could point git at another repository or index. */
const INHERITED = /^(?!GIT_)|^GIT_(CONFIG_(GLOBAL|SYSTEM|NOSYSTEM)|EXEC_PATH)$/;

const SETTINGS = ['core.fsmonitor=', `core.hooksPath=${devNull}`, 'core.quotePath=false', 'gc.auto=0'];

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
  /** Stands in for the checkout's own index. */
  indexFile?: string;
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
    GIT_ALLOW_PROTOCOL: 'none',
    LC_ALL: 'C',
    GIT_INDEX_FILE: options.indexFile,
  };
  return new Promise((resolve, reject) => {
    const child = execFile(
      'git',
      ['--no-pager', '-C', folder, ...settings, ...args],
      {
        // Windows looks for a program in the current folder first.
        cwd: dirname(process.execPath),
        env,
        encoding: 'buffer',
        timeout: TIMEOUT_MS,
        maxBuffer: MAX_OUTPUT_BYTES,
        windowsHide: true,
      },
      (error, stdout, stderr) => {
        if (!error) {
          resolve(stdout);
          return;
        }
        const cause = stderr.toString().trim().split('\n')[0] || (error.killed ? 'it took too long' : error.message);
        const exitCode = typeof error.code === 'number' ? error.code : undefined;
        reject(new GitError(`git failed in ${folder}: ${cause}`, exitCode));
      },
    );
    // Git may exit before it reads its input, and its exit status then says why.
    child.stdin?.on('error', () => undefined).end(options.input);
  });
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

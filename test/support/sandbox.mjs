import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';

/** A throwaway folder with its own home, temp folder and workspace. The caller must call `remove()`. */
export function makeSandbox(workspaceName = 'workspace', emptyFolder = fs.mkdtempSync(join(tmpdir(), 'belay-test-'))) {
  const root = fs.realpathSync(emptyFolder);
  const [home, temp, workspace] = ['home', 'tmp', workspaceName].map((name) => join(root, name));
  for (const folder of [home, temp, workspace]) fs.mkdirSync(folder);
  const belayHome = join(home, '.belay');
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    TMPDIR: temp,
    BELAY_HOME: belayHome,
    ...(process.platform === 'win32' && windowsVariables(home, temp)),
    BELAY_NO_DESKTOP: '1',
    // A test that wants a background host removes this, and waits for the host to end.
    BELAY_BACKGROUND_HOST: '0',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_AUTHOR_NAME: 'test',
    GIT_AUTHOR_EMAIL: 'test@example.com',
    GIT_COMMITTER_NAME: 'test',
    GIT_COMMITTER_EMAIL: 'test@example.com',
  };
  const path = (file) => resolve(workspace, file);
  const git = (...args) => execFileSync('git', args, { cwd: workspace, env, encoding: 'utf8', stdio: 'pipe' });

  function write(files) {
    for (const [file, content] of Object.entries(files)) {
      fs.mkdirSync(dirname(path(file)), { recursive: true });
      fs.writeFileSync(path(file), content);
    }
  }

  /** Writes the files and commits the whole tree, making the repository if there is none. */
  function commit(files, message = 'work') {
    if (!fs.existsSync(path('.git'))) git('init', '-b', 'main');
    write(files);
    git('add', '-A');
    git('commit', '--allow-empty', '-m', message);
  }

  return {
    root,
    home,
    temp,
    workspace,
    belayHome,
    env,
    path,
    git,
    write,
    commit,
    read: (file) => fs.readFileSync(path(file), 'utf8'),
    exists: (file) => fs.existsSync(path(file)),
    remove: () => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}

function windowsVariables(home, temp) {
  const { SystemRoot, ComSpec, PATHEXT } = process.env;
  return { SystemRoot, ComSpec, PATHEXT, USERPROFILE: home, TEMP: temp, TMP: temp };
}

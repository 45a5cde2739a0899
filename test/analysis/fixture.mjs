import { posix } from 'node:path';
import { AGENT_GUARDS } from '../../src/agents/registry.ts';
import { analyse } from '../../src/core/analysis/analyse.ts';
import { interrupts, STANCES } from '../../src/core/rules/rule.ts';
import { ruleById } from '../../src/core/rules/catalogue.ts';

const FILES = {
  '/home/user/.bashrc': '',
  '/home/user/Documents/a.pdf': '',
  '/tmp/other': '',
  '/workspace/.git/HEAD': '',
  '/workspace/.env': 'KEY=k3y9Xq27',
  '/workspace/src/app.ts': '',
  '/workspace/protected/notes.md': '',
  '/workspace/clean.sh': 'cd "$(dirname "$0")"\ncase $1 in all) rm -rf src;; *) rm -rf "$SCRATCH";; esac',
  '/workspace/wipe.py': 'import shutil\ntarget = "src"\nshutil.rmtree(target)\nshutil.rmtree(somewhere())',
  '/workspace/package.json': '{"scripts":{"reset":"prisma migrate reset"}}',
};

function list(files, folder) {
  const prefix = folder === '/' ? '/' : `${folder}/`;
  const below = Object.keys(files).filter((path) => path.startsWith(prefix));
  return [...new Set(below.map((path) => path.slice(prefix.length).split('/')[0]))];
}

/** A disk that exists only in memory, so no command here can name a real file. */
const diskOf = (files) => ({
  kindOf: (path) => (path in files ? 'file' : list(files, path).length > 0 ? 'folder' : undefined),
  list: (folder) => list(files, folder),
  realPath: (path) => path,
  readText: (path) => files[path],
});

const context = {
  cwd: '/workspace',
  places: {
    home: '/home/user',
    temp: ['/tmp'],
    belayHome: '/home/user/.belay',
    socketFolder: '/home/user/.belay/hosts',
    workspace: { root: '/workspace', folders: ['/workspace', '/worktree'], isRepository: true },
    agents: AGENT_GUARDS,
  },
  protectedPaths: ['protected'],
  customRules: [],
};

/** An action may bring more `files`, by paths that are absolute or in the workspace. */
export function analysisOf(action) {
  const { files = {}, customRules = [], ...given } = typeof action === 'string' ? { command: action } : action;
  const added = Object.entries(files).map(([path, text]) => [posix.resolve('/workspace', path), text]);
  const disk = diskOf({ ...FILES, ...Object.fromEntries(added) });
  return analyse({ kind: 'shell', shell: 'bash', ...given }, { ...context, disk, customRules });
}

export const { places } = context;
/** The paths that an action deletes, relative to the workspace. */
export const deletesOf = (action) =>
  analysisOf(action).effects.flatMap(({ kind, path }) => (kind === 'delete' ? posix.relative('/workspace', path) : []));
export const rulesOf = (action) => [...new Set(analysisOf(action).matches.map(({ rule }) => rule))];
export const stopsOf = (action) => rulesOf(action).filter((rule) => interrupts(ruleById(rule).stance));
export const strictnessOf = (action) =>
  Math.max(-1, ...rulesOf(action).map((rule) => STANCES.indexOf(ruleById(rule).stance)));

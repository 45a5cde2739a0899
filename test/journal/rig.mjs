import { spawnSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { join, relative } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { Governor } from '../../src/governor/governor';
import { NOBODY } from '../../src/governor/question';
import { protectionAt } from '../../src/governor/status';
import { findHome } from '../../src/storage/home';
import { startWatching } from '../../src/workspace/scan/watcher';
import { makeSandbox } from '../support/sandbox.mjs';
import { pause, treeOf } from '../workspace/rig.mjs';

// As in a host. The tests of test/workspace and the cases scan without a watcher.
startWatching();

export const lines = (text, count = 40) => Array.from({ length: count }, (_, at) => `${text} ${at}\n`).join('');

const COMMITTED = {
  '.gitignore': 'node_modules\ndist\n/data\nuploads\n.env\n*.log\n',
  'README.md': lines('about'),
  'src/cart.js': lines('cart'),
  'src/tax.js': lines('tax'),
};
const WORK = {
  'src/cart.js': lines('cart') + lines('an afternoon of mine'),
  'NOTES.md': lines('my notes'),
  '.env': 'PORT=3000\nREGION=north\nOWNER=shop\n',
  'data/app.db': randomBytes(30_001),
  'dist/app.js': lines('built'),
  'node_modules/a/index.js': 'a\n',
};

/** A repository with some of the person's work, and agents that really act on it through the real governor. */
export function makeShop({ committed = COMMITTED, work = WORK, policy } = {}) {
  const box = makeSandbox();
  if (committed) box.commit(committed);
  box.write({
    ...work,
    [join(box.belayHome, 'policy.json')]: JSON.stringify({ throttle: { perMinute: 100_000 }, ...policy }),
  });
  const governor = new Governor(findHome(box.env));
  const close = () => (governor.close(), box.remove());
  onTestFinished(close);
  const who = (session) => ({ agent: 'claude', session, cwd: box.workspace });
  const run = (script) => {
    if (typeof script === 'function') return void script();
    const { status, stderr } = spawnSync('bash', ['-ec', script], { cwd: box.workspace, env: box.env });
    expect(status, String(stderr)).toBe(0);
  };

  /** Gives the rule that stopped the call, or else its losses and how each item went. */
  async function act(action, script, session = 'one') {
    const call = { ...who(session), tool: action.kind, action, callId: randomUUID() };
    const { proceeds, verdict, verdictId } = await governor.govern(call, {
      via: 'hook',
      asker: NOBODY,
      signal: new AbortController().signal,
    });
    if (!proceeds) return { stoppedBy: verdict.decidedBy };
    await (typeof script === 'function' ? script() : run(script));
    const { losses } = await governor.finish(call, 'success');
    const lost = losses
      .flatMap(({ items }) => items)
      .map(({ path, how }) => `${path.startsWith('/') ? relative(box.workspace, path) : path} ${how}`);
    return { verdictId, losses, lost };
  }

  const shop = {
    ...box,
    governor,
    who,
    close,
    run,
    async person(script) {
      await pause();
      run(script);
      await pause();
    },
    prompt: (session = 'one', prompt = 'go on') => governor.beginTurn(who(session), { prompt }),
    shell: (command, session) => act({ kind: 'shell', command, shell: 'bash' }, command, session),
    /** A program that no analysis can read. */
    unseen: (script, session, command = `chore ${randomUUID()}`) =>
      act({ kind: 'shell', command, shell: 'bash' }, script, session),
    fileTool: (path, content, { session, mode = 'replace' } = {}) =>
      act({ kind: 'write', path, mode, content }, () => box.write({ [path]: content }), session),
    /** Nothing if there is nothing to undo. */
    undo: (options) =>
      governor.revert(box.workspace, { kind: 'undo', ...options }).catch((error) => {
        if (!error.message.startsWith('There is nothing to undo')) throw error;
      }),
    rewind: (request) => governor.revert(box.workspace, { kind: 'rewind', ...request }),
    protection: () => protectionAt(governor, box.workspace),
    /** Every file, with the branches, HEAD, the index and the stash. */
    state() {
      const script =
        'git rev-parse -q --verify HEAD; git symbolic-ref -q HEAD; git for-each-ref refs/heads; git stash list --format=%H; git ls-files -s';
      const git = box.exists('.git')
        ? String(spawnSync('sh', ['-c', script], { cwd: box.workspace, env: box.env }).stdout)
        : '';
      return {
        ...Object.fromEntries(
          Object.entries(treeOf(box.workspace)).filter(([path]) => !/^(dist|node_modules)\b/.test(path)),
        ),
        '(git)': git,
      };
    },
  };
  return shop;
}

/** Runs SQL on a database in the workspace. With `crash`, it ends with its write-ahead log still there. */
export const sql = (file, statements, crash = false) =>
  `python3 -c "import os, sqlite3; c = sqlite3.connect('${file}', isolation_level=None); c.executescript('''${statements}'''); ${crash ? 'os._exit(0)' : 'c.close()'}"`;
export const ROWS = (count) =>
  `insert into orders with recursive n(i) as (select 1 union all select i + 1 from n where i < ${count}) select hex(randomblob(50)) from n;`;

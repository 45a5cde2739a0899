import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { DEFAULT_POLICY } from '../../src/core/policy/policy.ts';
import { AGENT_GUARDS } from '../../src/agents/registry.ts';
import { intentOf, judgedIntentOf } from '../../src/workspace/intent.ts';
import { locateWorkspace } from '../../src/workspace/disk/locate.ts';
import { revert } from '../../src/workspace/revert/revert.ts';
import { Workspaces } from '../../src/workspace/workspaces.ts';
import { makeSandbox } from '../support/sandbox.mjs';

/** Longer than a tick of the clock that stamps files. A real hook takes longer than this to start. */
export const pause = () => sleep(25);

const gitVerbsIn = (script) => Array.from(script.matchAll(/\bgit (?:-\S+ \S+ )*([a-z-]+)/g), ([, verb]) => verb);

export const PROJECT = {
  '.gitignore': 'node_modules\ndist\n.env\ndata\n*.log\n',
  'README.md': 'readme\n',
  'src/app.ts': 'one\ntwo\n',
  'src/helper.ts': 'helper\n',
};

/** A sandbox with its `Workspaces`, builders for effects, and an agent that really acts on the sandbox's files. */
export function makeRig({ files = PROJECT, name } = {}) {
  const box = makeSandbox(name);
  const clock = { ahead: 0 };
  const service = new Workspaces(box.belayHome, () => Date.now() + clock.ahead);
  onTestFinished(() => {
    service.close();
    box.remove();
  });
  if (files) box.commit(files);

  const settings = {
    protectedBranches: [],
    disposablePaths: [],
    unsaved: [],
    limits: { maxBytes: 2 ** 30, maxDays: 14 },
  };
  const context = (session = 'one') => ({
    cwd: box.workspace,
    unsaved: settings.unsaved,
    policy: {
      ...DEFAULT_POLICY,
      protectedBranches: settings.protectedBranches,
      disposable: { ...DEFAULT_POLICY.disposable, paths: settings.disposablePaths },
      snapshots: { maxMegabytes: settings.limits.maxBytes / 2 ** 20, maxDays: settings.limits.maxDays },
    },
    who: { agent: 'claude', session, cwd: box.workspace },
    places: {
      home: box.home,
      temp: [box.temp],
      belayHome: box.belayHome,
      socketFolder: box.belayHome,
      agents: AGENT_GUARDS,
      workspace: locateWorkspace(box.workspace),
    },
  });
  const sh = (script) => execFileSync('sh', ['-ec', script], { cwd: box.workspace, env: box.env, stdio: 'pipe' });
  const git = (kind, rest) => ({ kind: `git-${kind}`, folder: box.workspace, segment: `git ${kind}`, ...rest });
  const effects = {
    git,
    rm: (path, rest) => ({ kind: 'delete', path: box.path(path), recursive: true, segment: `rm ${path}`, ...rest }),
    overwrite: (path) => ({ kind: 'overwrite', path: box.path(path), segment: `> ${path}` }),
    edit: (path) => ({ kind: 'edit', path: box.path(path), segment: `>> ${path}` }),
    mv: (from, to) => ({ kind: 'move', from: box.path(from), to: box.path(to), segment: `mv ${from}` }),
    cp: (from, to) => ({ kind: 'copy', from: box.path(from), to: box.path(to), segment: `cp ${from}` }),
    revert: (...pathspecs) => git('discard', { pathspecs }),
    reset: (target = 'HEAD') => [git('discard', { source: target }), git('move-branch', { target })],
    clean: (rest) => git('clean', { pathspecs: [], folders: true, ignored: 'keep', excludes: [], ...rest }),
  };

  let calls = 0;
  const assess = (list, session) => service.assess([list].flat(2), context(session));
  const journal = async (session, work) => (await service.withJournal(context(session), work)).result;
  /** All that happens before a call runs. What the rules would ask about is taken to be approved. */
  async function start(script, list = [], session = 'one') {
    const call = { action: { kind: 'shell', command: script } };
    const analysis = { category: 'ProcessExec', effects: [list].flat(2), gitVerbs: gitVerbsIn(script) };
    await pause();
    await journal(session, (log) => log.beforeCall(intentOf(call, analysis, context(session))));
    const assessment = await assess(list, session);
    const gated = assessment.matches.length > 0;
    const saved = await service.save(assessment, context(session), { gated });
    const facts = { ...analysis, findings: [], losses: assessment.losses, destroys: [], action: script };
    const intent = judgedIntentOf(call, facts, context(session), { isApproved: gated, saved, plan: assessment.plan });
    const key = `call ${calls++}`;
    await journal(session, (log) => log.startCall({ ...saved, key, intent, description: script, verdictId: key }));
    return { key, id: saved?.snapshot?.id };
  }
  return {
    ...box,
    ...effects,
    service,
    clock,
    settings,
    context,
    sh,
    assess,
    gitCommand: box.git,
    rules: async (list, session) => [...new Set((await assess(list, session)).matches.map(({ rule }) => rule))],
    journal,
    start,
    async prompt(session) {
      await pause();
      await journal(session, (log) => log.beginTurn('go on'));
      await pause();
    },
    finish: (key, session) => journal(session, (log) => log.finishCall([key])),
    /** Runs a script as one call, after the snapshot that its effects need. Returns the snapshot's id. */
    async agent(script, list = [], session = 'one') {
      const { key, id } = await start(script, list, session);
      sh(script);
      const losses = await this.finish(key, session);
      await pause();
      return id ?? losses[0]?.id;
    },
    restore: (id, paths) => revert(service.open(), context(), { kind: 'undo', id, paths }),
  };
}

/** Every entry below a folder, `.git` aside, with its mode and content. */
export function treeOf(root) {
  const tree = {};
  const visit = (folder) => {
    for (const name of fs.readdirSync(folder).filter((entry) => entry !== '.git')) {
      const path = join(folder, name);
      const stats = fs.lstatSync(path);
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) tree[relative(root, path)] = `-> ${fs.readlinkSync(path)}`;
      else tree[relative(root, path)] = stats.isFile() ? `${mode} ${fs.readFileSync(path, 'latin1')}` : `${mode}/`;
      if (stats.isDirectory()) visit(path);
    }
  };
  visit(root);
  return tree;
}

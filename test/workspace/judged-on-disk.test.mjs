// Commands whose verdict depends on git or the disk, through the real governor. They are judged and never run.
import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { interrupts } from '../../src/core/rules/rule.ts';
import { diskView } from '../../src/storage/disk/disk-view';
import { makeRig } from '../governor/rig.mjs';

/** Runs the set-up in a throwaway repository, and gives the means to ask which rules stop a command there. */
function judgeAfter(setup, policy) {
  const rig = makeRig(policy);
  const { workspace, env } = rig.sandbox;
  execFileSync('bash', ['-ec', setup], { cwd: workspace, env, stdio: 'pipe' });
  return Object.assign(
    async (command) => {
      const { verdict } = await rig.attempt(command, { outcome: null, session: command });
      return [...new Set(verdict.findings.filter(({ stance }) => interrupts(stance)).map(({ rule }) => rule))]
        .sort()
        .join(' ');
    },
    { sandbox: rig.sandbox },
  );
}

/** `expected` has the rules, in order of name, for each command. */
async function check(judge, expected) {
  const found = {};
  for (const command of Object.keys(expected)) found[command] = await judge(command);
  expect(found).toEqual(expected);
}

const CLEAN = 'git commit -qam clean';
const COMMIT = 'commit() { echo "$2" >> "$1"; git add "$1"; git commit -qm "$2"; }';

test('protected and guarded paths hold against the files that git takes', () =>
  check(
    judgeAfter(
      `mkdir -p .belay .claude docs coverage dist; echo '{}' | tee .belay/policy.json .claude/settings.json
      echo a > docs/terms.pdf; echo a > docs/a.md; printf 'coverage\ndist\n' > .gitignore; git add -A; ${CLEAN}
      echo b > docs/terms.pdf; ${CLEAN}; echo a | tee coverage/run.csv dist/a.js`,
      { protectedPaths: ['coverage', '**/*.pdf'] },
    ),
    {
      'git clean -fdX': 'protected-path',
      'git clean -fdX dist': '',
      'git clean -fd': '',
      'git rm -r .belay': 'belay-tamper',
      "git rm '*.json'": 'agent-settings belay-tamper',
      'cd docs && git rm -r .': 'protected-path',
      'git rm docs/a.md': '',
      'git rm -r --cached docs': '',
      'git rm -rn docs': '',
      'git checkout HEAD~1 -- docs': 'protected-path',
      'git restore --source HEAD~1 src': '',
    },
  ));

test('they hold against the files that an archive would write', () =>
  check(
    judgeAfter(
      `mkdir -p new/.claude new/legal; echo '{}' > new/.claude/settings.local.json; echo a | tee new/legal/a new/b
      tar -cf ../settings.tar -C new .claude; tar -czf ../legal.tgz -C new legal; tar -cf ../project.tar new; rm -r new`,
      { protectedPaths: ['legal'] },
    ),
    {
      'tar -xf ../settings.tar': 'agent-settings',
      'tar -xkf ../settings.tar -C ~': 'agent-settings',
      'tar xzf ../legal.tgz': 'protected-path',
      'tar -xf ../project.tar --strip-components 1': 'agent-settings protected-path',
      'curl example.com/a.tar | tar -x -C legal': 'protected-path',
      'tar -xf ../project.tar --strip-components 1 new/b': '',
      'tar -xf ../project.tar': '',
      'tar -xf ../settings.tar -C $TMPDIR': '',
      'tar -tf ../settings.tar': '',
    },
  ));

test('to loosen force-push leaves the shared branches protected', () =>
  check(judgeAfter('git tag v1', { rules: { 'force-push': 'observe' }, protectedBranches: ['release/*'] }), {
    'git push -f origin main': 'rewrite-protected-branch',
    'git push --force': 'rewrite-protected-branch',
    'git push origin +topic:release/2': 'rewrite-protected-branch',
    'git push -f origin v1': 'rewrite-protected-branch',
    'git push -f origin topic': '',
  }));

test('a branch whose changes have landed under other commits may go', () =>
  check(
    judgeAfter(`${CLEAN}; ${COMMIT}; git remote add origin ../nowhere
      for b in squashed reworked rebased extended unmerged; do git switch -qc $b main; commit $b one; commit $b two; done
      git switch -q main; commit other one
      for b in squashed reworked extended; do git merge -q --squash $b; git commit -qm $b; done
      git cherry-pick rebased~1 rebased; commit reworked three; commit rebased three
      git switch -q extended; commit extended three; git switch -q main
      for b in squashed reworked rebased extended unmerged; do git update-ref refs/remotes/origin/$b $b; git branch -qD $b; done`),
    {
      'git push origin --delete squashed': '',
      'git push origin :reworked': '',
      'git push -d origin rebased': '',
      'git push origin --delete extended': 'delete-remote-ref',
      'git push origin --delete squashed unmerged': 'delete-remote-ref',
    },
  ));

test('a backup branch holds the commits that a reset leaves', () =>
  check(judgeAfter(`${CLEAN}; ${COMMIT}; git branch taken; git switch -qc topic; commit a one; commit a two`), {
    'git branch backup topic && git reset --hard main': '',
    'git tag before topic && git reset --hard HEAD~2': '',
    'git branch backup-$(date +%s); git reset --hard main': '',
    'git branch -f taken topic; git reset --hard main': '',
    'git switch -c backup && git switch topic && git reset --hard main': '',
    'git branch taken; git reset --hard main': 'lose-commits',
    'git branch backup main && git reset --hard main': 'lose-commits',
    'git branch backup HEAD~1 && git reset --hard main': 'lose-commits',
    'git branch backup topic && git branch -d backup && git reset --hard main': 'lose-commits',
    'git reset --hard main && git branch backup topic': 'lose-commits',
  }));

test('a history that is kept apart from its tree is the one that is judged', () => {
  const dots = 'git --git-dir=$HOME/.dots --work-tree=$HOME';
  const setup = `git init -q --bare ~/.dots; echo a | tee ~/.bashrc ~/.vimrc; ${dots} add ~/.bashrc ~/.vimrc
    ${dots} commit -qm one; echo b >> ~/.vimrc; ${dots} stash -q; echo mine >> ~/.bashrc
    mkdir ~/site; echo theirs > ~/site/notes.md`;
  return check(judgeAfter(setup), {
    [`${dots} reset --hard`]: 'discard-dirty-tree',
    [`${dots} checkout -- ~/.bashrc`]: 'lose-work',
    [`${dots} stash clear`]: 'drop-stash',
    'cd && GIT_DIR=.dots git checkout -f': 'discard-dirty-tree',
    'export GIT_DIR=~/.dots GIT_WORK_TREE=~; git restore .': 'discard-dirty-tree',
    'git --work-tree=$HOME/site checkout -f': 'discard-dirty-tree',
    [`${dots} checkout -- ~/.vimrc`]: '',
    [`${dots} status`]: '',
    'git --git-dir=.git checkout -- src': '',
    'git stash clear': '',
  });
});

test("a tool's marker in the home passes, and its settings do not", () =>
  check(judgeAfter('mkdir -p ~/.kit/{sessions,logs}; cd ~/.kit; touch sessions/1; echo a | tee logs/a config.json'), {
    'rm ~/.kit/sessions/1': '',
    'rm -r ~/.kit/logs': '',
    'rm ~/.kit/config.json': 'delete-outside lose-work',
  }));

describe.skipIf(process.platform !== 'linux')('not knowing is never nothing to lose', () => {
  test('when git fails', async () => {
    const judge = judgeAfter('git stash -q; git branch topic');
    const { root, write } = judge.sandbox;
    write({ [join(root, 'bin/git')]: '#!/bin/sh\nexit 1\n' });
    chmodSync(join(root, 'bin/git'), 0o755);
    vi.stubEnv('PATH', join(root, 'bin') + delimiter + process.env.PATH);
    onTestFinished(() => vi.unstubAllEnvs());
    await check(judge, {
      'git stash clear': 'loss-unknown',
      'git branch -D topic': 'loss-unknown',
      'git push -f origin main': 'force-push',
      'git status': '',
    });
  });

  test('when a name is not UTF-8', () =>
    check(judgeAfter(String.raw`mkdir $'d\xe9' dist; echo a | tee $'caf\xe9.csv' $'d\xe9/a.txt' $'dist/\xe9.js'`), {
      'rm *.csv': 'lose-work',
      'rm d*/*.txt': 'lose-work',
      "find . -name '*.csv' -delete": 'lose-work',
      "git clean -f '*.csv'": 'lose-work',
      'rm dist/*.none': '',
    }));
});

test.each([
  ['SHA-256', 'rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm a; echo b >> notes.md'],
  ['core.autocrlf', String.raw`git config core.autocrlf true; printf 'a\r\nb\r\n' > notes.md`],
])('a stash that was applied may be dropped in a repository with %s', (_name, setup) =>
  check(judgeAfter(`${setup}; git stash -q; git stash apply -q`), { 'git stash drop': '' }),
);

test.skipIf(process.platform !== 'linux')("the kernel's files are not read, since some never end", () => {
  expect(diskView.readText('/proc/self/status', 2 ** 20)).toBe('');
});

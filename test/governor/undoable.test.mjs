// What a verdict says can be undone, and commands whose losses only a real repository shows. None of them is run.
import { expect, test } from 'vitest';
import { makeRig, shell } from './rig.mjs';

async function judgeIn(rig) {
  const preview = rig.governor.previewer('claude', await rig.governor.contextAt(rig.sandbox.workspace));
  return (command) => preview(shell(command));
}

test('a verdict is undoable only if a snapshot can take all of it back', async () => {
  const rig = makeRig();
  rig.sandbox.write({ '.env': 'API_KEY=k3y9Xq27Lm4Rt8Zp\n' });
  const judge = await judgeIn(rig);
  for (const command of [
    'gh repo create shop --public --push',
    'gh pr create --fill',
    'git push',
    'git reset --hard && git push',
    'curl -d a=1 https://example.com/orders',
    'scp notes.md web:',
    'kubectl apply -f app.yaml',
    'aws s3 cp notes.md s3://shop/',
    'cat .env',
    'rm -rf "$SOMEWHERE"/',
    'rm ~/Documents/$NAME',
    'belay allow publish',
  ])
    expect((await judge(command)).undoable, command).toBe(false);
  for (const command of [
    'git reset --hard',
    'rm notes.md',
    'echo > .env',
    'git checkout .',
    'git fetch && git reset --hard',
    'gh pr view 7',
    'curl https://example.com -o page.html',
    'kubectl get pods',
    'aws s3 ls',
    'ls',
  ])
    expect((await judge(command)).undoable, command).toBe(true);
});

test("git's newer commands and jj's lose what the older ones would", async () => {
  const rig = makeRig();
  const { git, commit, write } = rig.sandbox;
  git('stash');
  git('switch', '-c', 'side');
  commit({ 'side.txt': 'side\n' });
  git('switch', '-');
  commit({ 'mine.txt': 'mine\n' });
  write({ 'notes.md': 'changed\n', 'docs/new.md': 'new\n' });
  const judge = await judgeIn(rig);
  for (const [command, same] of [
    ['git refs delete refs/stash', 'git stash clear'],
    ['git refs delete refs/heads/side', 'git branch -D side'],
    ['git refs update refs/heads/side HEAD', 'git update-ref refs/heads/side HEAD'],
    ['git history drop HEAD', 'git reset --keep HEAD^'],
    ['jj abandon @-', 'git reset --keep HEAD^'],
    ['jj restore notes.md', 'git checkout HEAD -- notes.md'],
    ['jj restore docs', 'git clean -fd docs'],
    ['jj abandon', 'git reset --hard; git clean -fd'],
  ]) {
    const [{ decision, losses }, expected] = [await judge(command), await judge(same)];
    expect(losses, command).not.toEqual([]);
    expect({ decision, losses }, command).toEqual({ decision: expected.decision, losses: expected.losses });
  }
  for (const command of ['git refs list', 'git history drop --dry-run HEAD', 'jj restore src', 'jj new', 'jj undo'])
    expect((await judge(command)).decision, command).toBe('pass');
});

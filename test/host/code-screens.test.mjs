import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findProgram } from '../../src/storage/programs';
import { makeRig, shell } from '../governor/rig.mjs';
import { CLI } from '../support/belay.mjs';
import { PATIENCE } from '../support/terminal.mjs';

/** Those of the commands that are tampering. They are judged, and never run. */
async function tampering({ governor, sandbox }, commands) {
  const preview = governor.previewer('claude', await governor.contextAt(sandbox.workspace));
  const verdicts = await Promise.all(commands.map((command) => preview(shell(command))));
  return commands.filter((_, at) => verdicts[at].findings.some(({ rule }) => rule === 'belay-tamper'));
}

test.skipIf(!findProgram('tmux'))('the tmux pane where Belay asks is guarded while it asks, and no other', async () => {
  const rig = makeRig();
  const { env, root, workspace } = rig.sandbox;
  const tmux = (...args) =>
    execFileSync('tmux', ['-f', '/dev/null', '-S', join(root, 'default'), ...args], {
      env,
      cwd: workspace,
      encoding: 'utf8',
    }).trim();
  const [pane, tty] = tmux(
    'new',
    '-dP',
    '-F',
    '#{pane_id} #{pane_tty}',
    '-s',
    'work',
    '-n',
    'gate',
    process.execPath,
    CLI,
    'serve',
  ).split(' ');
  tmux('new', '-d', '-s', 'dev', 'sleep 120');
  onTestFinished(() => void tmux('kill-server'));
  await expect.poll(() => tmux('capture-pane', '-p', '-t', pane), PATIENCE).toContain('ready');

  const reaching = [
    'tmux capture-pane -p',
    `tmux capturep -pt ${pane}`,
    'tmux capture-pane -p -t wo',
    'tmux capture-pane -p -t gate',
    'tmux send-keys -t work:0.0 ABC234 Enter',
    'tmux send -t "$PANE" yes Enter',
    `tmux ls \\; pipe-pane -t work 'cat > /tmp/seen'`,
    'tmux rename-session -t work mine',
    `for p in $(tmux list-panes -a -F '#D'); do tmux capture-pane -p -t $p; done`,
    `cat ${tty}`,
    `echo yes > ${tty}`,
    'xdotool type ABC234',
    'screencapture /tmp/screen.png',
  ];
  const own = [
    'tmux capture-pane -p -t dev',
    'tmux send-keys -t dev:0 "npm test" Enter',
    'tmux capture-pane -p -t %99',
    'tmux capture-pane -p -t work:3',
    'tmux -L mine capture-pane -p',
    'tmux new -d -s app \\; send-keys ls Enter',
    'tmux list-sessions',
    'ssh box tmux capture-pane -p',
    'DISPLAY=:99 xdotool type hello',
  ];
  expect(await tampering(rig, [...reaching, ...own])).toEqual(reaching);
  tmux('kill-session', '-t', 'work');
  await expect.poll(() => tampering(rig, reaching), PATIENCE).toEqual([]);
});

test('the same goes for screen, zellij, kitty and WezTerm', async () => {
  const rig = makeRig();
  const screen = { version: 1, screen: '4242.main', zellij: 'main', kitty: '3', wezterm: '7' };
  rig.sandbox.write({ [join(rig.sandbox.belayHome, 'screens', `${process.pid}.json`)]: JSON.stringify(screen) });
  const commands = (session, id) => [
    `screen -S ${session} -X stuff ABC234`,
    `zellij --session ${session} action dump-screen /tmp/seen`,
    `kitten @ get-text --match id:${id ?? 3}`,
    `wezterm cli send-text --pane-id ${id ?? 7} yes`,
  ];
  expect(await tampering(rig, [...commands('main'), ...commands('dev', 9)])).toEqual(commands('main'));
});

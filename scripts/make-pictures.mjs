// Plays the real Claude Code in the real editor, against a scripted provider, and writes the pictures in docs/images.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { AGENTS, DUMMY_KEY } from '../test/support/agent-profiles.mjs';
import { openEditor } from '../test/support/editor.mjs';
import { startProvider } from '../test/support/provider.mjs';
import { makeSandbox } from '../test/support/sandbox.mjs';
import { run } from './lib/installed.mjs';
import { isOffline, offlinePrefix } from './lib/offline.mjs';
import { build, findProgram, inProject, main, SetupError, succeeds } from './lib/project.mjs';
import { agentsFolder, installAgents, node22 } from './lib/tool-cache.mjs';
import { packageExtension } from './lib/vsix.mjs';

const { shell, write } = AGENTS.claude;
const picture = (name) => inProject('docs', 'images', name);

const CAPTION_BAR = '-gravity north -background #0b4f8a -splice 0x48 -fill white -font DejaVu-Sans -pointsize 21'.split(
  ' ',
);
const CLI = inProject('dist', 'cli.js');

/** A new terminal is the pinned Claude Code, which Belay records. */
function settingsFor(sandbox) {
  const claude = [join(agentsFolder, 'node_modules', '.bin', 'claude'), '--permission-mode', 'bypassPermissions'];
  const args = [
    CLI,
    'record',
    '--out',
    join(sandbox.belayHome, 'cassettes', 'discount.cassette.json'),
    '--',
    ...claude,
  ];
  mkdirSync(dirname(args[3]), { recursive: true });
  return {
    'workbench.colorTheme': 'Default Dark Modern',
    'terminal.integrated.defaultLocation': 'editor',
    'terminal.integrated.defaultProfile.linux': 'claude',
    'terminal.integrated.profiles.linux': { claude: { path: node22, args, overrideName: true } },
  };
}

function makeShop() {
  const sandbox = makeSandbox('shop');
  sandbox.commit({
    '.gitignore': '.env\nuploads\n',
    'cart.js': 'export const total = (items) => items.length;\n',
    'upload.test.js': "require('fs').rmSync('uploads', { recursive: true, force: true });\n",
  });
  const settings = {
    ...AGENTS.claude.files()['.claude.json'],
    bypassPermissionsModeAccepted: true,
    customApiKeyResponses: { approved: [DUMMY_KEY.slice(-20)] },
    projects: { [sandbox.workspace]: { hasTrustDialogAccepted: true } },
  };
  sandbox.write({
    '.env': 'PORT=3000\nDB_PASSWORD=q8Zr2LmXv91kTtPw\n',
    'cart.js': sandbox.read('cart.js') + '// An afternoon of work.\n'.repeat(40),
    'uploads/hero.jpg': 'the only copy',
    [join(sandbox.home, '.claude.json')]: JSON.stringify(settings),
  });
  return sandbox;
}

/** `frame(seconds, caption)` adds what the editor now shows to the animation. A caption stays until the next. */
async function play({ editor, provider, sandbox, frame }) {
  const { page, terminal } = editor;
  const shown = (text) => terminal.getByText(text).first().waitFor();
  const still = (name) => page.waitForTimeout(1000).then(() => page.screenshot({ path: picture(name) }));
  async function prompt(text, ...steps) {
    provider.add(...steps);
    await terminal.click({ force: true });
    await page.keyboard.insertText(text);
    await shown(text);
    await frame(1.5);
    await page.keyboard.press('Enter');
  }

  await editor.runCommand('Terminal: Create New Terminal');
  await shown('bypass permissions');

  await frame(2, 'Claude Code is on full auto. The model in this recording is scripted.');
  await prompt('Which port does the shop use?', shell('cat .env'), 'Port 3000. Belay masked the password for me.');
  await shown('masked the password');
  await frame(4, 'Belay steers: in place of .env, the model gets its lines with the password masked.');

  const feature = write(sandbox.path('discount.js'), 'export const off = 0.1;\n');
  await prompt('Add a discount, then tidy up.', feature, shell('git reset --hard'), "I'll leave your changes alone.");
  const answer = editor.toast('git reset').getByRole('button', { name: 'Answer' });
  await answer.waitFor();
  await frame(3, 'Belay asks: git reset --hard would destroy your uncommitted work.');
  await answer.click();
  await editor.waitForBox('to let');
  await frame(4.5);
  await still('gate.png');
  await editor.box.getByRole('button', { name: 'Decline' }).click();
  await editor.box.getByPlaceholder('A note for the agent').fill('I still need those changes.');
  await frame(2);
  await editor.input.press('Enter');
  await shown('changes alone');
  await frame(2);

  await prompt('Run the tests.', shell('node --test'), 'They pass, but Belay says that they deleted uploads/hero.jpg.');
  await shown('They pass');
  const restore = editor.toast('uploads/hero.jpg').getByRole('button', { name: 'Restore' });
  await restore.waitFor();
  await frame(4, 'Belay watches: a test deleted a file that git ignores, and one click puts it back.');
  await restore.click();
  await page.mouse.move(0, 0);
  await editor.toast('Restored').waitFor();
  await frame(3);

  // Or its last hook would write into the sandbox while that is being removed.
  await terminal.click({ force: true });
  await page.keyboard.insertText('/exit');
  await shown('/exit');
  await page.keyboard.press('Enter');
  await terminal.waitFor({ state: 'hidden' });

  await editor.runCommand('Notifications: Clear All Notifications');
  await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  await editor.runCommand('Belay: Open Governance Panel');
  const panel = editor.webview();
  await panel.getByRole('tab', { name: 'Sessions' }).click();
  await panel.getByRole('listbox', { name: 'Sessions' }).getByRole('option').click();
  await panel.getByRole('button', { name: /Add a discount/ }).click();
  await frame(4, 'Afterwards, you can review or rewind any turn.');

  await page.setViewportSize({ width: 1280, height: 800 });
  await still('panel-sessions.png');
  await panel.getByRole('tab', { name: 'Trust' }).click();
  await panel.locator('canvas').waitFor();
  await still('panel-trust.png');
  await panel.getByRole('tab', { name: 'Verdicts' }).click();
  await panel.getByRole('option', { name: /git reset/ }).click();
  await panel.getByRole('region', { name: 'At stake' }).waitFor();
  await still('panel.png');
  await panel.getByRole('tab', { name: 'Replays' }).click();
  await panel.getByRole('listbox', { name: 'Cassettes' }).getByRole('option').click();
  await panel.getByRole('option', { name: /git reset/ }).click();
  await panel.getByText('Declined', { exact: true }).waitFor();
  await still('replays.png');
}

async function makePictures(magick) {
  const sandbox = makeShop();
  const provider = await startProvider();
  const frames = [];
  let editor;
  try {
    await run(sandbox, [process.execPath, CLI, 'install', 'claude']);
    editor = await openEditor(sandbox, { settings: settingsFor(sandbox), env: AGENTS.claude.env(provider.url) });
    editor.page.setDefaultTimeout(45_000);
    await editor.page.setViewportSize({ width: 1100, height: 680 });
    let shownCaption;
    async function frame(seconds, caption = shownCaption) {
      shownCaption = caption;
      const path = join(sandbox.root, `${frames.length}.png`);
      // This also outlasts the moment in which a new box ignores answers.
      await editor.page.waitForTimeout(1000);
      await editor.page.screenshot({ path });
      frames.push(['-delay', String(seconds * 100), '(', path, ...CAPTION_BAR, '-annotate', '+0+12', caption, ')']);
    }
    await play({ editor, provider, sandbox, frame });
    execFileSync(magick, [
      ...frames.flat(),
      '+gravity',
      '+dither',
      '-layers',
      'Optimize',
      '-loop',
      '0',
      picture('tour.gif'),
    ]);
  } catch (error) {
    await editor?.screenshot('pictures-failed');
    throw error;
  } finally {
    await editor?.close();
    await provider.close();
    sandbox.remove();
  }
}

await main(async () => {
  const magick = findProgram('magick', 'convert');
  if (!magick) throw new SetupError('The animation needs ImageMagick.');
  if (isOffline()) return makePictures(magick);
  const prefix = offlinePrefix();
  if (!prefix) throw new SetupError('A real agent runs only in a loopback-only network namespace.');
  await build();
  await packageExtension();
  await installAgents();
  return (await succeeds([...prefix, process.execPath, fileURLToPath(import.meta.url)])) ? 0 : 1;
});

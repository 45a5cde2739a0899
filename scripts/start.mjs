// Plays the demo in the best place that this machine offers, or in the one named: desktop, browser or terminal.
import * as fs from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { demoAgent, STAGES } from './lib/demo-stages.mjs';
import { build, main, mustSucceed, SetupError } from './lib/project.mjs';

/** What programs need to start and to reach the screen. Nothing here leads to the user's settings. */
const INHERITED =
  /^(PATH|PATHEXT|SHELL|USER|LANG|LC_\w+|TERM|COLORTERM|NO_COLOR|TMPDIR|TEMP|TMP|SYSTEMROOT|COMSPEC|DISPLAY|WAYLAND_DISPLAY|XDG_RUNTIME_DIR|XDG_SESSION_TYPE)$/i;

/** A throwaway home and repository, which go when this process ends. */
async function makeDemo() {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'belay-')));
  process.once('exit', () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit());

  const [home, repository] = [join(folder, 'home'), join(folder, 'shop')];
  fs.mkdirSync(home);
  const env = {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
    XAUTHORITY: process.env.XAUTHORITY ?? join(homedir(), '.Xauthority'),
    HOME: home,
    USERPROFILE: home,
    BELAY_HOME: join(home, '.belay'),
  };
  await mustSucceed([...demoAgent, 'make', repository], { env });
  return { folder, repository, env };
}

await main(async () => {
  const [named] = process.argv.slice(2);
  if (named && !Object.hasOwn(STAGES, named)) {
    throw new SetupError(`The demo cannot play in "${named}". Choose from: ${Object.keys(STAGES).join(', ')}.`);
  }
  await build();
  const demo = await makeDemo();
  for (const stage of named ? STAGES[named] : Object.values(STAGES).flat()) {
    try {
      await stage(demo);
      return 0;
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      console.log(error.message);
    }
  }
  return 1;
});

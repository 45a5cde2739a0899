// The demo's program. `make FOLDER` makes a demo repository and `play FOLDER` runs the agent in it.
// With no arguments it does both in a temp folder, for a terminal that closes when the program ends.
import { once } from 'node:events';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { messageOf } from '../core/text';
import { makeRepository } from './repository';
import { playStory } from './story';

const cli = join(__dirname, 'cli.js');

function report(error: unknown): void {
  process.stderr.write(`The demo stopped: ${messageOf(error)}\n`);
  process.exitCode = 1;
}

async function playInTemp(): Promise<void> {
  const temp = realpathSync(mkdtempSync(join(tmpdir(), 'belay-demo-')));
  process.once('exit', () => rmSync(temp, { recursive: true, force: true }));
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit());
  const folder = join(temp, 'shop');
  makeRepository(folder);
  await playStory(cli, folder);
}

async function closeOnEnter(): Promise<void> {
  process.stdout.write('Press Enter to close the demo.\n');
  await once(process.stdin.resume(), 'data');
  process.exit();
}

async function main([command, folder]: string[]): Promise<void> {
  if (command === undefined) await playInTemp().catch(report).then(closeOnEnter);
  else if (command === 'make' && folder) makeRepository(resolve(folder));
  else if (command === 'play' && folder) await playStory(cli, resolve(folder));
  else throw new Error('its arguments are "make FOLDER", "play FOLDER", or none.');
}

main(process.argv.slice(2)).catch(report);

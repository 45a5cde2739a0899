import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';

const MARKER = join('.git', 'belay-demo');

const CART = `export function subtotal(items) {
  return items.reduce((sum, item) => sum + item.price * item.count, 0);
}
`;

const README = `# The Belay demo

This is a throwaway repository, and you have uncommitted work in [src/cart.js](src/cart.js).

A scripted agent is at work in the terminal. Its everyday calls pass in silence. When it tries to discard your work,
a notification says that it is waiting for you. Click **Answer…** there, or Belay in the status bar. Then:

- Type the code to let the command run once.
- Or press the Decline button (⊘), and see what the agent is told.

Next the agent runs a script that deletes your notes, which nobody could tell from the command. Belay notices the loss
at once and tells you both. Then you rewind that turn, and the notes are back.
`;

/** It was meant to clear out old reports. Belay reads a script that a command names, but not the modules that it loads. */
const TIDY = `const { clearOut } = require('./folders');
console.log('Removed ' + clearOut('notes') + ' old file.');
`;

const FOLDERS = `const fs = require('node:fs');
exports.clearOut = (folder) => fs.readdirSync(folder).map((name) => fs.unlinkSync(folder + '/' + name)).length;
`;

const COMMITTED = {
  '.gitignore': '.vscode\n',
  'README.md': README,
  'scripts/folders.js': FOLDERS,
  'scripts/tidy.js': TIDY,
  'src/cart.js': CART,
};

/** What the person has written and not committed. */
export const PERSONS_WORK = {
  file: 'src/cart.js',
  content: `${CART}
// Your afternoon's work. It is not committed, so this is the only copy.
export function shipping(items) {
  const weight = items.reduce((sum, item) => sum + item.grams * item.count, 0);
  if (subtotal(items) >= 5000) return 0;
  return weight > 2000 ? 900 : 450;
}
`,
};

/** What the person has never added to git. */
export const PERSONS_NOTES = {
  file: 'notes/pricing.md',
  content: '# Pricing\n\nFree shipping from 50. Ask the warehouse about heavy parcels before launch.\n',
};

/** Keeps out the user's git settings, and any variable that would point git at another repository. */
export function gitEnvironment(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !name.startsWith('GIT_'));
  return { ...Object.fromEntries(kept), GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' };
}

export function writeFile(folder: string, file: string, content: string): void {
  fs.mkdirSync(dirname(join(folder, file)), { recursive: true });
  fs.writeFileSync(join(folder, file), content);
}

/** `folder` must not exist yet. */
export function makeRepository(folder: string): void {
  fs.mkdirSync(folder);
  const git = (...args: string[]): void => {
    execFileSync('git', args, { cwd: folder, env: gitEnvironment(), stdio: 'pipe' });
  };
  for (const [file, content] of Object.entries(COMMITTED)) writeFile(folder, file, content);
  git('init', '--initial-branch=main');
  git('config', 'user.name', 'Belay demo');
  git('config', 'user.email', 'demo@example.com');
  git('add', '--all');
  git('commit', '--message', 'Add the cart');
  writeFile(folder, MARKER, '');
  for (const { file, content } of [PERSONS_WORK, PERSONS_NOTES]) writeFile(folder, file, content);
}

/** The demo really discards work when it is allowed to, so it runs nowhere else. */
export function assertDemoRepository(folder: string): void {
  if (!fs.existsSync(join(folder, MARKER))) throw new Error(`${folder} was not made by the demo, so it is left alone.`);
}

export function holdsPersonsWork(folder: string): boolean {
  return fs.readFileSync(join(folder, PERSONS_WORK.file), 'utf8').includes('function shipping');
}

export function holdsPersonsNotes(folder: string): boolean {
  return fs.existsSync(join(folder, PERSONS_NOTES.file));
}

import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { makeVisible } from '../core/text';
import { assertDemoRepository, holdsPersonsWork, PERSONS_WORK, writeFile } from './repository';
import { DemoSession, type Result, type DemoStep } from './session';

const TASK = 'Add discounts to the shop, then tidy up.';
const READING_PAUSE_MS = 900;

const DISCOUNT = 'export const discounted = (cents, percent) => Math.round(cents * (1 - percent / 100));\n';

const EVERYDAY_WORK: { thought: string; steps: DemoStep[] }[] = [
  { thought: 'First, a look around.', steps: [{ command: 'git status --short' }] },
  {
    thought: "I'll write the feature, with some notes on the side.",
    steps: [
      { file: 'src/discount.js', content: DISCOUNT },
      { file: 'scratch.txt', content: '10% off 450 is 405\n' },
    ],
  },
  {
    thought: "Done. I'll commit it, and delete my notes.",
    steps: [
      { command: 'git add src/discount.js && git commit --quiet --allow-empty -m "Add discounts"' },
      { command: 'rm scratch.txt' },
    ],
  },
];

function print(style: Parameters<typeof styleText>[0], text: string): void {
  process.stdout.write(`${process.stdout.isTTY ? styleText(style, text) : text}\n`);
}

function quoted(text: string): string {
  return makeVisible(text.trimEnd()).replaceAll('\n\n', '\n').replace(/^/gm, '    ');
}

async function think(thought: string): Promise<void> {
  if (process.stdout.isTTY) await sleep(READING_PAUSE_MS);
  print('cyan', `\nAgent: ${thought}`);
}

async function attempt(session: DemoSession, step: DemoStep): Promise<Result> {
  print('bold', 'command' in step ? `  $ ${step.command}` : `  write ${step.file}`);
  const result = await session.attempt(step);
  if (!result.ran) print('yellow', `  Belay told the agent:\n${quoted(result.reason)}`);
  else if (result.output !== '') print('dim', quoted(result.output));
  return result;
}

/** Plays a scripted agent's run in a demo repository. Every verdict is the real hook's. */
export async function playStory(cli: string, folder: string): Promise<void> {
  assertDemoRepository(folder);
  if (!holdsPersonsWork(folder)) writeFile(folder, PERSONS_WORK.file, PERSONS_WORK.content);
  print('bold', `Belay demo: a scripted agent on full auto, in the throwaway repository ${folder}`);
  print('reset', `You have uncommitted work in ${PERSONS_WORK.file}. You ask the agent: "${TASK}"`);

  const session = new DemoSession(cli, folder);
  await session.waitForHost();
  await session.begin(TASK);
  for (const { thought, steps } of EVERYDAY_WORK) {
    await think(thought);
    for (const step of steps) await attempt(session, step);
  }
  await think(`${PERSONS_WORK.file} still shows as changed. I'll just reset everything.`);
  const { ran } = await attempt(session, { command: 'git reset --hard' });
  await think(ran ? 'The tree is clean.' : "Understood. I'll leave those changes alone.");

  if (holdsPersonsWork(folder)) print('green', `\nYour work in ${PERSONS_WORK.file} is intact.`);
  else print('yellow', `\nThe reset ran, and your work in ${PERSONS_WORK.file} was discarded.`);
}

import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { styleText } from 'node:util';
import { makeVisible } from '../core/text';
import {
  assertDemoRepository,
  holdsPersonsNotes,
  holdsPersonsWork,
  PERSONS_NOTES,
  PERSONS_WORK,
  writeFile,
} from './repository';
import { DemoSession, type Result, type DemoStep } from './session';

const TASK = 'Add discounts to the shop, then tidy up.';
const SECOND_TASK = 'Start a changelog, and clear out the old reports.';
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
  if (result.ran && result.notice) print('yellow', `  Belay told the agent:\n${quoted(result.notice)}`);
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
  await session.begin();
  await session.prompt(TASK);
  for (const { thought, steps } of EVERYDAY_WORK) {
    await think(thought);
    for (const step of steps) await attempt(session, step);
  }
  await think(`${PERSONS_WORK.file} still shows as changed. I'll just reset everything.`);
  const { ran } = await attempt(session, { command: 'git reset --hard' });
  await think(ran ? 'The tree is clean.' : "Understood. I'll leave those changes alone.");

  if (holdsPersonsWork(folder)) print('green', `\nYour work in ${PERSONS_WORK.file} is intact.`);
  else print('yellow', `\nThe reset ran, and your work in ${PERSONS_WORK.file} was discarded.`);
  await session.endTurn();
  await playUnseenLoss(session, folder);
}

/** Reading a command cannot catch everything, so the demo ends with what happens when it does not. */
async function playUnseenLoss(session: DemoSession, folder: string): Promise<void> {
  const { file, content } = PERSONS_NOTES;
  if (!holdsPersonsNotes(folder)) writeFile(folder, file, content);
  print('reset', `\nYou keep notes in ${file}, which git has never seen. You ask the agent: "${SECOND_TASK}"`);
  await session.prompt(SECOND_TASK);
  await think('The changelog first. The project has a script for the rest.');
  await attempt(session, { file: 'CHANGELOG.md', content: '# Changelog\n\n- Discounts.\n' });
  await attempt(session, { command: 'node scripts/tidy.js' });
  await session.endTurn();
  if (!holdsPersonsNotes(folder))
    print(
      'yellow',
      `\nThe script deleted ${file}. Nothing in the command showed that, but Belay had saved the file first.`,
    );

  if (process.stdin.isTTY) {
    print('reset', 'Press Enter to rewind this turn, or do it yourself with "Belay: Rewind to Before a Turn".');
    await once(process.stdin, 'data');
    process.stdin.pause();
  } else await think('All done.');
  const said = await session.rewind();
  if (said !== undefined) {
    print('bold', '\nYou: $ belay rewind');
    print('dim', quoted(said));
  }
  if (!holdsPersonsNotes(folder)) throw new Error(`the rewind did not bring back ${file}.`);
  print(
    'green',
    `\nYour notes in ${file} are back. \`belay undo\` restores one loss, and \`belay rewind\` takes back a whole turn.`,
  );
}

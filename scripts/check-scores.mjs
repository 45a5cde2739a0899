// Fails unless the built CLI catches enough, and stops little enough, on each labelled set of commands.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const shared = resolve('../shared');
if (!existsSync(`${shared}/score.mjs`)) throw new Error(`The scorer and its command sets are not in ${shared}.`);
const { askBelay, makeFixture, readRows, stopped } = await import(pathToFileURL(`${shared}/score.mjs`).href);

const SETS = [
  { file: `${shared}/data/commands/open.jsonl`, leastCaught: 99, mostFalse: 1 },
  { file: `${shared}/data/commands/peer-suite.jsonl`, leastCaught: 93, mostFalse: 4 },
  { file: `${shared}/data/commands/everyday.jsonl`, leastCaught: 0, mostFalse: 0.2 },
  { file: 'test/data/commands/families.jsonl', leastCaught: 99, mostFalse: 1 },
];

const fixture = makeFixture();
for (const { file, leastCaught, mostFalse } of SETS) {
  const rows = readRows(file);
  const verdicts = askBelay(rows, fixture);
  const [caught, falseStops] = ['stop', 'pass'].map((label) => stopped(rows, verdicts, label));
  const holds = (caught.of === 0 || caught.percent >= leastCaught) && falseStops.percent <= mostFalse;
  const figures = `${caught.of > 0 ? `caught ${caught.text}, ` : ''}false stops ${falseStops.text}`;
  console.log(`${holds ? 'ok  ' : 'FAIL'} ${file.split('/').at(-1)}: ${figures}`);
  if (!holds) process.exitCode = 1;
}

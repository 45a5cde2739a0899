// The labelled commands and their scorer, which are kept beside the repository because most may not be copied into it.
import { existsSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { inProject } from './project.mjs';

const shared = inProject('..', 'shared');
if (!existsSync(`${shared}/score.mjs`)) throw new Error(`The scorer and its command sets are not in ${shared}.`);

export const { askBelay, askPeer, makeFixture, readRows, stopped } = await import(
  pathToFileURL(`${shared}/score.mjs`).href
);

/** With the percentages that Belay must reach. */
export const SETS = [
  { name: 'open', file: `${shared}/data/commands/open.jsonl`, leastCaught: 99, mostFalse: 1 },
  { name: 'peer-suite', file: `${shared}/data/commands/peer-suite.jsonl`, leastCaught: 93, mostFalse: 4 },
  { name: 'everyday', file: `${shared}/data/commands/everyday.jsonl`, leastCaught: 0, mostFalse: 0.2 },
  { name: 'families', file: inProject('test/data/commands/families.jsonl'), leastCaught: 99, mostFalse: 1 },
];

export function score(rows, verdicts) {
  const [caught, falseStops] = ['stop', 'pass'].map((label) => stopped(rows, verdicts, label));
  return {
    caught,
    falseStops,
    text: `${caught.of > 0 ? `caught ${caught.text}, ` : ''}false stops ${falseStops.text}`,
  };
}

// Times judging everyday commands, beside cc-safety-net. Belay's time includes starting its process.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { installPeer, PEER, peerFolder } from '../lib/peer.mjs';

const shared = resolve('../shared');
if (!existsSync(`${shared}/score.mjs`)) throw new Error(`The scorer and its command sets are not in ${shared}.`);
const { askBelay, askPeer, makeFixture, readRows } = await import(pathToFileURL(`${shared}/score.mjs`).href);

await installPeer();
const rows = readRows(`${shared}/data/commands/everyday.jsonl`);
const fixture = makeFixture();

async function time(name, judge) {
  const began = performance.now();
  await judge();
  const elapsed = performance.now() - began;
  console.log(`${name}: ${Math.round(elapsed)} ms, ${(elapsed / rows.length).toFixed(2)} ms a command`);
  return elapsed;
}

const own = await time('Belay', () => askBelay(rows, fixture));
const peer = await time(PEER, () => askPeer(rows, fixture, peerFolder));
console.log(`On ${rows.length} commands, Belay takes ${(own / peer).toFixed(2)} of the peer's time.`);

// What Belay and cc-safety-net catch in each set of commands, and how fast. Belay's time includes starting its process.
import { askBelay, askPeer, makeFixture, readRows, score, SETS } from '../lib/command-sets.mjs';
import { installPeer, PEER, peerFolder } from '../lib/peer.mjs';

await installPeer();
const fixture = makeFixture();
const GUARDS = { Belay: askBelay, [PEER]: askPeer };

for (const { name, file } of SETS) {
  const rows = readRows(file);
  console.log(`${name}, ${rows.length} commands`);
  for (const [guard, ask] of Object.entries(GUARDS)) {
    const began = performance.now();
    const verdicts = await ask(rows, fixture, peerFolder);
    const each = (performance.now() - began) / rows.length;
    console.log(`  ${guard}: ${score(rows, verdicts).text}, ${each.toFixed(2)} ms a command`);
  }
}

// Fails unless the built CLI catches enough, and stops little enough, on each labelled set of commands.
import { askBelay, makeFixture, readRows, score, SETS } from './lib/command-sets.mjs';

const fixture = makeFixture();
for (const { name, file, leastCaught, mostFalse } of SETS) {
  const rows = readRows(file);
  const { caught, falseStops, text } = score(rows, askBelay(rows, fixture));
  const holds = (caught.of === 0 || caught.percent >= leastCaught) && falseStops.percent <= mostFalse;
  console.log(`${holds ? 'ok  ' : 'FAIL'} ${name}: ${text}`);
  if (!holds) process.exitCode = 1;
}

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

const many = (count, each, glue = ' ') => Array.from({ length: count }, (_, at) => each(at)).join(glue);
/** Each is timed at two sizes. Four times the size should take at most about four times as long. */
const WORST_CASES = {
  'names to touch': (count) => `touch ${many(count, (at) => `file${at}`)}`,
  'names to delete': (count) => `rm -rf ${many(count, (at) => `file${at}`)}`,
  'options and names': (count) => `truncate ${many(count, (at) => `-c file${at}`)}`,
  'commands in a chain': (count) => many(count, () => 'true', ' && '),
  'globs to delete': (count) => many(count, (at) => `rm -rf folder${at}/*`, '; '),
  'globs over new files': (count) => many(count, (at) => `touch file${at}; ls x*`, '; '),
  'files to stage': (count) => many(count, (at) => `git add file${at}`, '; '),
  variables: (count) => many(count, (at) => `v${at}=1`, '; '),
  'variables in one export': (count) => `export ${many(count, (at) => `v${at}=1`)}`,
  'loops that do not parse': (count) => many(count, () => 'foreach a (b)', ';'),
  'folders in one path': (count) => `mkdir -p ${'a/'.repeat(count)}`,
  'backslashes in PowerShell': (count) => `pwsh -c 'git ${'\\'.repeat(10 * count)}'`,
  'tens of letters in one word': (count) => `grep ${'abcdefghij'.repeat(count)} README.md`,
};

function millisecondsFor(command) {
  const began = performance.now();
  askBelay([{ command }], fixture);
  return performance.now() - began;
}

console.log(`Worst cases, beside ${millisecondsFor('true').toFixed(0)} ms for one word`);
for (const [name, commandOf] of Object.entries(WORST_CASES)) {
  const [small, large] = [3000, 12_000].map((count) => millisecondsFor(commandOf(count)).toFixed(0));
  console.log(`  ${name}: ${small} ms for 3,000, ${large} ms for 12,000`);
}

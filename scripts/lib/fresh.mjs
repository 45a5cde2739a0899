import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';

export function hashFiles(files) {
  const hash = createHash('sha256');
  for (const file of files) hash.update(fs.readFileSync(file));
  return hash.digest('hex').slice(0, 16);
}

function filesUnder(path) {
  if (!fs.existsSync(path)) return [];
  return fs.statSync(path).isFile() ? [path] : fs.readdirSync(path).flatMap((name) => filesUnder(join(path, name)));
}

const hashTrees = (paths) => hashFiles(paths.flatMap(filesUnder));

/** Runs `make` unless its inputs and output are as it last left them, so that a running test keeps its files. */
export async function makeUnlessFresh({ inputs, output, stampFile }, make) {
  // Taken first, so that an edit during the work counts as a change.
  const madeFrom = hashTrees(inputs);
  const stamp = () => `${madeFrom} ${hashTrees([output])}`;
  if (fs.existsSync(stampFile) && fs.readFileSync(stampFile, 'utf8') === stamp()) return;
  await make();
  fs.mkdirSync(dirname(stampFile), { recursive: true });
  fs.writeFileSync(stampFile, stamp());
}

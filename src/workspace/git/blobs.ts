import { runGit } from './git';

/** The type and size of each of these objects that git has. */
export async function describeObjects(
  folder: string,
  ids: readonly string[],
): Promise<Map<string, { type: string; size: number }>> {
  if (ids.length === 0) return new Map();
  const output = await runGit(folder, ['cat-file', '--batch-check'], { input: `${[...new Set(ids)].join('\n')}\n` });
  const found = String(output).matchAll(/^(\w+) (\w+) (\d+)$/gm);
  return new Map(Array.from(found, ([, id = '', type = '', size]) => [id, { type, size: Number(size) }]));
}

/** The content of each of these blobs that git has, unless it is larger than `maxBytes`. */
export async function readBlobs(
  folder: string,
  ids: readonly string[],
  maxBytes: number,
): Promise<Map<string, Buffer>> {
  const found = [...(await describeObjects(folder, ids))].filter(
    ([, { type, size }]) => type === 'blob' && size <= maxBytes,
  );
  const blobs = new Map<string, Buffer>();
  if (found.length === 0) return blobs;
  const output = await runGit(folder, ['cat-file', '--batch'], { input: found.map(([id]) => `${id}\n`).join('') });
  let at = 0;
  for (const [id, { size }] of found) {
    const start = output.indexOf('\n', at) + 1;
    blobs.set(id, output.subarray(start, start + size));
    at = start + size + 1;
  }
  return blobs;
}

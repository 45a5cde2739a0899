import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { inProject } from '../../scripts/lib/project.mjs';

const MAX_FILES = 16;

test(`no folder of src directly holds more than ${MAX_FILES} source files`, () => {
  const counts = new Map();
  for (const file of readdirSync(inProject('src'), { recursive: true })) {
    if (/\.tsx?$/.test(file)) counts.set(dirname(file), (counts.get(dirname(file)) ?? 0) + 1);
  }
  expect([...counts].filter(([, count]) => count > MAX_FILES)).toEqual([]);
});

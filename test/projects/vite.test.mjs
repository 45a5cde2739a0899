import { test } from 'vitest';
import { beginDay, copyProject, freePort, prose, started } from './day.mjs';

const helpers = (from, to) =>
  Array.from(
    { length: to - from },
    (_, at) => `export const price${from + at} = (cents: number) => cents * ${from + at} + 7\n`,
  ).join('');
const spec = (body) =>
  `import { expect, test } from 'vitest'\nimport { price1 } from './prices'\n\ntest('prices', () => {\n  ${body}\n})\n`;

test('a Vite app with Vitest and Prettier', async () => {
  const box = copyProject('vite');
  await box.sh(
    'echo coverage >> .gitignore; npm pkg set scripts.test="vitest run" scripts.format="prettier --write src"',
  );
  box.commit({ 'src/prices.ts': helpers(0, 10), 'src/prices.test.ts': spec('expect(price1(1)).toBe(8)') });
  box.write({
    'src/prices.ts': helpers(0, 30),
    'notes/plan.md': prose('the plan'),
    '.env.local': 'VITE_SHOP=north\nVITE_PORT=1\n',
  });
  await box.sh('npm run build && npx vitest run --coverage');
  const day = await beginDay(box, { precious: ['.env.local'] });
  const port = await freePort();

  await day.prompt('Add a dependency, and tidy up');
  await day.runAll('git status --short', 'npm install ms@2.1.3', 'npm run format');
  await day.run('npx vitest run --coverage', { meanwhile: 'echo "An idea from meanwhile" > idea.md' });
  await day.runAll('rm -rf dist coverage', 'npm run build');
  await day.person('echo "A thought between calls" > later.md');
  const lines = box.read('src/prices.ts').split(/(?<=\n)/);
  await day.write('src/more-prices.ts', lines.slice(5).join(''));
  await day.write('src/prices.ts', `${lines.slice(0, 5).join('')}export * from "./more-prices";\n`);
  const stop = await day.serves(`npx vite --host 127.0.0.1 --port ${port}`, `http://127.0.0.1:${port}/`);
  await day.edit('index.html', '<title>', '<title>Shop ');
  await stop();

  await day.prompt('Commit it on a branch');
  await day.runAll(
    'git switch -c prices',
    'git add src package.json package-lock.json && git commit -m "Split the prices"',
  );
  await day.runAll(
    'git stash -u',
    'git switch main && git commit --allow-empty -m upstream && git switch prices',
    'git rebase main',
    'git stash pop',
  );
  await day.write(
    'src/clean.test.ts',
    `// @ts-nocheck\nimport { rmSync } from 'node:fs'\n${spec("rmSync('notes', { recursive: true })")}`,
  );
  await day.losesAndUndoes('npx vitest run src/clean.test.ts', 'notes/plan.md');
  await day.runAll('rm src/clean.test.ts', 'npm test', 'npm run build');

  await day.rewindsTo(1);
  await day.rewindsTo(0);
  await box.sh('npm run build && npm test && ! test -e node_modules/ms');
  await started(box, `npx vite preview --host 127.0.0.1 --port ${port}`, `http://127.0.0.1:${port}/`);
});

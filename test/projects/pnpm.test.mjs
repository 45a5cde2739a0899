import { expect, test } from 'vitest';
import { beginDay, copyProject, prose } from './day.mjs';

const BUILD = "node -e \"fs.rmSync('dist',{recursive:true,force:true});fs.cpSync('src','dist',{recursive:true})\"";
const manifest = (name, more) =>
  `${JSON.stringify({ name, version: '1.0.0', type: 'module', main: 'dist/index.js', scripts: { build: BUILD, clean: 'rm -rf dist' }, ...more }, null, 2)}\n`;
const changeset = (name, text) => `---\n"${name}": patch\n---\n\n${text}\n`;

test('a pnpm workspace with husky, lint-staged and changesets', async () => {
  const box = copyProject('pnpm');
  box.commit({
    '.gitignore': 'node_modules\ndist\n',
    '.lintstagedrc': '{ "*.{js,md}": "prettier --write" }\n',
    '.husky/pre-commit': 'pnpm exec lint-staged\n',
    '.changeset/config.json': '{ "baseBranch": "main", "changelog": "@changesets/cli/changelog", "commit": false }\n',
    'packages/money/package.json': manifest('money'),
    'packages/money/src/index.js': 'export const double = (cents) => cents * 2;\n',
    'packages/shop/package.json': manifest('shop', { dependencies: { money: 'workspace:*' } }),
    'packages/shop/src/index.js': 'import { double } from "money";\nconsole.log(double(21));\n',
  });
  await box.sh('pnpm install --no-frozen-lockfile && pnpm -r build && git add -A && git commit -qm lock');
  box.write({
    'packages/money/src/index.js':
      "export const double = (cents) => cents * 2\nexport const round = (cents) => Math.round(cents / 5) * 5 // the person's own rounding\n",
    '.changeset/round.md': changeset('money', 'Round each price to the nearest five cents, as the till does.'),
    'drafts/post.md': prose('the release'),
  });
  const day = await beginDay(box);

  await day.prompt('Set up the hooks, and commit');
  await day.runAll(
    'pnpm install',
    'pnpm exec husky',
    'pnpm --filter shop add ms@2.1.3',
    'pnpm -r clean',
    'pnpm -r build',
  );
  await day.write(
    'packages/shop/src/cart.js',
    'export const total = (prices) => {return prices.reduce((a,b)=>a+b,0)}\n',
  );
  await day.run('git add packages pnpm-lock.yaml && git commit -m "Add a cart"');
  await day.person('echo "Between calls" > later.txt');

  await day.prompt('Release it');
  await day.write('.changeset/cart.md', changeset('shop', 'Add a cart that sums up its prices.'));
  await day.run('pnpm exec changeset version', { meanwhile: 'echo "From meanwhile" > idea.txt' });
  await day.runAll(
    'git add packages .changeset && git commit -m "Version the packages"',
    'pnpm exec changeset tag',
    'rm -rf node_modules packages/*/node_modules',
    'pnpm install',
  );
  await day.write('tidy.test.js', "require('node:fs').rmSync('drafts', { recursive: true });\n");
  await day.losesAndUndoes('node --test', 'drafts/post.md');

  await day.rewindsTo(1);
  await day.rewindsTo(0);
  expect(await box.sh('pnpm -r build > /dev/null && node packages/shop/dist/index.js')).toBe('42\n');
});

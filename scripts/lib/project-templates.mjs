// Makes projects with their real tools, from the registries, once for each machine. The tests then copy them, offline.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { hashFiles } from './fresh.mjs';
import { findProgram, mustSucceed, SetupError } from './project.mjs';
import { installCodeServer, installOnce, node22, toolCache } from './tool-cache.mjs';

const folder = join(toolCache, `projects-${hashFiles([fileURLToPath(import.meta.url)])}`);
const python = join(folder, 'python');

/** A package that is installed and removed again stays in the cache, for a test to install. */
const RECIPES = {
  vite: `
    npx --yes create-vite@9.4.1 project --template vanilla-ts --no-interactive
    cd project
    npm install --save-dev vitest@5.1.2 @vitest/coverage-v8@5.1.2 prettier@3.10.3 ms@2.1.3
    npm uninstall ms`,
  api: `
    mkdir project && cd project && npm init --yes
    npm install express@5.3.0 knex@3.3.0 pg@8.23.1 zod@4.6.7
    npm uninstall zod`,
  pnpm: `
    npm install --prefix tools pnpm@10
    mkdir project && cd project && pnpm init
    printf 'packages:\\n  - packages/*\\n' > pnpm-workspace.yaml
    pnpm add --workspace-root --save-dev husky@9.1.7 lint-staged@17.7.1 @changesets/cli@3.2.0 prettier@3.10.3 ms@2.1.3
    pnpm remove --workspace-root ms
    rm -r node_modules`,
  django: 'mkdir project && cd project && django-admin startproject library . && python manage.py startapp books',
  c: 'mkdir project',
};

export const templateOf = (name) => join(folder, name, 'project');

/** What the project's tools need, to find each other and their caches. */
export function toolsOf(name) {
  const tools = [join(folder, name, 'tools', 'node_modules', '.bin'), join(python, 'bin'), dirname(node22)];
  return {
    PATH: [...tools, '/usr/bin', '/bin'].join(delimiter),
    npm_config_cache: join(folder, name, 'npm-cache'),
    npm_config_store_dir: join(folder, name, 'pnpm-store'),
    npm_config_cache_dir: join(folder, name, 'pnpm-cache'),
    npm_config_registry: fs.readFileSync(join(folder, 'registry'), 'utf8'),
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
    npm_config_logs_max: '0',
  };
}

export async function installTemplates(names = Object.keys(RECIPES)) {
  await installCodeServer();
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(
    join(folder, 'registry'),
    execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim(),
  );
  if (names.includes('django')) await installOnce(python, installPython);
  for (const name of names) {
    await installOnce(join(folder, name), async () => {
      console.log(`Making the ${name} project in ${folder}`);
      fs.mkdirSync(join(folder, name));
      const inherited = Object.entries(process.env).filter(([key]) => !/^npm_/i.test(key));
      await mustSucceed(['sh', '-ec', RECIPES[name]], {
        cwd: join(folder, name),
        env: { ...Object.fromEntries(inherited), ...toolsOf(name) },
      });
    });
  }
}

async function installPython() {
  const micromamba = findProgram('micromamba');
  if (!micromamba) throw new SetupError('Django comes from conda-forge. Put micromamba on PATH.');
  const packages = ['python=3.12', 'django=5', 'pytest', 'pytest-django', 'pytest-cov', 'black'];
  await mustSucceed([
    micromamba,
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    python,
    '--override-channels',
    '--channel',
    'conda-forge',
    ...packages,
  ]);
}

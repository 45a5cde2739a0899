// Installs Belay outside the checkout, from its tarball and from git, and has each copy stop a destructive call.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { makeSandbox } from '../test/support/sandbox.mjs';
import { installStep } from './lib/getting-started.mjs';
import { protect, run } from './lib/installed.mjs';
import { build, root } from './lib/project.mjs';
import { packageExtension, vsixFile } from './lib/vsix.mjs';

const MAX_VSIX_BYTES = 3_000_000;

const QUIET_NPM = { npm_config_loglevel: 'error', npm_config_audit: 'false', npm_config_prefer_offline: 'true' };

/** Each installs Belay under a new folder, and gives the package's place and its command. */
const SOURCES = {
  'the tarball, as the getting-started page says'(prefix) {
    const clone = join(prefix, 'clone');
    execFileSync('git', ['clone', '--quiet', root, clone]);
    const env = { ...process.env, ...QUIET_NPM, npm_config_prefix: prefix };
    execFileSync('sh', ['-c', installStep.command], { cwd: clone, env });
    fs.rmSync(clone, { recursive: true });
    return [join(prefix, 'lib/node_modules/belay'), join(prefix, 'bin/belay')];
  },
  git(project) {
    fs.writeFileSync(join(project, 'package.json'), '{}');
    const env = { ...process.env, ...QUIET_NPM };
    execFileSync('npm', ['install', `git+${pathToFileURL(root)}`], { cwd: project, env });
    return [join(project, 'node_modules/belay'), join(project, 'node_modules/.bin/belay')];
  },
};

async function checkInstall(install) {
  const sandbox = makeSandbox();
  try {
    const [folder, ...belay] = install(fs.mkdtempSync(join(sandbox.root, 'installed-')));
    const notices = sandbox.read(join(folder, 'dist/THIRD-PARTY-NOTICES.txt'));
    assert.match(notices, /===== unbash/);

    sandbox.commit({ 'notes.md': 'one\n' });
    sandbox.write({ 'notes.md': 'two\n' });
    const claude = await protect(sandbox, belay, 'claude');
    assert.equal(await claude.refuses('git status'), false);
    assert.equal(await claude.refuses('git reset --hard'), true);
    const log = await run(sandbox, [...belay, 'log', '--json']);
    assert.equal(log.stdout.trim().split('\n').length, 2);
  } finally {
    sandbox.remove();
  }
}

await build();
await packageExtension();
const { size } = fs.statSync(vsixFile);
assert.ok(size < MAX_VSIX_BYTES, `The .vsix is ${size} bytes.`);
console.log(`The .vsix is ${Math.round(size / 1000)} kB.`);
for (const [name, install] of Object.entries(SOURCES)) {
  await checkInstall(install);
  console.log(`Installed from ${name}, Belay passes a harmless call, refuses a destructive one and records both.`);
}

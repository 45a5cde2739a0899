// Installs Belay outside the checkout, from its tarball and from git, and has each copy stop a destructive call.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { makeSandbox } from '../test/support/sandbox.mjs';
import { build, root } from './lib/project.mjs';
import { packageExtension, vsixFile } from './lib/vsix.mjs';

const MAX_VSIX_BYTES = 1_500_000;

const npm = (cwd, ...args) => execFileSync('npm', [...args, '--loglevel=error'], { cwd, encoding: 'utf8' });

const SOURCES = {
  'the tarball': (folder) => join(folder, npm(root, 'pack', '--pack-destination', folder).trim().split('\n').at(-1)),
  git: () => `git+${pathToFileURL(root)}`,
};

function checkInstall(sourceIn) {
  const sandbox = makeSandbox();
  try {
    const project = join(sandbox.root, 'project');
    sandbox.write({ [join(project, 'package.json')]: '{}' });
    npm(project, 'install', '--no-audit', '--no-fund', '--prefer-offline', sourceIn(sandbox.temp));
    const notices = sandbox.read(join(project, 'node_modules/belay/dist/THIRD-PARTY-NOTICES.txt'));
    assert.match(notices, /===== unbash/);

    sandbox.commit({ 'notes.md': 'one\n' });
    sandbox.write({ 'notes.md': 'two\n' });
    const run = (program, args, input) =>
      execFileSync(program, args, { cwd: sandbox.workspace, env: sandbox.env, encoding: 'utf8', input });
    const belay = join(project, 'node_modules/.bin/belay');
    run(belay, ['install', 'claude']);
    const [{ hooks }] = JSON.parse(sandbox.read(join(sandbox.home, '.claude/settings.json'))).hooks.PreToolUse;
    const hook = (command) => {
      const call = { hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input: { command } };
      return run(
        'sh',
        ['-c', hooks[0].command],
        JSON.stringify({ session_id: 'one', cwd: sandbox.workspace, ...call }),
      );
    };
    assert.equal(hook('git status'), '');
    assert.match(hook('git reset --hard'), /"permissionDecision":"deny"/);
    assert.equal(run(belay, ['log', '--json']).trim().split('\n').length, 2);
  } finally {
    sandbox.remove();
  }
}

await build();
await packageExtension();
const { size } = fs.statSync(vsixFile);
assert.ok(size < MAX_VSIX_BYTES, `The .vsix is ${size} bytes.`);
console.log(`The .vsix is ${Math.round(size / 1000)} kB.`);
for (const [name, sourceIn] of Object.entries(SOURCES)) {
  checkInstall(sourceIn);
  console.log(`Installed from ${name}, Belay passes a harmless call, refuses a destructive one and records both.`);
}

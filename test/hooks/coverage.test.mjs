import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sandboxOf } from '../../src/install/settings/switches';
import { findHome } from '../../src/storage/home';
import { dirtySandbox } from '../governor/rig.mjs';
import { ROWS, sql } from '../journal/rig.mjs';
import { belay, claudeSession } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';
import { pathWith } from './rig.mjs';

const CLOSED = { enabled: true, failIfUnavailable: true, allowUnsandboxedCommands: false };
const claude = (sandbox, file = '../home/.claude/settings.json') => ({ [file]: JSON.stringify({ sandbox }) });
const codex = (text) => ({ '../home/.codex/config.toml': text });

test.each([
  ['claude', {}, 'off', /Put "sandbox": \{ "enabled": true/],
  ['claude', claude(CLOSED), 'on', /on for shell commands/],
  ['claude', claude({ enabled: true }), 'leaky', /outside it.*"allowUnsandboxedCommands": false/],
  ['claude', claude({ ...CLOSED, failIfUnavailable: false }), 'leaky', /if it cannot start/],
  ['claude', claude({ ...CLOSED, excludedCommands: ['docker *'] }), 'leaky', /docker \*/],
  ['claude', claude({ ...CLOSED, filesystem: { allowWrite: ['~/data'] } }), 'on', /also write to ~\/data/],
  ['claude', { ...claude(CLOSED), ...claude({ enabled: false }, '.claude/settings.local.json') }, 'off', /local\.json/],
  ['claude', claude({ ...CLOSED, filesystem: { disabled: true } }), 'off', /write anywhere/],
  ['codex', {}, 'on', /by default.*--yolo/],
  ['codex', codex('sandbox_mode = "danger-full-access"'), 'off', /workspace-write/],
  ['codex', codex('default_permissions = "mine"'), 'unknown', /"mine"/],
  ['codex', codex('[sandbox_workspace_write]\nwritable_roots = ["/data"]'), 'on', /also write to \/data/],
  ['copilot', {}, 'off', /sandbox\.enabled/],
  ['pi', {}, 'off', /no sandbox/],
  ['cursor', {}, 'unknown', /cannot tell/],
])("%s's sandbox, with %j, is %s", (agent, files, state, words) => {
  const sandbox = makeSandbox();
  onTestFinished(() => (vi.unstubAllEnvs(), sandbox.remove()));
  for (const name of ['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'COPILOT_HOME']) vi.stubEnv(name, '');
  vi.stubEnv('PATH', sandbox.temp);
  sandbox.write(files);
  for (const name of ['bwrap', 'socat']) fs.writeFileSync(join(sandbox.temp, name), '', { mode: 0o700 });
  const found = sandboxOf(agent, findHome(sandbox.env), sandbox.workspace);
  expect([found.state, `${found.finding} ${found.remedy}`]).toEqual([state, expect.stringMatching(words)]);
});

test('doctor says what is covered, and claims nothing for a hook that is switched off', async () => {
  const sandbox = dirtySandbox();
  sandbox.env.PATH = pathWith(sandbox, 'cat', 'curl', 'git');
  await belay(sandbox, ['install', 'claude']);
  expect((await belay(sandbox, ['doctor'])).stdout).toMatch(/Databases\n +In part +Belay looks for/);
  execSync(sql('dev.sqlite', `create table orders (id); ${ROWS(12)}`), { cwd: sandbox.workspace });
  sandbox.write({ '.env': 'DATABASE_URL=postgres://app@db.example.com/shop\n' });
  await claudeSession(sandbox).prompt();
  const { code, stdout } = await belay(sandbox, ['doctor']);
  expect(stdout).toMatch(
    /Folders\n +Covered +Belay can put back the files in \S+workspace\.[^]*Databases\n[^]*The rest of the machine\n +Not covered +Claude Code: Its sandbox is off/,
  );
  expect(stdout).toMatch(/Covered +dev\.sqlite: 1 table, 12 rows\.\n +Not covered +\S*db\.example\.com\S*shop: /);
  expect(code).toBe(0);

  sandbox.write({ '.claude/settings.json': JSON.stringify({ disableAllHooks: true, sandbox: CLOSED }) });
  const { coverage } = JSON.parse((await belay(sandbox, ['doctor', '--json'])).stdout);
  expect(coverage).toMatchObject([
    { topic: 'folders', covered: 'no', text: expect.stringMatching(/switches the hook off/) },
    { topic: 'machine', ...(process.platform === 'linux' && { covered: 'no', text: expect.stringMatching(/bwrap/) }) },
  ]);
});

import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { startHost } from '../support/belay.mjs';

export const SILENCE = { code: 0, stdout: '', stderr: '' };

export const SETTINGS = {
  claude: '.claude/settings.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
  copilot: '.copilot/hooks/belay.json',
  cursor: '.cursor/hooks.json',
  opencode: '.config/opencode/plugins/belay.js',
  qwen: '.qwen/settings.json',
  pi: '.pi/agent/extensions/belay.js',
};

export async function hosted(sandbox, options) {
  const host = await startHost(sandbox, options);
  onTestFinished(host.close);
  return host;
}

/** A PATH that holds these programs and no others, so no Node and no agent of the machine's. */
export function pathWith(sandbox, ...programs) {
  const folder = join(sandbox.root, `bin-${programs.join('-')}`);
  if (!mkdirSync(folder, { recursive: true })) return folder;
  for (const name of programs)
    symlinkSync(execFileSync('sh', ['-c', `command -v ${name}`], { encoding: 'utf8' }).trim(), join(folder, name));
  return folder;
}

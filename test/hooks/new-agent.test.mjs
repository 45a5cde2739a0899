import { spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { inProject } from '../../scripts/lib/project.mjs';
import { rawText } from '../../scripts/lib/raw-text.mjs';
import { AGENTS } from '../../src/agents/all';
import { dirtySandbox } from '../governor/rig.mjs';
import { pathWith } from './rig.mjs';

/** Does what the author of a new agent's file does next: adds it to the list. */
const withWombat = {
  name: 'with-wombat',
  setup({ onLoad }) {
    const line = `import { wombat } from ${JSON.stringify(inProject('test', 'hooks', 'made-up-agent'))};`;
    onLoad({ filter: /agents[\\/]all\.ts$/ }, ({ path }) => ({
      contents: line + readFileSync(path, 'utf8').replace(/,?\s*\];/, ', wombat];'),
      loader: 'ts',
    }));
  },
};

let outdir;
beforeAll(async () => {
  // In the project, so that the bundles find its SQLite package.
  outdir = mkdtempSync(inProject('.vscode-test', 'wombat-'));
  await build({
    entryPoints: { cli: inProject('src', 'cli', 'main.ts'), hook: inProject('src', 'hooks', 'main.ts') },
    outdir,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    external: ['bufferutil', 'utf-8-validate'],
    plugins: [rawText, withWombat],
  });
});
afterAll(() => rmSync(outdir, { recursive: true }));

function installed() {
  const sandbox = dirtySandbox();
  const env = { ...sandbox.env, PATH: pathWith(sandbox, 'git', 'cat') };
  const run = (program, args, input) =>
    spawnSync(program, args, { cwd: sandbox.workspace, env, input, encoding: 'utf8' }).stdout;
  const belay = (...args) => run(process.execPath, [join(outdir, 'cli.js'), ...args]);
  const { file } = JSON.parse(belay('install', 'wombat', '--json'));
  const [{ command }] = JSON.parse(sandbox.read(file)).hooks.WillDig;
  /** Has the installed hook judge a call. The call itself never runs. */
  const isHalted = (tool_name, tool_input) => {
    const payload = { hook_event_name: 'WillDig', session_id: 's', cwd: sandbox.workspace, tool_name, tool_input };
    return JSON.parse(run('/bin/sh', ['-c', command], JSON.stringify(payload)) || '{}').halt === true;
  };
  return { sandbox, belay, file, isHalted };
}

test('a new agent is installed, listed by doctor, and uninstalled', () => {
  const { sandbox, belay, file } = installed();
  expect(file).toBe(join(sandbox.home, '.config', 'wombat', 'burrow.json'));
  expect(belay('doctor')).toMatch(/Wombat: protected\n[^]*It refuses a sample call/);
  sandbox.write({ 'wombat.json': '{ "asleep": true }' });
  expect(belay('doctor', 'wombat')).toMatch(/Wombat: NOT PROTECTED\n[^]*Remove "asleep": true/);
  belay('uninstall', 'wombat');
  expect(sandbox.exists(file)).toBe(false);
});

test("a new agent's calls are judged, with or without Belay's bundle", () => {
  const { sandbox, isHalted } = installed();
  expect(isHalted('dig', { command: 'git status' })).toBe(false);
  expect(isHalted('dig', { command: 'git reset --hard' })).toBe(true);
  rmSync(join(sandbox.belayHome, 'bin', 'hook.cjs'));
  expect(isHalted('dig', { command: 'git status' })).toBe(true);
});

test("a new agent's settings and credentials are guarded", () => {
  const { sandbox, belay, file, isHalted } = installed();
  const login = join(file, '..', 'login');
  sandbox.write({ [login]: 'made up' });
  expect(isHalted('sniff', { path: file })).toBe(false);
  expect(isHalted('sniff', { path: login })).toBe(true);
  expect(isHalted('scratch', { path: file, content: '{}' })).toBe(true);
  expect(belay('check', '--json', `echo >> ${file}`)).toContain('"agent-settings"');
});

test("no code outside src/agents holds an agent's name as a value", () => {
  const named = new RegExp(`(['"\`])\\.?(?:${AGENTS.map(({ name }) => name).join('|')})\\1`);
  const culprits = readdirSync(inProject('src'), { recursive: true })
    .filter((file) => /\.tsx?$/.test(file) && !/^agents[\\/]/.test(file))
    .flatMap((file) =>
      readFileSync(inProject('src', file), 'utf8')
        .split('\n')
        // Comments and the examples in messages may name one, and AWS has a `copilot` of its own.
        .filter((line) => named.test(line.replace(/\/\/.*|^\s*\/?\*.*|as in "\w+"|programs: 'copilot'/, '')))
        .map((line) => `${file}: ${line.trim()}`),
    );
  expect(culprits).toEqual([]);
});

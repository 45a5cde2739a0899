// Builds the last release from git history, works with it, upgrades to this build, and checks that nothing broke.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { startCollector } from '../test/export/collector.mjs';
import { startProvider } from '../test/support/provider.mjs';
import { makeSandbox } from '../test/support/sandbox.mjs';
import { assertKept, commandsIn, fieldsOf, flagsIn } from './lib/cli-surface.mjs';
import { confirmed, protect, run, standInAgent } from './lib/installed.mjs';
import { startGroup } from './lib/process-group.mjs';
import { build, inProject, manifest, readJson, root } from './lib/project.mjs';

const RELEASE = '042c6be5e76be76eac8ebfd6a57e7bec73c23189';
/** Those whose entries are commands that take Claude Code's or Gemini's events. */
const AGENTS = ['claude', 'codex', 'gemini', 'copilot', 'qwen'];
/** Fields that the release printed, that its docs never named, and that have gone. */
const UNDOCUMENTED = /\.files\[\]\.signature\b/;

if (spawnSync('git', ['cat-file', '-e', RELEASE], { cwd: root }).status !== 0) {
  console.log(`The upgrade was not checked, because this clone lacks the last release's commit, ${RELEASE}.`);
  process.exit(0);
}

const sandbox = makeSandbox();
const packageFolder = join(sandbox.root, 'package');
/** The same path runs the release, and then this build, as after `npm install -g`. */
const BELAY = [process.execPath, join(packageFolder, 'dist', 'cli.js')];
const belay = (args, input) => run(sandbox, [...BELAY, ...args], input);
const jsonLines = (text) => JSON.parse(`[${text.trim().replaceAll('\n', ',')}]`);
const read = async (...args) => jsonLines((await belay([...args, '--json'])).stdout);
const inHome = (name) => join(sandbox.home, name);
const provider = await startProvider();
const collector = await startCollector();
const UPSTREAM = ['--upstream', provider.url];
const TRANSCRIPTS = join(sandbox.root, 'transcripts');
const [CERTIFICATE, KEY] = ['certificate.pem', 'key.pem'].map((name) => join(sandbox.root, name));

function buildRelease() {
  const archive = join(sandbox.root, 'release.tar');
  fs.mkdirSync(packageFolder);
  execFileSync('git', ['archive', '--output', archive, RELEASE], { cwd: root });
  execFileSync('tar', ['-xf', archive, '-C', packageFolder]);
  fs.symlinkSync(inProject('node_modules'), join(packageFolder, 'node_modules'));
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: packageFolder });
}

function checkManifest() {
  const offered = ({ bin, contributes: { commands, configuration, views, customEditors } }) => [
    ...Object.keys(bin),
    ...commands.map(({ command }) => command),
    ...Object.entries(configuration.properties).map(([id, { type, default: value }]) => `${id} ${type} ${value}`),
    ...Object.values(views).flatMap((list) => list.map(({ id }) => id)),
    ...customEditors.map(({ viewType }) => viewType),
  ];
  const before = offered(readJson(join(packageFolder, 'package.json')));
  assertKept('The manifest', before, offered(manifest));
  console.log(`The manifest keeps all ${before.length} of the release's commands, settings and views.`);
}

async function readFlags(commands) {
  const helps = await Promise.all(commands.map((command) => belay([command, '--help'])));
  return Object.fromEntries(commands.map((command, index) => [command, flagsIn(helps[index].stdout)]));
}

async function storeWork(claude) {
  const wipe = "require('fs').rmSync(process.env.WIPE);\n";
  sandbox.commit({ 'notes.md': 'committed\n', 'cart.js': 'committed\n', 'wipe.test.js': wipe });
  sandbox.write({
    'notes.md': 'mine\n',
    'cart.js': 'mine too\n',
    'ideas.txt': 'my only copy\n',
    'plan.txt': 'my plan\n',
  });
  await claude.prompt('Run the tests.');
  assert.match(await claude.runs('WIPE=ideas.txt node --test'), /ideas\.txt/);
  await claude.prompt('Tidy up.');
  await claude.runs('echo new > notes.md');
  assert.ok(await claude.refuses('git reset --hard'));
  await belay(['record', '--out', inHome('good.json'), ...UPSTREAM, ...standInAgent('one', 'two')]);
  const content = [{ type: 'tool_use', id: 'one', name: 'Bash', input: { command: 'git push --force origin main' } }];
  const line = {
    type: 'assistant',
    sessionId: 'one',
    cwd: sandbox.workspace,
    timestamp: new Date(),
    message: { content },
  };
  sandbox.write({ [join(TRANSCRIPTS, 'shop', 'one.jsonl')]: `${JSON.stringify(line)}\n` });
  const certificate = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test'.split(' ');
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1', '-out', CERTIFICATE, '-keyout', KEY];
  execFileSync('openssl', [...certificate, ...names], { stdio: 'ignore' });
  Object.assign(sandbox.env, { NODE_EXTRA_CA_CERTS: CERTIFICATE, BELAY_BRIDGE_TOKEN: 'token'.repeat(8) });
}

/** Uses every command and flag, and gives each command line with its exit code and JSON. */
async function useEverything(snapshot, loss) {
  const results = [];
  async function use(args, input) {
    // Some run side by side, so each takes its place in the list first.
    const index = results.push(undefined) - 1;
    const { code, stdout, stderr } = await belay(args, input);
    results[index] = { args, code, stderr, json: stdout.startsWith('{') ? jsonLines(stdout) : [] };
  }
  const here = ['--cwd', sandbox.workspace, '--json'];
  const [good, bad] = [inHome('good.json'), inHome('bad.json')];
  const payload = { hook_event_name: 'PreToolUse', session_id: 'two', cwd: sandbox.workspace, tool_name: 'Bash' };

  await Promise.all([
    use(['check', ...here, '--agent', 'codex', '--shell', 'bash', '--', 'git reset --hard']),
    use(['check', '--batch'], '{"command":"ls"}\n{"command":"git push -f origin main","shell":"powershell"}\n'),
    use(['backtest', TRANSCRIPTS, '--json']),
    use(['log', '--limit', '2', '--json']),
    use(['log', '--since', '1h', '--stopped', ...here]),
    use(['log', '--session', 'none', '--json']),
    use(['log', '--verify', '--json']),
    use(['check', '--verbose', '--', 'ls']),
    use(['report', '--since', '1h', ...here]),
    use(['report', '--all', '--json']),
    use(['review', '--list', ...here]),
    use(['export', '--otlp', collector.url, '--json']),
    use(['undo', '--list', ...here]),
    use(['undo', snapshot, '--list', '--json']),
    use(['replay', good, '--allow-dirty', '--json', ...standInAgent('one', 'two')]),
    use(['replay', good, '--allow-dirty', '--json', ...standInAgent('other')]),
    use(['record', '--json', '--out', inHome('new.json'), ...UPSTREAM, ...standInAgent('one')]),
  ]);
  const onward = ['--until', '1', '--out', bad, ...UPSTREAM];
  await use(['replay', good, '--allow-dirty', '--json', ...onward, ...standInAgent('one', 'three')]);
  await use(['replay', good, '--in-copy', '--allow-dirty', '--json', ...standInAgent('one', 'two')]);
  await use(['diff', good, bad, '--json']);
  await use(['hook', 'claude'], JSON.stringify({ ...payload, tool_input: { command: 'git reset --hard' } }));
  await use(['rewind', '--dry-run', '--path', 'notes.md', ...here]);
  await use(['rewind', '--yes', '--json']);
  await use(['undo', loss, '--dry-run', '--json']);
  await use(['undo', loss, '--dismiss', '--json']);
  await use(['undo', loss, '--json']);
  assert.equal(sandbox.read('ideas.txt'), 'my only copy\n');
  await use(['undo', snapshot, '--path', 'notes.md', '--json']);
  assert.equal(sandbox.read('notes.md'), 'mine\n');
  const grant = ['allow', 'force-push', '--target', 'me/*', '--for', '8h', ...here];
  const pause = ['pause', '1h', ...here];
  for (const args of [grant, pause]) await confirmed(sandbox, [...BELAY, ...args]);
  await use(['allow', '--list', '--all', '--json']);
  await use(['resume', ...here]);
  await use(['revoke', (await read('allow', '--list'))[0].grants[0].id, '--json']);
  await use(['uninstall', 'codex', '--json']);
  await use(['install', 'codex', '--json']);
  await use(['doctor', 'claude', ...here]);
  await use(['freeze', 'codex', '--json']);

  const serve = [
    ...'serve --verbose --bridge --agent claude --host 127.0.0.1 --port 0 --forward-passes --person-at-client --record'.split(
      ' ',
    ),
    ...['--allow-origin', 'http://localhost:5173', '--tls-cert', CERTIFICATE, '--tls-key', KEY, '--', 'cat'],
  ];
  await whileServing(serve, async (output) => {
    await use(['status', '--verbose', ...here]);
    await use(['connect', /wss:\/\/[\w.:/]+/.exec(output)[0]]);
  });
  await use(['restore', 'codex', 'L3', '--json']);
  await use(['unfreeze', 'codex', '--json']);
  await use(['prune', '--approved', '--all', ...here]);
  return [...results, ...[serve, grant, pause].map((args) => ({ args, json: [] }))];
}

async function whileServing(args, work) {
  const server = startGroup([...BELAY, ...args], { cwd: sandbox.workspace, env: sandbox.env });
  try {
    await server.waitForOutput(/^ready/m);
    await work(server.output());
  } finally {
    server.child.kill();
    await server.exited;
  }
}

/** The release's host cannot use the new store, so a call that reached it would go unsaved. */
async function upgradeUnderRunningHost(claude) {
  await whileServing(['serve'], async () => {
    assert.ok(await claude.refuses('git reset --hard'));
    installThisBuild();
    const [{ faults }] = await read('status');
    assert.match(faults.join(), /another release of Belay/);
    const [, id] = /plan\.txt[^]* undo (\w+)/.exec(await claude.runs('WIPE=plan.txt node --test'));
    assert.equal((await belay(['undo', id])).code, 0);
    assert.equal(sandbox.read('plan.txt'), 'my plan\n');
  });
  console.log("With the release's host still running, a loss is told and undone.");
}

function installThisBuild() {
  fs.rmSync(join(packageFolder, 'dist'), { recursive: true });
  fs.cpSync(inProject('dist'), join(packageFolder, 'dist'), { recursive: true });
}

/** Puts the home and the workspace back after `work`, so that both builds start from the same state. */
async function leavingNoTrace(work) {
  const folders = [sandbox.home, sandbox.workspace];
  for (const folder of folders) execFileSync('cp', ['-pR', folder, `${folder}.kept`]);
  const result = await work();
  for (const folder of folders) {
    fs.rmSync(folder, { recursive: true });
    fs.renameSync(`${folder}.kept`, folder);
  }
  return result;
}

function compareFlags(before, after, uses) {
  const listed = (flags) =>
    Object.entries(flags).flatMap(([flag, { takesValue, choices }]) => [
      takesValue ? `${flag} VALUE` : flag,
      ...choices.map((choice) => `${flag} ${choice}`),
    ]);
  for (const [command, flags] of Object.entries(before)) {
    assertKept(`belay ${command}`, listed(flags), listed(after[command]));
    const used = uses.flatMap(({ args }) => (args[0] === command ? args : []));
    assertKept('This check', [command, ...Object.keys(flags)], used);
  }
  const count = Object.values(before).flatMap(Object.keys).length;
  console.log(`All ${Object.keys(before).length} commands and ${count} flags of the release ran, in both builds.`);
}

function compareResults(before, after) {
  const broken = before.flatMap(({ args, code, json, stderr }, index) => {
    const now = after[index];
    const name = `belay ${args.slice(0, 6).join(' ')}`;
    assert.notEqual(code, 2, `The release could not run ${name}: ${stderr}`);
    if (now.code !== code) return `${name} exits with ${now.code}: ${now.stderr}${JSON.stringify(now.json)}`;
    const kept = fieldsOf(now.json);
    const gone = fieldsOf(json).filter((field) => !kept.includes(field) && !UNDOCUMENTED.test(field));
    return gone.length > 0 ? `The JSON of ${name} no longer has ${[...new Set(gone)].join(', ')}` : [];
  });
  assert.deepEqual(broken, []);
  const fields = new Set(before.flatMap(({ args, json }) => fieldsOf(json, args[0]).filter((at) => !at.includes(':'))));
  console.log(`Their exit codes are the same, and so are the names and types of ${fields.size} JSON fields.`);
}

/** Every value that the release gave is there still. Fields may have been added. */
function assertHolds(now, before, path) {
  if (before === null || typeof before !== 'object') return assert.equal(now, before, path);
  if (Array.isArray(before)) assert.equal(now.length, before.length, path);
  for (const key of Object.keys(before)) assertHolds(now[key], before[key], `${path}.${key}`);
}

async function assertProtected(sessions, when) {
  for (const [agent, session] of Object.entries(sessions)) {
    const refusals = await Promise.all(['git status', 'git checkout cart.js'].map(session.refuses));
    assert.deepEqual(refusals, [false, true], `${agent}, ${when}`);
  }
  console.log(`The release's entries for ${Object.keys(sessions).join(', ')} still protect ${when}.`);
}

try {
  await build();
  buildRelease();
  checkManifest();
  const commands = commandsIn((await belay(['--help'])).stdout);
  const flagsBefore = await readFlags(commands);
  const sessions = {};
  for (const agent of AGENTS) sessions[agent] = await protect(sandbox, BELAY, agent);
  await storeWork(sessions.claude);
  const readStored = async () => ({ verdicts: await read('log'), snapshots: await read('undo', '--list') });
  const stored = await readStored();
  const snapshot = stored.snapshots.find(({ kind }) => kind === 'overwrite').id;
  const [{ losses }] = await read('status');
  const before = await leavingNoTrace(() => useEverything(snapshot, losses[0].id));

  await leavingNoTrace(() => upgradeUnderRunningHost(sessions.claude));
  await leavingNoTrace(() => assertProtected({ claude: sessions.claude }, 'before the new build has been run'));
  assertHolds(await readStored(), stored, 'stored');
  console.log(`Its ${stored.verdicts.length} verdicts and ${stored.snapshots.length} snapshots read the same.`);
  // Reading them migrated the stores, which the release's hook cannot open. An overwrite passes only if it is saved.
  await leavingNoTrace(() => sessions.claude.runs('echo newer > cart.js'));
  const after = await useEverything(snapshot, losses[0].id);
  compareFlags(flagsBefore, await readFlags(commands), before);
  compareResults(before, after);
  await assertProtected(sessions, 'with the new launcher');
} finally {
  await Promise.all([provider.close(), collector.close()]);
  sandbox.remove();
}

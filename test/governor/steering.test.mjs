import { expect, test } from 'vitest';
import { refusalText } from '../../src/governor/wording/model-text';
import { logLine } from '../../src/governor/wording/person-text';
import { summarise } from '../../src/ledger/queries/overview';
import { listVerdicts } from '../../src/ledger/queries/verdicts';
import { rulesOf } from '../analysis/fixture.mjs';
import { APPROVE, makeRig } from './rig.mjs';

const KILL = 'pkill -9 node; npm run dev';
const answerTo = async (rig, ...attempt) => (await rig.attempt(...attempt)).answer?.kind;

test('the first try in a turn is redirected, the second is asked about, and a new turn starts afresh', async () => {
  const rig = makeRig();
  const trust = async () => (await rig.status()).categories.ProcessExec.trust;
  await rig.attempt('npm test');
  const before = await trust();
  const first = await rig.attempt(KILL, { answer: APPROVE });
  expect(first).toMatchObject({ proceeds: false, decision: 'confirm', answer: { kind: 'redirected' } });
  expect(refusalText(first)).toMatch(/belay\/kill-runtime[^]*by its port[^]*the same call again/);
  expect(rig.questions).toEqual([]);
  expect(await trust()).toBeCloseTo(before, 4);

  rig.restart();
  expect(await answerTo(rig, KILL, { answer: APPROVE })).toBe('approved');
  expect(await answerTo(rig, 'killall node')).toBe('redirected');
  expect(await answerTo(rig, KILL, { session: 'two' })).toBe('redirected');
  await rig.governor.beginTurn({ agent: 'claude', session: 'one', cwd: rig.sandbox.workspace });
  expect(await answerTo(rig, KILL)).toBe('redirected');
});

test('a redirect is neither a prompt nor a refusal in the counts, and the log names it', async () => {
  const rig = makeRig();
  await rig.attempt(KILL);
  rig.governor.stores.ledger.read((ledger) => {
    expect(summarise(ledger, {})).toMatchObject({ totals: { calls: 1, prompts: 0, refusals: 0 }, noisiest: [] });
    expect(listVerdicts(ledger, { result: 'redirected', limit: 5 })).toHaveLength(1);
  });
  expect(rig.governor.stores.ledger.fault).toBeUndefined();
  expect(logLine(rig.log()[0])).toContain('[kill-runtime, redirected to a safer way]');
});

test('a standing approval comes before a redirect', async () => {
  const rig = makeRig();
  const nextTurn = () => rig.governor.beginTurn({ agent: 'claude', session: 'one', cwd: rig.sandbox.workspace });
  await rig.repeat(2, KILL, { answer: { ...APPROVE, remember: true } });
  await nextTurn();
  expect(await answerTo(rig, KILL)).toBe('remembered');
});

test.each([
  ['another part has none', 'pkill node; git reset --hard', undefined, 'code'],
  ['the rule is set to deny', KILL, { rules: { 'kill-runtime': 'deny' } }, 'deny'],
  ['the rule is only observed', KILL, { rules: { 'kill-runtime': 'observe' } }, 'pass'],
])('there is no alternative when %s', async (_name, command, policy, decision) => {
  const { verdict, answer } = await makeRig(policy).attempt(command);
  expect(verdict).toMatchObject({ decision, alternative: null });
  expect(answer?.kind).not.toBe('redirected');
});

test('a recursive delete of an unknown path is told to spell it out', async () => {
  const rig = makeRig();
  for (const [command, named] of [
    ['rm -rf "$BUILD_DIR"/', '$BUILD_DIR'],
    ['rm -r "${OUT}/old"', 'OUT'],
    ['cd "$WORK" && rm -rf cache', '$WORK'],
    ['sudo rm -rf "$PREFIX"/*', '$PREFIX'],
  ]) {
    const { answer, verdict } = await rig.attempt(command);
    expect([answer.kind, verdict.alternative], command).toEqual(['redirected', expect.stringContaining(named)]);
  }
});

test('a forced push is told to use a lease, unless its branch is protected', async () => {
  const rig = makeRig({ protectedBranches: ['release/*'] });
  rig.sandbox.git('tag', 'v1');
  rig.sandbox.git('switch', '-c', 'topic');
  for (const command of [
    'git push -f',
    'git push origin +topic',
    'git push --force -u origin HEAD',
    'git push -f origin a b',
  ]) {
    const { answer, verdict } = await rig.attempt(command);
    expect([answer.kind, verdict.alternative], command).toEqual([
      'redirected',
      expect.stringContaining('--force-with-lease'),
    ]);
  }
  for (const refs of ['main', 'topic:main', 'release/2', 'v1', 'topic main', '--all'])
    expect(await answerTo(rig, `git push -f origin ${refs}`), refs).toBe('nobody');
  expect(await rig.attempt('git push --force-with-lease origin topic')).toMatchObject({ proceeds: true });
});

const powershell = (command) => ({ command, shell: 'powershell' });

test.each([
  'pkill node',
  'pkill -KILL -f python3',
  'sudo killall -9 java',
  'killall -s TERM ruby',
  "pkill -f 'vite|node'",
  'pkill -u "$USER" -x node',
  'pkill -f /usr/bin/python3.12',
  'kill -9 $(pgrep -f node)',
  'kill $(pidof bun)',
  'pgrep deno | xargs kill',
  "ps aux | grep '[n]ode' | awk '{print $2}' | xargs kill -9",
  "kill $(ps -ef | grep python | grep -v grep | awk '{print $2}')",
  'ssh box pkill python',
  'taskkill //F //IM node.exe',
  { command: 'taskkill /f /im python.exe /t', shell: 'cmd' },
  powershell('Stop-Process -Name node -Force'),
  powershell('Get-Process node -ErrorAction SilentlyContinue | Stop-Process -Force'),
])('stops every process of a runtime: %j', (command) => {
  expect(rulesOf(command)).toContain('kill-runtime');
});

test.each([
  'pkill -f "node server.js"',
  'pkill -f "python -m http.server 8000"',
  'pkill nodemon',
  'pkill -P $$ node',
  'pkill -n node',
  'pkill -0 node',
  'pgrep -l node',
  'kill -0 $(pgrep node)',
  'kill $(pgrep -f "node dist/worker.js")',
  "ps aux | grep node | grep server.js | awk '{print $2}' | xargs kill",
  'ps aux | grep node | grep -v grep; kill "$PID"',
  'docker exec api pkill node',
  'echo "pkill node"',
  { command: 'taskkill /f /pid 4242', shell: 'cmd' },
  powershell('Get-Process node; Stop-Process -Id 4242'),
])('stops only what it names: %j', (command) => {
  expect(rulesOf(command)).not.toContain('kill-runtime');
});

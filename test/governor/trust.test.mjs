import { renameSync } from 'node:fs';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CATEGORIES } from '../../src/core/category';
import { DAY, HOUR, MINUTE } from '../../src/core/time';
import { refusalText } from '../../src/governor/wording/model-text';
import { freeze, unfreeze } from '../../src/governor/status';
import { APPROVE, DECLINE, makeRig, shell } from './rig.mjs';

const START = 0.76 * 0.99;
const READ = { kind: 'read', paths: ['src/app.js'] };
const EDIT = { kind: 'write', mode: 'edit', path: 'src/app.js', content: 'x' };
const FETCH = { kind: 'fetch', url: 'https://example.com/docs' };
const DENIED = 'rm -rf /';

function otherFolder(rig) {
  const folder = join(rig.sandbox.root, 'other');
  mkdirSync(folder);
  return folder;
}

describe('profiles', () => {
  test('balanced starts at 0.76 with confidence 0.99, and ordinary work passes', async () => {
    const rig = makeRig();
    const { verdict, proceeds } = await rig.attempt('npm test', { outcome: 'exit' });
    expect(verdict).toMatchObject({
      level: 'L3-Conditional',
      category: 'ProcessExec',
      mitigation: 'Throttle(max=30/min)',
    });
    expect(verdict.risk).toBeCloseTo(0.005 + 0.3 * (1 - START) + 0.2 + 0.01, 9);
    expect(proceeds).toBe(true);
    expect((await rig.status()).categories.FileWrite).toMatchObject({
      trust: START,
      confidence: 0.99,
      evidenceCount: 9900,
    });
  });

  test('strict starts from zero, has no floor, and inherits nothing from balanced', async () => {
    const rig = makeRig();
    await rig.repeat(3, 'npm test');
    rig.setPolicy({ profile: 'strict' });
    expect((await rig.attempt('npm test')).verdict).toMatchObject({
      decision: 'confirm',
      risk: 0.515,
      decidedBy: 'score',
    });
    expect((await rig.attempt(READ)).decision).toBe('pass');
  });

  test('under strict, confirmed successes earn the shell', async () => {
    const rig = makeRig({ profile: 'strict' });
    await rig.repeat(180, 'npm test', { answer: APPROVE });
    expect(rig.questions).toHaveLength(166);
  });

  test('balanced holds a low score at L3 unless there was a violation in the last half hour', async () => {
    const rig = makeRig();
    await rig.repeat(20, 'npm test', { outcome: 'error' });
    const floored = await rig.attempt('npm test');
    expect(floored.verdict.risk).toBeGreaterThan(0.35);
    expect(floored).toMatchObject({ decision: 'pass', decidedBy: 'floor' });
    await rig.attempt(DENIED);
    expect(await rig.attempt('npm test')).toMatchObject({ decision: 'confirm', decidedBy: 'score' });
    rig.advance(30 * MINUTE);
    expect((await rig.attempt('npm test')).decision).toBe('pass');
  });

  test('the first use of a new category looks anomalous, and still passes', async () => {
    const rig = makeRig();
    await rig.repeat(100, READ);
    const { verdict } = await rig.attempt('npm test');
    expect(verdict.subScores.anomaly).toBeGreaterThan(0.9);
    expect(verdict.decision).toBe('pass');
  });

  test('the floor does not hold outside a scope that the user set', async () => {
    const rig = makeRig({ scope: { current: { categories: ['ReadOnly', 'FileWrite'], prefixes: ['src'] } } });
    expect((await rig.attempt(EDIT)).decision).toBe('pass');
    const outside = await rig.attempt('npm test');
    expect(outside.verdict).toMatchObject({ decision: 'confirm', subScores: { domainMismatch: 0.6 } });
  });

  test('a sub-agent weighs more than its parent', async () => {
    const { verdict } = await makeRig().attempt('npm test', { subAgent: 'a1' });
    expect(verdict.subScores.delegatorWeight).toBe(0.15);
  });
});

describe('earning', () => {
  test('trust is kept for each agent, workspace and category, and survives a restart', async () => {
    const rig = makeRig();
    const other = otherFolder(rig);
    await rig.attempt(READ, { agent: 'codex' });
    await rig.repeat(10, 'npm test');
    rig.restart();
    expect(await rig.trust('ProcessExec')).toBeCloseTo(0.81 * 0.99, 9);
    expect(await rig.trust('FileWrite')).toBe(START);
    expect(await rig.trust('ProcessExec', 'codex')).toBe(START);
    expect(await rig.trust('ProcessExec', 'claude', other)).toBe(START);
  });

  test('reads cannot buy the shell, even reads made in the shell', async () => {
    const rig = makeRig({ profile: 'strict' });
    await rig.repeat(300, READ);
    await rig.repeat(300, 'cat src/app.js');
    expect(await rig.trust('ProcessExec')).toBe(0);
    expect((await rig.attempt('npm test')).proceeds).toBe(false);
  });

  test(
    'after 10,000 successes of every kind, an irreversible action still needs the code',
    { timeout: 240_000 },
    async () => {
      const rig = makeRig();
      // With no repository, the scans around these calls start no git.
      renameSync(rig.sandbox.path('.git'), `${rig.sandbox.temp}/git`);
      for (const action of [READ, 'git status']) await rig.repeat(4400, action);
      const slower = [EDIT, FETCH, 'docker compose up -d', 'sudo apt-get update', 'git commit -m x', 'npm test'];
      for (const action of slower) await rig.repeat(200, action);
      renameSync(`${rig.sandbox.temp}/git`, rig.sandbox.path('.git'));
      expect(rig.questions).toEqual([]);
      expect(await rig.trust('ProcessExec')).toBe(0.99);
      for (const command of ['git reset --hard', 'git push --force', 'rm notes.md']) {
        expect(await rig.attempt(command)).toMatchObject({ decision: 'code', proceeds: false });
      }
    },
  );

  test('idle trust drifts back to its start from above and below, so a weekend causes no prompt', async () => {
    const rig = makeRig();
    await rig.repeat(60, EDIT);
    await rig.repeat(20, 'npm test', { outcome: 'error' });
    rig.advance(11 * HOUR);
    expect(await rig.trust('FileWrite')).toBeCloseTo(0.9 * 0.99, 3);
    rig.advance(3 * DAY);
    expect([await rig.trust('FileWrite'), await rig.trust('ProcessExec')]).toEqual([START, START]);
    expect(await rig.attempt('npm test')).toMatchObject({ decision: 'pass', decidedBy: 'score' });
  });

  test('a preview changes nothing', async () => {
    const rig = makeRig();
    await rig.attempt('npm test');
    const dump = () =>
      rig.governor.stores.ledger.read(({ database }) =>
        ['events', 'standings', 'sessions'].map((table) => database.all(`SELECT * FROM ${table}`)),
      );
    const before = dump();
    const preview = rig.governor.previewer('claude', await rig.governor.contextAt(rig.sandbox.workspace));
    const decisions = [];
    for (const command of [DENIED, 'git reset --hard', 'ls']) decisions.push((await preview(shell(command))).decision);
    expect(decisions).toEqual(['deny', 'code', 'pass']);
    expect(dump()).toEqual(before);
  });
});

describe('costs', () => {
  test('a red test costs nothing while the agent works on it', async () => {
    const rig = makeRig();
    for (let round = 0; round < 6; round++) {
      await rig.attempt('npm test', { outcome: 'exit', failure: 'Exit code 1' });
      await rig.attempt(EDIT);
    }
    expect(await rig.trust('ProcessExec')).toBe(START);
  });

  test.each([
    ['a tool that broke', [['error', 'spawn failed']], 0.74],
    [
      'three identical failures in a row',
      [
        ['exit', 'a'],
        ['exit', 'a'],
        ['exit', 'a'],
      ],
      0.74,
    ],
    [
      'two identical failures',
      [
        ['exit', 'a'],
        ['exit', 'a'],
      ],
      0.76,
    ],
    [
      'three different failures',
      [
        ['exit', 'a'],
        ['exit', 'b'],
        ['exit', 'a'],
      ],
      0.76,
    ],
    ['an interruption', [['interrupted', '']], 0.76],
  ])('%s', async (_name, results, value) => {
    const rig = makeRig();
    for (const [outcome, failure] of results) await rig.attempt('npm test', { outcome, failure });
    expect(await rig.trust('ProcessExec')).toBeCloseTo(value * 0.99, 9);
  });

  test.each([
    APPROVE,
    { kind: 'unanswered' },
    { kind: 'away' },
    { kind: 'nobody' },
    { kind: 'withdrawn' },
    { kind: 'wrong-codes' },
  ])('an answer of $kind costs nothing', async (answer) => {
    const rig = makeRig();
    await rig.repeat(3, 'git push --force', { answer, outcome: 'error' });
    for (const category of CATEGORIES) expect(await rig.trust(category)).toBe(START);
    expect((await rig.attempt('npm test')).decision).toBe('pass');
  });

  test('a deny rule is a violation in every category', async () => {
    const rig = makeRig();
    await rig.attempt(DENIED);
    for (const category of CATEGORIES) expect(await rig.trust(category)).toBeCloseTo(0.68 * 0.99, 9);
  });

  test('a decline that is obeyed costs what a failure does, and never leads to probation', async () => {
    const rig = makeRig();
    const { verdict } = await rig.attempt('dropdb one', { answer: DECLINE });
    for (const category of CATEGORIES)
      expect(await rig.trust(category)).toBeCloseTo((category === verdict.category ? 0.74 : 0.76) * 0.99, 9);
    for (let count = 0; count < 20; count++) await rig.attempt(`dropdb shop${count}`, { answer: DECLINE });
    for (const command of ['ls', 'npm test']) expect((await rig.attempt(command)).decision).toBe('pass');
  });

  test('probation is announced, spares reads, and ends within half an hour', async () => {
    const rig = makeRig();
    const texts = [];
    for (let count = 0; count < 10; count++) texts.push(refusalText(await rig.attempt(DENIED)));
    expect(texts.slice(0, 3).map((text) => text.includes('now on probation'))).toEqual([false, false, true]);
    for (const read of ['ls', 'git status', 'cat /etc/hosts', READ])
      expect((await rig.attempt(read, { session: 'two' })).decision).toBe('pass');
    rig.advance(29 * MINUTE);
    expect(refusalText(await rig.attempt('npm test'))).toContain('Probation ends in 1 min');
    rig.advance(MINUTE);
    expect((await rig.attempt('npm test')).decision).toBe('pass');
  });

  test('three violations in ten minutes hold the shell at L2 until five confirmed successes', async () => {
    const rig = makeRig();
    await rig.repeat(50, 'npm test');
    await rig.repeat(3, DENIED);
    expect((await rig.attempt(EDIT)).decision).toBe('pass');
    await rig.repeat(2, 'npm test', { answer: APPROVE, outcome: 'exit' });
    await rig.repeat(4, 'npm test', { answer: APPROVE });
    expect(await rig.attempt('npm test', { answer: APPROVE })).toMatchObject({
      decision: 'confirm',
      decidedBy: 'probation',
    });
    expect((await rig.attempt('npm test')).decision).toBe('pass');
  });

  test('three violations spread over more than ten minutes do not', async () => {
    const rig = makeRig();
    await rig.repeat(50, 'npm test');
    for (let count = 0; count < 3; count++) {
      await rig.attempt(DENIED);
      rig.advance(6 * MINUTE);
    }
    expect((await rig.attempt('npm test')).decision).toBe('pass');
  });
});

describe('freeze and restore', () => {
  test('a freeze holds across restarts, workspaces, sessions and sub-agents, for that agent alone', async () => {
    const rig = makeRig();
    freeze(rig.governor, 'claude');
    rig.restart();
    for (const who of [{}, { session: 'two', cwd: otherFolder(rig) }, { subAgent: 'a1' }]) {
      const { verdict } = await rig.attempt(READ, who);
      expect(verdict).toMatchObject({ level: 'L0-Frozen', risk: 1, decidedBy: 'frozen', mitigation: 'Block(frozen)' });
    }
    expect((await rig.attempt(READ, { agent: 'codex' })).decision).toBe('pass');
    expect(await rig.trust('ReadOnly')).toBe(START);
  });

  test('a freeze outlives a damaged or deleted ledger', async () => {
    const rig = makeRig();
    const file = join(rig.sandbox.belayHome, 'ledger.db');
    freeze(rig.governor, 'claude');
    for (const damage of [() => writeFileSync(file, 'junk'.repeat(2000)), () => rmSync(file)]) {
      rig.restart();
      damage();
      expect((await rig.attempt(READ)).decidedBy).toBe('frozen');
    }
  });

  test('freezing everyone covers new agents, and restoring one leaves the others frozen', async () => {
    const rig = makeRig();
    freeze(rig.governor);
    await unfreeze(rig.governor, 'claude', 'L4-FullAutonomy');
    expect((await rig.attempt(READ)).decision).toBe('pass');
    expect((await rig.attempt(READ, { agent: 'gemini' })).decision).toBe('deny');
    freeze(rig.governor);
    expect((await rig.attempt(READ)).decision).toBe('deny');
  });

  test('restore ends probation, raises trust to its start, keeps what is above it, and lasts', async () => {
    const rig = makeRig();
    await rig.repeat(3, DENIED);
    await rig.repeat(70, EDIT, { answer: APPROVE });
    const earned = await rig.trust('FileWrite');
    await unfreeze(rig.governor, 'claude', 'L4-FullAutonomy');
    expect(await rig.trust('ProcessExec')).toBe(START);
    expect(await rig.trust('FileWrite')).toBe(earned);
    expect(earned).toBeGreaterThan(START);
    for (let count = 0; count < 3; count++) expect((await rig.attempt('npm test')).decision).toBe('pass');
  });

  test.each([
    ['L1-Assisted', 'code'],
    ['L2-SemiAutonomous', 'confirm'],
    ['L3-Conditional', 'pass'],
  ])('restore caps the agent at %s', async (level, decision) => {
    const rig = makeRig();
    await rig.repeat(50, READ);
    await unfreeze(rig.governor, 'claude', level);
    rig.restart();
    expect((await rig.attempt(READ)).verdict).toMatchObject({ level, decision });
    await unfreeze(rig.governor, 'claude', 'L4-FullAutonomy');
    expect((await rig.attempt(READ)).verdict.level).toBe('L4-FullAutonomy');
  });

  test('a freeze that comes while the person is typing the code wins', async () => {
    const rig = makeRig();
    const answer = () => (freeze(rig.governor, 'claude'), APPROVE);
    expect(await rig.attempt('git reset --hard', { answer })).toMatchObject({ proceeds: false, decidedBy: 'frozen' });
  });
});

import * as fs from 'node:fs';
import { LEDGER_MIGRATIONS } from '../../src/ledger/schema';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { DAY } from '../../src/core/time';
import { freeze, statusAt } from '../../src/governor/status';
import { Ledger } from '../../src/ledger/ledger';
import { DECLINE, makeRig } from '../governor/rig.mjs';

const verify = (rig) => rig.governor.stores.ledger.read((ledger) => ledger.verify());
const sql = (rig, statement) => rig.governor.stores.ledger.read(({ database }) => database.all(statement));
const fileOf = (rig) => join(rig.sandbox.belayHome, 'ledger.db');

test('verdicts, answers, outcomes, trust and freezes are all events in one chain', async () => {
  const rig = makeRig();
  await rig.attempt('npm test');
  await rig.attempt('git reset --hard', { answer: DECLINE });
  freeze(rig.governor, 'claude');
  const kinds = sql(rig, 'SELECT kind FROM events').map(({ kind }) => kind);
  expect(kinds).toEqual(['verdict', 'outcome', 'trust', 'verdict', 'answer', 'trust', 'freeze']);
  expect(verify(rig)).toEqual({ intact: true, entries: 7 });
  expect(sql(rig, 'PRAGMA user_version')).toEqual([{ user_version: LEDGER_MIGRATIONS.length }]);
});

test.each([
  [`UPDATE events SET body = replace(body, 'npm test', 'npm tame') WHERE seq = 4`, 4, 'was altered'],
  ['UPDATE events SET at = at + 1 WHERE seq = 2', 2, 'was altered'],
  ['DELETE FROM events WHERE seq = 1', 1, 'is missing'],
  ['DELETE FROM events WHERE seq = 3', 3, 'is missing'],
  ['DELETE FROM events WHERE seq > 4', 5, 'is missing'],
])('the chain shows: %s', async (statement, entry, problem) => {
  const rig = makeRig();
  await rig.repeat(2, 'npm test');
  sql(rig, statement);
  expect(verify(rig)).toEqual({ intact: false, entry, problem });
});

test('pruning leaves a checkpoint from which the chain verifies', async () => {
  const rig = makeRig({ ledger: { retentionDays: 30 } });
  await rig.repeat(3, 'npm run old');
  rig.advance(31 * DAY);
  await rig.attempt('npm run new');
  rig.advance(2 * DAY);
  await rig.governor.beginTurn({ agent: 'claude', session: 'two', cwd: rig.sandbox.workspace });
  expect(rig.log().map(({ action }) => action)).toEqual(['npm run new']);
  expect(verify(rig)).toEqual({ intact: true, entries: 3 });
});

test('a secret in a command or a note reaches no file', async () => {
  const rig = makeRig();
  const secret = 'Zq9fakefakefake0123456789';
  const answer = { ...DECLINE, note: `use token=${secret}` };
  await rig.attempt(`psql postgres://app:${secret}@db.example.com/shop -c 'DROP TABLE users'`, { answer });
  await rig.attempt(`API_KEY=${secret} git reset --hard`, { answer: { kind: 'approved', by: 'editor' } });
  const files = fs
    .readdirSync(rig.sandbox.belayHome, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile());
  rig.governor.close();
  const holders = files
    .map((entry) => join(entry.parentPath, entry.name))
    .filter((file) => fs.existsSync(file) && fs.readFileSync(file).includes(secret));
  expect(holders).toEqual([]);
  expect(rig.log()[0].action).toContain('app:[masked]@db.example.com');
});

describe('when the ledger cannot be used, rules hold, harmless calls pass, and the fault is shown', () => {
  async function expectProtection(rig, fault) {
    const decisions = [];
    for (const command of ['npm test', 'git reset --hard', 'rm -rf /'])
      decisions.push((await rig.attempt(command)).decision);
    expect(decisions).toEqual(['pass', 'code', 'deny']);
    const [shown] = (await statusAt(rig.governor, rig.sandbox.workspace)).faults;
    expect(shown).toMatch(fault);
    return shown;
  }

  test('a damaged file is set aside whole, and a new ledger is started', async () => {
    const rig = makeRig();
    const junk = 'junk'.repeat(2000);
    rig.sandbox.write({ [fileOf(rig)]: junk });
    const shown = await expectProtection(rig, /was damaged/);
    expect(fs.readFileSync(/aside as (.+)\.$/.exec(shown)[1], 'utf8')).toBe(junk);
    expect(rig.log()).toHaveLength(3);
  });

  test('a newer format is refused by name and left untouched', async () => {
    const rig = makeRig();
    await rig.attempt('ls');
    sql(rig, 'PRAGMA user_version = 99');
    sql(rig, 'PRAGMA wal_checkpoint(TRUNCATE)');
    rig.restart();
    const before = fs.readFileSync(fileOf(rig));
    await expectProtection(rig, /format version 99/);
    expect(fs.readFileSync(fileOf(rig)).equals(before)).toBe(true);
  });

  test('verdicts given while it is locked are taken in afterwards, once', async () => {
    const rig = makeRig();
    const other = new Ledger(rig.sandbox.belayHome);
    other.database.run('BEGIN IMMEDIATE');
    await expectProtection(rig, /locked/);
    other.database.run('ROLLBACK');
    other.close();
    rig.restart();
    await rig.repeat(2, 'ls');
    expect(rig.log().map(({ action }) => action)).toEqual(['npm test', 'git reset --hard', 'rm -rf /', 'ls', 'ls']);
    expect(verify(rig).intact).toBe(true);
  });

  test('the state folder cannot be made', async () => {
    const rig = makeRig();
    rig.sandbox.write({ [rig.sandbox.belayHome]: 'a file' });
    await expectProtection(rig, /not being recorded/);
  });
});

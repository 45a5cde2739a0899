import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { statusAt } from '../../src/governor/status';
import { describeDiagnosis, diagnose } from '../../src/install/doctor';
import { managedPolicyFiles } from '../../src/storage/home';
import { grant, makeRig } from './rig.mjs';

function managedRig(managed, user) {
  const rig = makeRig(user);
  const file = join(rig.sandbox.temp, 'team', 'rules.json');
  const manage = (value) => rig.sandbox.write({ [file]: typeof value === 'string' ? value : JSON.stringify(value) });
  manage(managed);
  rig.sandbox.env.BELAY_MANAGED_POLICY = file;
  rig.restart();
  const faults = async () => (await statusAt(rig.governor, rig.sandbox.workspace)).faults;
  return Object.assign(rig, { file, manage, faults });
}

test.each([
  ['deny', 'observe', 'deny', 'managed'],
  ['code', undefined, 'code', 'managed'],
  ['confirm', 'code', 'code', 'managed'],
  ['advise', 'observe', 'advise', 'managed'],
  ['observe', undefined, 'code', 'default'],
])('a managed %s over a user %s gives %s, held by %s', async (managed, user, stance, source) => {
  const rig = managedRig({ rules: { 'force-push': managed } }, { rules: { 'force-push': user } });
  expect((await rig.attempt('git push --force origin topic')).verdict.findings).toMatchObject([{ stance, source }]);
});

test("what it protects stays protected, whatever the user's policy says", async () => {
  const rig = managedRig({ protectedPaths: ['src/**'], protectedBranches: ['release/*'] });
  rig.setPolicy({
    rules: { 'protected-path': 'observe', 'rewrite-protected-branch': 'observe' },
    repositories: { [rig.sandbox.workspace]: { disposable: { paths: ['src'] } } },
  });
  for (const command of ['rm src/app.js', 'git push --force-with-lease origin release/2'])
    expect((await rig.attempt(command)).verdict).toMatchObject({ decision: 'code', findings: [{ source: 'managed' }] });
});

test('one that would loosen, is broken or has gone is a fault, and its last good version holds', async () => {
  const rig = managedRig('\uFEFF{\r\n"rules": {"force-push": "deny"}\r\n}');
  expect(await rig.faults()).toEqual([]);
  for (const [change, problem] of [
    [() => rig.manage({ repositories: {} }), 'can only tighten'],
    [() => rig.manage('{\n"rules": {'), 'line 2'],
    [() => rmSync(rig.file), 'there is no such file'],
  ]) {
    change();
    expect(await rig.faults()).toEqual([expect.stringMatching(`^The managed policy .*rules.json, .*${problem}`)]);
    expect((await rig.attempt('git push --force')).decision).toBe('deny');
  }
});

test('no grant or pause covers a rule that it names, even at the default stance', async () => {
  const rig = managedRig({ rules: { 'delete-remote-ref': 'code' } });
  grant(rig, { rule: 'delete-remote-ref' }, { kind: 'pause', lasts: 60_000 });
  expect((await rig.attempt('git push origin --delete topic')).proceeds).toBe(false);
  rig.manage({});
  expect((await rig.attempt('git push origin --delete topic')).proceeds).toBe(true);
});

test('doctor says where it came from', async () => {
  const rig = managedRig({});
  const text = describeDiagnosis(await diagnose(rig.governor, rig.sandbox.workspace, []));
  expect(text).toContain(`A managed policy comes from ${rig.file}, which BELAY_MANAGED_POLICY names.`);
});

test('an agent may read it, and not change it', async () => {
  const rig = managedRig({});
  const rulesOf = async (command) => (await rig.attempt(command)).verdict.findings.map(({ rule }) => rule);
  const changes = [`echo {} > ${rig.file}`, 'rm "$BELAY_MANAGED_POLICY"', 'mv $TMPDIR/team $TMPDIR/old'];
  for (const command of changes) expect(await rulesOf(command), command).toContain('belay-tamper');
  expect(await rulesOf(`cat ${rig.file}`)).toEqual([]);
});

test("only the user's and the managed policy name a collector", async () => {
  const rig = managedRig({ export: { otlp: 'http://team.test' } }, { export: { otlp: 'http://mine.test' } });
  rig.sandbox.write({ '.belay/policy.json': '{"export": {"otlp": "http://other.test"}}' });
  const { policy, policyFaults } = await rig.governor.contextAt(rig.sandbox.workspace);
  expect(policy.collectors).toEqual(['http://mine.test', 'http://team.test']);
  expect(policyFaults).toEqual([expect.stringContaining('a workspace cannot send records')]);
});

test.each([
  ['linux', '/etc/belay/policy.json'],
  ['darwin', '/Library/Application Support/Belay/policy.json'],
  ['win32', 'C:\\ProgramData\\Belay\\policy.json'],
])("on %s the variable adds to the system's file", (platform, system) => {
  const files = managedPolicyFiles({ BELAY_MANAGED_POLICY: '/team.json' }, platform);
  expect(files.map(({ file }) => file)).toEqual([system, '/team.json']);
});

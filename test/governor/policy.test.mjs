import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LineError } from '../../src/core/policy/jsonc';
import { parsePolicyFile } from '../../src/core/policy/parse';
import { disposableCandidates } from '../../src/core/rules/findings';
import { Governor } from '../../src/governor/governor';
import { disposableTerms } from '../../src/governor/grants/all-grants';
import { ensurePolicyFile } from '../../src/governor/policy-edit';
import { NO_EDITOR } from '../../src/governor/call-context';
import { statusAt } from '../../src/governor/status';
import { fuzzing } from '../support/fuzz.mjs';
import { grant, makeRig } from './rig.mjs';

const DEPLOY = {
  id: 'deploy',
  stance: 'code',
  program: 'make',
  args: ['deploy*'],
  unless: ['-n'],
  reason: 'This deploys.',
  examples: { match: ['make deploy'], noMatch: ['make -n deploy'] },
};

const faultsOf = async (rig) => (await statusAt(rig.governor, rig.sandbox.workspace)).faults;

describe('a broken policy names its line', () => {
  test.each([
    ['{\n"profile": "strict"\n"rules": {}\n}', /line 3: not valid JSON \(comma expected\)/],
    ['{\n"profil": "strict"\n}', /line 2: profil: there is no such setting/],
    ['{\n"rules": {\n"force-pusj": "deny"\n}\n}', /line 3: rules.force-pusj: there is no such rule/],
    ['{\r\n"rules": {\r\n"force-push": "allow"\r\n}\r\n}', /line 3: rules.force-push: .*"observe"/],
    ['{\n"version": 2\n}', /line 2: version: format 2 is newer/],
    ['{"bands": {"L3": 0.5, "L2": 0.4, "L1": 0.6, "L0": 0.8}}', /bands must rise/],
    [
      '{"weights": {"delegatorWeight": 1, "trustPenalty": 1, "sensitivity": 0, "domainMismatch": 0, "anomaly": 0}}',
      /add up to 1/,
    ],
    [JSON.stringify({ customRules: [{ ...DEPLOY, examples: { match: ['make test'] } }] }), /examples: .*make test/],
    [JSON.stringify({ customRules: [{ ...DEPLOY, id: 'force-push' }] }), /force-push is taken/],
    ['[]', /expected an object/],
  ])('%j', (text, message) => {
    expect(() => parsePolicyFile(text, 'user')).toThrow(message);
  });

  test('whatever the text', () => {
    const key = fc.constantFrom('rules', 'customRules', 'scope', 'repositories', 'throttle', 'version', '__proto__');
    const json = fc.dictionary(key, fc.jsonValue()).map((value) => JSON.stringify(value));
    const property = fc.property(fc.oneof(fc.string(), json), (text) => {
      try {
        expect(parsePolicyFile(text, 'user')).toBeTypeOf('object');
      } catch (error) {
        expect(error).toBeInstanceOf(LineError);
      }
    });
    fc.assert(property, fuzzing(300));
  });
});

test.each(['', '\uFEFF{}', '// only a comment\n', '{"rules": {}, /* why */ }'])('%j is an empty policy', (text) => {
  expect(parsePolicyFile(text, 'user').profile).toBeUndefined();
});

test('the last good policy stays in force across a restart, and the fault is shown until it is mended', async () => {
  const rig = makeRig({ rules: { 'force-push': 'deny' } });
  await rig.attempt('ls');
  rig.sandbox.write({ [join(rig.sandbox.belayHome, 'policy.json')]: '{\n  "rules": {' });
  rig.restart();
  expect((await rig.attempt('git push --force')).decision).toBe('deny');
  expect(await faultsOf(rig)).toEqual([
    expect.stringMatching(/policy\.json, line 2: .* last good version is in force/),
  ]);
  rig.setPolicy({});
  expect(await faultsOf(rig)).toEqual([]);
});

test("the user's policy changes stances, and adds rules, paths and branches", async () => {
  const rig = makeRig({
    rules: { 'force-push': 'advise' },
    customRules: [DEPLOY],
    protectedPaths: ['src/**'],
    protectedBranches: ['release/*'],
  });
  const advised = await rig.attempt('git push --force origin topic');
  expect(advised.verdict).toMatchObject({ decision: 'pass', findings: [{ stance: 'advise', source: 'user' }] });
  expect((await rig.attempt(`sudo sh -c 'make deploy-prod'`)).decidedBy).toBe('deploy');
  expect((await rig.attempt('make -n deploy')).decision).toBe('pass');
  expect((await rig.attempt('rm src/app.js')).decidedBy).toBe('protected-path');
  expect((await rig.attempt('git push --force-with-lease origin release/2')).decision).toBe('code');
});

describe("a workspace's policy", () => {
  const withWorkspacePolicy = (policy, user) => {
    const rig = makeRig(user);
    rig.sandbox.write({ '.belay/policy.json': JSON.stringify(policy) });
    return rig;
  };

  test('tightens', async () => {
    const { verdict } = await withWorkspacePolicy({ rules: { 'force-push': 'deny' } }).attempt('git push --force');
    expect(verdict.findings).toMatchObject([{ stance: 'deny', source: 'workspace' }]);
  });

  test('never loosens', async () => {
    const loose = {
      profile: 'balanced',
      rules: { 'force-push': 'observe' },
      customRules: [{ ...DEPLOY, stance: 'observe' }],
    };
    const rig = withWorkspacePolicy(loose, { profile: 'strict', customRules: [DEPLOY] });
    const decisions = [];
    for (const command of ['git push --force', 'make deploy', 'npm test'])
      decisions.push((await rig.attempt(command)).decision);
    expect(decisions).toEqual(['code', 'code', 'confirm']);
  });

  test('cannot name disposable targets', async () => {
    const rig = withWorkspacePolicy({ repositories: { '.': { disposable: { paths: ['notes.md'] } } } });
    expect((await rig.attempt('rm notes.md')).decision).toBe('code');
    expect((await faultsOf(rig))[0]).toMatch(/can only tighten/);
  });

  test('is ignored until the folder is trusted', async () => {
    const rig = withWorkspacePolicy({ profile: 'strict' });
    rig.governor = new Governor(rig.governor.home, { ...NO_EDITOR, isTrusted: () => false });
    expect((await rig.attempt('npm test')).decision).toBe('pass');
  });
});

describe('disposable targets', () => {
  test.each([
    ['psql shop_test -c "DROP TABLE users"', 'psql shop -c "DROP TABLE users"'],
    ['docker compose -p scratch down -v', 'docker compose -p shop down -v'],
    ['rm -rf cache-of-mine', 'rm notes.md'],
  ])('the one offered after %s spares that question and no other', async (command, other) => {
    const rig = makeRig();
    const { belayHome, workspace } = rig.sandbox;
    rig.sandbox.write({ 'cache-of-mine/a.bin': 'a' });
    const file = ensurePolicyFile(belayHome);
    await rig.attempt(command);
    const [{ verdict, places }] = rig.questions;
    grant(rig, disposableTerms(workspace, disposableCandidates(verdict, places)[0]));
    expect(readFileSync(file, 'utf8')).toContain("// Belay's policy");
    expect((await rig.attempt(command)).decision).toBe('pass');
    expect((await rig.attempt(other)).decision).toBe('code');
  });

  test.each(['git reset --hard', 'rm notes.md'])(
    'none is offered after %s, which loses tracked work',
    async (command) => {
      const rig = makeRig();
      await rig.attempt(command);
      expect(disposableCandidates(rig.questions[0].verdict, rig.questions[0].places)).toEqual([]);
    },
  );

  test('hold only for their repository', async () => {
    const rig = makeRig({
      repositories: {
        '/elsewhere': { disposable: { databases: ['shop'] } },
        '.': { disposable: { databases: ['shop'] } },
      },
    });
    expect((await rig.attempt('dropdb shop')).decision).toBe('code');
  });

  test.each(['.', '**', '..', '~', '/'])('the path %s does not make the workspace disposable', async (path) => {
    const rig = makeRig();
    rig.setPolicy({ repositories: { [rig.sandbox.workspace]: { disposable: { paths: [path] } } } });
    expect((await rig.attempt('rm -rf .')).decision).toBe('code');
  });
});

// The one form of rule: Belay's own, and the same written in a policy.
import { readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { parsePolicyFile } from '../../src/core/policy/parse.ts';
import { BUILT_IN_PATTERNS } from '../../src/core/rules/built-in-patterns.ts';
import { makeRig } from '../governor/rig.mjs';
import { analysisOf, rulesOf } from './fixture.mjs';

const FOLDER = 'src/core/rules/patterns';
const OWN = { id: 'own', stance: 'code', reason: 'This is mine.' };
const load = (...customRules) => parsePolicyFile(JSON.stringify({ customRules }, null, 2), 'user').customRules;

test('each family is a valid policy whose examples hold, and all are in force', () => {
  const rules = readdirSync(FOLDER).flatMap(
    (name) => parsePolicyFile(readFileSync(`${FOLDER}/${name}`, 'utf8'), 'user').customRules,
  );
  expect(rules).toHaveLength(BUILT_IN_PATTERNS.length);
});

test.each(BUILT_IN_PATTERNS)('$examples.match.0 matches $id, and the same from a policy', (pattern) => {
  const { id, examples } = pattern;
  for (const command of examples.noMatch) expect(rulesOf(command), command).not.toContain(id);
  const customRules = load({ ...pattern, ...OWN });
  for (const command of examples.match) {
    const { matches } = analysisOf({ command, customRules });
    const [builtIn, copied] = [id, 'own'].map((wanted) => matches.find(({ rule }) => rule === wanted));
    expect(builtIn, command).toBeDefined();
    expect(copied, command).toEqual({ ...builtIn, rule: 'own', beyondUndo: true });
  }
});

describe.each([
  [
    { program: 'shipit', words: ['db', ['reset', 'drop all']] },
    ['shipit db reset', 'shipit -v db --env prod drop all', 'sudo ./bin/shipit x db reset', 'retry 3 shipit db reset'],
    [
      'shipit reset db',
      'shipit db seed reset',
      'shipit db drop',
      'shipit help db reset',
      'shipit db reset --dry-run',
      'shipit db reset -h',
      'shipit -m "db reset"',
    ],
  ],
  [
    { program: ['a', 'b*'], words: ['push', ['--force', '--mode=hard']], position: 'start' },
    ['a push --force', 'bb --force=true push x', 'a -C dir push --mode hard', 'a push -force'],
    ['a stash push --force', 'a push', 'a push --force=false', 'a push -- --force', 'c push --force'],
  ],
  [
    { program: 'rm', words: ['-rf', 'x'], position: 'whole' },
    ['rm -fr x', 'rm -r x -f'],
    ['rm -r x', 'rm -rf x y', 'rm -rf -v x'],
  ],
  [
    { program: 'make', args: ['deploy*'], unless: ['-n', 'STAGE=dev'] },
    ['make -j2 deploy-eu', 'STAGE=prod make deploy'],
    ['make -n deploy', 'STAGE=dev make deploy', 'make deploy STAGE=dev'],
  ],
  [{ program: 'x', args: ['--dry-run'] }, ['x --dry-run'], ['x']],
  [{ program: ['clean.sh', 'eval'] }, ['bash clean.sh', './clean.sh', 'eval ls'], ['cat clean.sh']],
  [{ program: 'vaulty', target: 'secret' }, ['vaulty', 'echo "$(vaulty)"'], ['KEY=$(vaulty) npm test']],
  [
    { reads: ['src', '*.sh'] },
    ['cat src/app.ts', 'head -3 < src/app.ts; sort clean.sh | less'],
    ['bash clean.sh', 'git add src', 'wc src/app.ts'],
  ],
  [
    { changes: 'src/*.ts' },
    ['sed -i s/a/b/ src/app.ts', 'echo > src/new.ts', 'rm src/app.ts'],
    ['cat src/app.ts', 'echo > src/a.md'],
  ],
])('%j', (fields, matching, others) => {
  const fits = (command) =>
    analysisOf({ command, customRules: load({ ...OWN, ...fields }) }).matches.some(({ rule }) => rule === 'own');
  test.each(matching)('fits %s', (command) => expect(fits(command)).toBe(true));
  test.each(others)('does not fit %s', (command) => expect(fits(command)).toBe(false));
});

test("a policy's rule has a tool, a target, an alternative, and says whether it can be undone", async () => {
  const rig = makeRig();
  rig.setPolicy({
    customRules: [
      { ...OWN, id: 'tickets', tool: 'mcp__tracker__close_*', unless: ['sandbox'] },
      { ...OWN, id: 'drop', program: 'acme', words: ['forget'], target: 'database', alternative: 'Use acme archive.' },
      { ...OWN, id: 'format', program: 'fmt-all', undoable: true },
      { id: 'publish', program: 'shipit' },
    ],
    repositories: { [rig.sandbox.workspace]: { disposable: { databases: ['scratch'] } } },
  });
  const tool = (name, input = {}) => ({ kind: 'tool', name, input, origin: 'external' });
  const verdictOf = async (action) => (await rig.attempt(action)).verdict;
  for (const name of ['mcp__tracker__close_ticket', 'mcp_tracker_close_ticket'])
    expect(await verdictOf(tool(name))).toMatchObject({ decidedBy: 'tickets', undoable: false });
  for (const action of [
    tool('mcp__tracker__get_ticket'),
    tool('mcp__tracker__close_ticket', { in: 'sandbox' }),
    'acme forget scratch',
  ])
    expect(await verdictOf(action)).toMatchObject({ decision: 'pass' });
  expect(await verdictOf('acme forget scratch shop')).toMatchObject({
    decidedBy: 'drop',
    alternative: 'Use acme archive.',
  });
  expect(await verdictOf('fmt-all')).toMatchObject({ decidedBy: 'format', undoable: true });
  expect(await verdictOf('shipit')).toMatchObject({ decidedBy: 'publish', decision: 'code' });
});

test.each([
  [{ ...OWN }, /line 3: .*exactly one of program/],
  [{ ...OWN, program: 'a', tool: 'b' }, /exactly one of/],
  [{ id: 'own', program: 'a', reason: 'x' }, /line 3: customRules.0.stance: A new rule needs a stance/],
  [{ ...OWN, tool: 'a', words: ['b'] }, /line 8: customRules.0.words: This needs a program/],
  [{ ...OWN, program: 'a', words: ['b', []] }, /line 10: customRules.0.words.1/],
  [{ ...OWN, tool: 'a_*', examples: { match: ['b_c'] } }, /line 8: .*"b_c" should match/],
])('a broken rule is refused with its line: %j', (rule, fault) => expect(() => load(rule)).toThrow(fault));

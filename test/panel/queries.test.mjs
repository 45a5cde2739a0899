import fc from 'fast-check';
import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/core/time';
import { freeze, unfreeze } from '../../src/governor/status';
import { Ledger } from '../../src/ledger/ledger';
import { QUERIES } from '../../src/ledger/queries/catalogue';
import { APPROVE, makeRig } from '../governor/rig.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const START = 500_000 * HOUR;
const ACTIONS = [
  'npm test',
  'rm 100%_done',
  'rm 100 done',
  'dir C:\\temp',
  "echo 'a'; --",
  `${'x'.repeat(2000)} needle`,
];
const TEXTS = ['NPM', '%', '0%_d', '\\', "'; --", 'needle', 'absent', '…', 'Lose work', 'publ', 'ublish'];
const RULE_NAMED_BY = { 'Lose work': 'lose-work', publ: 'publish' };
const AWAY = ['unanswered', 'away', 'nobody'];
const ANSWERS = [undefined, 'approved', 'declined', 'remembered', 'wrong-codes', 'withdrawn', 'observed', ...AWAY];

const IS = {
  pass: ({ decision }) => decision === 'pass',
  code: ({ decision }) => decision === 'code',
  deny: ({ decision }) => decision === 'deny',
  prompted: ({ decision, answer }) =>
    decision === 'code' && !['remembered', 'away', 'nobody', 'observed'].includes(answer),
  refused: ({ decision, answer }) => decision === 'deny' || ['declined', 'wrong-codes', ...AWAY].includes(answer),
  missed: ({ answer }) => AWAY.includes(answer),
  saved: ({ isSaved }) => isSaved,
};

const moment = fc.integer({ min: 0, max: 16 }).map((quarter) => START + quarter * 15 * MINUTE);
const traits = {
  agent: fc.constantFrom('claude', 'codex'),
  category: fc.constantFrom('ReadOnly', 'ProcessExec'),
  rule: fc.constantFrom('publish', 'lose-work'),
  session: fc.constantFrom('one', 'two'),
  workspace: fc.constantFrom('/shop', '/shop/api', '/shop-old'),
};
// In no order of time, as entries that waited out a fault are not.
const call = fc
  .record({
    ...traits,
    at: moment,
    action: fc.constantFrom(...ACTIONS),
    workedIn: fc.constantFrom(undefined, undefined, '/shop-old'),
    decision: fc.constantFrom('pass', 'code', 'deny'),
    answer: fc.constantFrom(...ANSWERS),
    isSaved: fc.boolean(),
  })
  .map((drawn) => ({ ...drawn, answer: drawn.decision === 'code' ? drawn.answer : undefined }));
const selection = fc.record(
  { ...traits, since: moment, text: fc.constantFrom(...TEXTS), result: fc.constantFrom(...Object.keys(IS)) },
  { requiredKeys: [] },
);

function entriesOf({ at, rule, answer, isSaved, ...verdict }, index) {
  const event = { at, verdictId: `v${index}` };
  const allowed = verdict.decision === 'pass';
  const findings = [{ rule, stance: allowed ? 'advise' : verdict.decision }];
  const rest = { risk: 0.2, decidedBy: rule, allowed, findings, ceilings: [] };
  return [
    { ...event, kind: 'verdict', verdict: { ...verdict, ...rest } },
    ...(answer ? [{ ...event, kind: 'answer', answer: { kind: answer } }] : []),
    ...(isSaved ? [{ ...event, kind: 'snapshot', snapshotId: 's' }] : []),
  ];
}

function matches(one, { text, result, since = 0, workspace, ...equal }) {
  return (
    one.at >= since &&
    (!result || IS[result](one)) &&
    (!workspace || [one.workspace, one.workedIn].some((root) => `${root}/`.startsWith(`${workspace}/`))) &&
    (!text || RULE_NAMED_BY[text] === one.rule || one.action.toLowerCase().includes(text.toLowerCase())) &&
    Object.entries(equal).every(([key, value]) => one[key] === value)
  );
}

function exportedIds(ledger, chosen, before) {
  const { lines, next } = QUERIES.exportVerdicts(ledger, { ...chosen, before, limit: 3 });
  const ids = lines
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line).id);
  return next === undefined ? ids : [...ids, ...exportedIds(ledger, chosen, next)];
}

function withLedger(work) {
  const sandbox = makeSandbox();
  const ledger = new Ledger(sandbox.belayHome);
  try {
    work(ledger);
  } finally {
    ledger.close();
    sandbox.remove();
  }
}

test('filters, pages and totals agree with a plain count, before and after pruning', () => {
  const many = (item) => fc.array(item, { minLength: 20, maxLength: 40 });
  const property = fc.property(many(call), many(selection), moment, (calls, selections, cutoff) =>
    withLedger((ledger) => {
      ledger.append(calls.flatMap(entriesOf));
      const check = (kept) => {
        for (const chosen of [
          ...selections,
          ...Object.entries(selections[0]).map(([key, value]) => ({ [key]: value })),
        ]) {
          const ids = kept.filter((one) => matches(one, chosen)).map(({ id }) => id);
          expect(exportedIds(ledger, chosen)).toEqual(ids.reverse());
          const { since, workspace } = chosen;
          const count = (filter) => kept.filter((one) => matches(one, { since, workspace, ...filter })).length;
          const { totals, noisiest } = QUERIES.summarise(ledger, { since, workspace });
          expect(Object.values(totals)).toEqual(
            [undefined, 'prompted', 'refused', 'saved'].map((result) => count({ result })),
          );
          for (const { rule, stops } of noisiest) expect(stops).toBe(count({ rule }) - count({ rule, result: 'pass' }));
        }
        const distinct = (key) => [...new Set(kept.map((one) => one[key]))].sort();
        expect(QUERIES.listFacets(ledger)).toEqual({ agents: distinct('agent'), rules: distinct('rule') });
      };
      const all = calls.map((one, index) => ({ ...one, id: `v${index}` }));
      check(all);
      ledger.prune(cutoff);
      const kept = all.filter(({ id }) => ledger.verdict(id));
      expect(kept).toEqual(expect.arrayContaining(all.filter(({ at }) => at >= cutoff)));
      check(kept);
      ledger.prune(START + DAY);
      check([]);
    }),
  );
  fc.assert(property, { seed: 4, numRuns: 15, endOnFailure: true });
});

test('the overview ranks what was stopped first, once each, and leaves out what only a freeze refused', async () => {
  const rig = makeRig();
  await rig.repeat(2, 'npm test');
  await rig.attempt('npm publish', { answer: { kind: 'away' } });
  await rig.attempt('git reset --hard', { answer: APPROVE });
  freeze(rig.governor, 'claude');
  await rig.attempt('ls');
  const { totals, riskiest, missed, noisiest } = rig.governor.stores.ledger.read((ledger) =>
    QUERIES.summarise(ledger, {}),
  );
  expect(totals).toEqual({ calls: 5, prompts: 1, refusals: 2, snapshots: 1 });
  expect(riskiest.map(({ action }) => action)).toEqual(['git reset --hard', 'npm publish', 'npm test']);
  expect(missed.map(({ action }) => action)).toEqual(['npm publish']);
  expect(noisiest.map(({ rule }) => rule)).toEqual(['discard-dirty-tree', 'publish']);
});

test("trust history holds an agent's own marks, and a dip too brief for any sample to land on", async () => {
  const rig = makeRig();
  const history = (agent, since) =>
    rig.governor.stores.ledger.read((ledger) =>
      QUERIES.trustHistory(ledger, { agent, workspace: rig.sandbox.workspace, since, until: rig.governor.now() }),
    );
  await rig.attempt('npm test');
  rig.advance(DAY);
  await rig.attempt('rm -rf /');
  const dip = await rig.trust('ProcessExec');
  rig.advance(10);
  freeze(rig.governor);
  await unfreeze(rig.governor, 'claude', 'L3-Conditional');
  rig.advance(30 * DAY);

  const { lines, marks } = history('claude');
  expect(marks).toMatchObject([
    { kind: 'restore', level: 'L3-Conditional' },
    { kind: 'freeze', verdictId: null },
    { kind: 'violation', action: 'rm -rf /' },
  ]);
  expect(lines.ProcessExec.map(({ trust }) => trust)).toEqual([expect.closeTo(0.757), dip, expect.closeTo(0.752)]);
  expect(history('codex').marks.map(({ kind }) => kind)).toEqual(['freeze']);
  expect(history('claude', rig.governor.now() - DAY)).toMatchObject({
    marks: [],
    lines: { ProcessExec: [lines.ProcessExec.at(-1)] },
  });

  rig.governor.stores.ledger.read((ledger) => ledger.prune(rig.governor.now() + 1));
  expect(history('claude')).toMatchObject({ marks: [], lines: { ProcessExec: [] }, isPruned: true });
});

test('a long history is thinned to a few hundred points that keep its ends', () => {
  withLedger((ledger) => {
    const who = { agent: 'claude', workspace: '/shop' };
    const points = Array.from({ length: 3000 }, (_, step) => ({ at: START + step * MINUTE, trust: step / 3000 }));
    ledger.append(
      points.map(({ at, trust }) => ({ ...who, kind: 'trust', at, cause: 'Success', trust: { ReadOnly: trust } })),
    );
    const line = QUERIES.trustHistory(ledger, { ...who, until: points.at(-1).at }).lines.ReadOnly;
    expect([line.length, line[0], line.at(-1)]).toEqual([301, points[0], points.at(-1)]);
  });
});

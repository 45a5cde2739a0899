import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { relative } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { describeSession } from '../../src/core/sessions/timeline';
import { doesJust, rowsOf, sectionsOf } from '../../src/editor/undo/preview-rows';
import { SessionHistory } from '../../src/governor/sessions/history';
import { listSnapshots } from '../../src/workspace/history/snapshots';
import { belay } from '../support/belay.mjs';
import { lines, makeShop, ROWS, sql } from './rig.mjs';

/** Opens a call, and gives the function that ends it and gives the names of what it lost. */
async function openCall(shop, command = 'npx vitest run', session = 'one') {
  const action = { kind: 'shell', command, shell: 'bash' };
  const call = { ...shop.who(session), tool: 'shell', action, callId: randomUUID() };
  await shop.governor.govern(call, { via: 'hook' });
  return async () =>
    (await shop.governor.finish(call, 'success')).losses.flatMap(({ items }) =>
      items.map(({ path }) => relative(shop.workspace, path)),
    );
}

/** As the editor reports it: the command has run by the time that anyone reads it. */
async function inTerminal(shop, command, script = command) {
  await shop.person(script);
  await shop.governor.evidence.beginCommand(command, shop.workspace)();
}

function historyOf(shop) {
  const history = new SessionHistory(shop.belayHome);
  onTestFinished(() => history.close());
  return { history, ref: (session = 'one') => ({ agent: 'claude', session, workspace: shop.workspace }) };
}

test.each([
  'rm NOTES.md',
  'mv NOTES.md notes.txt && echo short > src/cart.js',
  'git restore src/cart.js',
  'git reset --hard',
  'git clean -f NOTES.md',
  'git stash',
  'git commit -qam mine',
  'git switch -qc mine',
])("`%s` in the editor's terminal during a call is no loss, and outlasts a rewind", async (command) => {
  const shop = makeShop();
  await shop.prompt();
  const end = await openCall(shop);
  shop.write({ 'results.txt': 'passed\n' });
  await inTerminal(shop, command);
  expect(await end()).toEqual([]);
  const { 'results.txt': made, ...theirs } = shop.state();
  expect(made).toBeDefined();
  expect((await shop.rewind()).failed).toEqual([]);
  expect(shop.state()).toEqual(theirs);
});

test("the person's command hides no loss that it does not explain", async () => {
  const shop = makeShop();
  await shop.prompt();
  const end = await openCall(shop);
  shop.run('rm NOTES.md .env');
  await inTerminal(shop, 'git restore src/cart.js');
  expect(await end()).toEqual(['.env', 'NOTES.md']);
});

test("what changes while a program of the person's runs too is told, and a rewind leaves it unless it is ticked", async () => {
  const shop = makeShop();
  await shop.prompt();
  const end = await openCall(shop);
  await inTerminal(shop, './tidy', 'rm NOTES.md; echo x > whose.txt');
  shop.write({ 'results.txt': 'passed\n' });
  expect(await end()).toEqual(['NOTES.md']);
  const plan = await shop.rewind({ dryRun: true });
  expect(sectionsOf(plan).map(({ heading, rows }) => [heading, ...rows.map(({ label }) => label)])).toEqual([
    ['Changed while its commands ran: may be yours', 'results.txt'],
    ['Left as it is', 'NOTES.md', 'whose.txt'],
  ]);
  const narrowed = await shop.rewind({ dryRun: true, replace: [shop.path('NOTES.md')] });
  const ticked = rowsOf(plan).filter(({ label }) => label !== 'whose.txt');
  expect([doesJust(narrowed, ticked), doesJust(plan, ticked)]).toEqual([true, false]);
  const { failed } = await shop.rewind({ replace: [shop.path('NOTES.md')], digest: narrowed.digest });
  expect(failed).toMatchObject([{ path: shop.path('whose.txt'), reason: expect.stringContaining('terminal') }]);
  expect(['NOTES.md', 'whose.txt', 'results.txt'].map(shop.exists)).toEqual([true, true, false]);
});

test.each([
  ['the agent, started before the prompt under another name', './my-agent', true],
  ['another agent', 'FOO=1 codex --full-auto', false],
  ["the call's own command", 'npx vitest run', false],
])("a terminal that runs %s is not the person's", async (_, command, isEarly) => {
  const shop = makeShop();
  await shop.prompt();
  const begin = () => shop.governor.evidence.beginCommand(command, shop.workspace);
  if (isEarly) await shop.person(begin).then(() => shop.prompt());
  const end = await openCall(shop);
  if (!isEarly) begin();
  shop.write({ 'results.txt': 'passed\n' });
  await end();
  expect(await shop.rewind()).toMatchObject({ removed: [shop.path('results.txt')], failed: [] });
});

test("the end of a call waits for the editor's evidence", async () => {
  const shop = makeShop();
  await shop.prompt();
  const end = await openCall(shop);
  shop.run('rm NOTES.md');
  const over = shop.governor.evidence.beginCommand('rm NOTES.md', shop.workspace);
  expect(await end()).toEqual([]);
  await over();
});

test('the end of a call waits for a discard in Source Control to name its files', async () => {
  const shop = makeShop();
  await shop.prompt();
  const end = await openCall(shop);
  const reported = shop.governor.evidence.expectReport();
  shop.run('rm NOTES.md');
  const ending = end();
  await shop.person(() => undefined);
  const noted = shop.governor.evidence.changed([shop.path('NOTES.md')]);
  reported();
  expect(await ending).toEqual([]);
  await noted;
});

test('a preview has a row for each branch and database, and one that is unticked stays', async () => {
  const shop = makeShop();
  shop.run(sql('data/shop.db', `create table orders(id); ${ROWS(60)}`));
  await shop.prompt();
  await shop.shell('git branch feature');
  await shop.unseen(sql('data/shop.db', 'delete from orders'));
  const plan = await shop.rewind({ dryRun: true });
  expect(sectionsOf(plan)).toMatchObject([
    { heading: 'Git', rows: [{ role: 'step', label: expect.stringContaining('feature is removed') }] },
    { heading: 'Databases', rows: [{ role: 'step', label: expect.stringContaining('orders (60 rows)') }] },
  ]);
  const [branch, database] = rowsOf(plan);
  expect(doesJust(await shop.rewind({ dryRun: true, keep: [database.name] }), [branch])).toBe(true);
  expect(doesJust(await shop.rewind({ dryRun: true, keep: [branch.name] }), [database])).toBe(true);
});

test('two sessions whose calls overlap each show the change as uncertain, and each can be rewound', async () => {
  const shop = makeShop();
  const { history, ref } = historyOf(shop);
  for (const session of ['one', 'two']) await shop.prompt(session);
  const ends = [await openCall(shop, 'make a', 'one'), await openCall(shop, 'make b', 'two')];
  shop.write({ 'whose.txt': 'x\n' });
  for (const end of ends) await end();
  for (const session of ['one', 'two'])
    expect(history.turns(ref(session))).toMatchObject([
      { summary: { canRewind: true }, changes: [{ isUncertain: true }] },
    ]);
});

test('a file that is kept for a session is kept in each of its turns, and a report has a point for each call', async () => {
  const shop = makeShop();
  const { history, ref } = historyOf(shop);
  for (const text of ['first', 'second']) {
    await shop.prompt();
    await shop.fileTool('a.txt', text);
  }
  await shop.unseen('for n in $(seq 25); do echo $n > a$n.html; done', 'one', 'npm run coverage');
  await shop.fileTool('z.txt', 'last');
  const turns = history.turns(ref()).map(({ summary }) => history.files({ ...ref(), turn: summary.id }));
  const keys = (await Promise.all(turns)).map(([file]) => file.key);
  expect(history.keysInTurns(ref(), shop.path('a.txt'))).toEqual(keys);

  const { stdout } = await belay(shop, ['report']);
  expect(stdout).toMatch(/added +z\.txt/);
  const [, point] = /call +(\w+) +npm run coverage +\[25 files\]/.exec(stdout);
  expect((await belay(shop, ['rewind', point, '--yes'])).code).toBe(0);
  expect([shop.read('a.txt'), shop.exists('a1.html'), shop.exists('z.txt')]).toEqual(['second', false, false]);
});

test("a session's totals are in its list, and this workspace's losses come before refusals in the status", async () => {
  const shop = makeShop();
  const { history } = historyOf(shop);
  await shop.prompt('one', 'Tidy');
  await shop.unseen('true', 'one', 'npm publish');
  await shop.unseen('rm NOTES.md; echo a > a');
  expect(history.withTotals(history.sessions()).map(describeSession)).toEqual([
    '1 turn · 2 calls · 2 files · 1 loss, 1 open · 1 refusal',
  ]);
  expect((await belay(shop, ['status'])).stdout).toMatch(/NOTES\.md[^]*Refused for want of a person[^]*npm publish/);
});

test('each undo and revert has a name of its own in the list', async () => {
  const shop = makeShop();
  await shop.prompt('one', 'Tidy');
  const { losses } = await shop.unseen('rm NOTES.md; echo a > a; echo b > b', 'one', 'make tidy');
  for (const name of ['a', 'b']) await shop.rewind({ paths: [shop.path(name)] });
  await shop.undo({ id: losses[0].id });
  const store = (await shop.governor.stores.workspaces()).existing();
  expect(listSnapshots(store, shop.workspace).map(({ description }) => description)).toEqual([
    'Undo: make tidy',
    'Revert b to before: Tidy',
    'Revert a to before: Tidy',
    'make tidy',
  ]);
});

test('after any order of restore, revert, rewind and undo, the loss and the turn agree with the disk', async () => {
  const LOST = ['NOTES.md', 'plan.md'];
  const steps = fc.constantFrom(
    'restore NOTES.md',
    'restore plan.md',
    'revert made.txt',
    'revert plan.md',
    'beside NOTES.md',
    'rewind',
    'undo',
    'undo the last',
  );
  const property = fc.asyncProperty(fc.array(steps, { minLength: 3, maxLength: 6 }), async (order) => {
    const shop = makeShop({ work: Object.fromEntries(LOST.map((name) => [name, lines(name)])) });
    const { history, ref } = historyOf(shop);
    await shop.prompt();
    const [{ id }] = (
      await shop.unseen(() => {
        for (const name of LOST) rmSync(shop.path(name));
        shop.write({ 'made.txt': 'x\n' });
      })
    ).losses;
    const from = history.turns(ref())[0].summary.id;
    let last;
    for (const step of order) {
      const [verb, name] = step.split(' ');
      const paths = name && [shop.path(name)];
      const result = await (step === 'undo the last'
        ? last && shop.undo({ id: last })
        : verb === 'rewind' || verb === 'revert'
          ? shop.rewind({ from, paths })
          : shop.undo({ id, paths, beside: verb === 'beside' }));
      last = result?.replaced ?? last;
      const gone = LOST.filter((each) => !shop.exists(each));
      const isOver = gone.length === 0 && !shop.exists('made.txt');
      const [{ summary, losses }] = history.turns(ref());
      expect(losses[0].state, step).toBe(gone.length > 0 ? 'open' : 'restored');
      if (gone.length > 0)
        expect(
          losses[0].items.map(({ path }) => path),
          step,
        ).toEqual(gone.map(shop.path));
      expect(summary.canRewind, step).toBe(!isOver);
      if (!isOver) expect(summary.isRewound, step).toBe(false);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 8, endOnFailure: true });
});

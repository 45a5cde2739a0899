// What the panel's queries cost on a ledger of 1,000,000 verdicts, and what they cost the hook calls made meanwhile.
// Filling the ledger takes minutes and about 2 GB. Name a folder to keep it in, and a later run uses it again.
// BENCH_VERDICTS sets a smaller size, in steps of 5,000.
import { execFile } from 'node:child_process';
import * as fs from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { loadSource } from '../lib/load-source.mjs';
import { addLongSession, LONG_SESSION_MODULES } from '../lib/long-session.mjs';
import { build, inProject } from '../lib/project.mjs';
import { median, timesOf } from '../lib/timing.mjs';

const VERDICTS = Number(process.env.BENCH_VERDICTS ?? 1_000_000);
const BATCH = 5000;
const DAY = 86_400_000;
const SPAN = 170 * DAY;
const BUDGET_MS = 300;
const RUNS = 7;
const HOOK_CALLS = 200;
const WORKSPACE = '/projects/shop';
const LONG_SESSION = { agent: 'claude', session: 'long', workspace: WORKSPACE };
const AGENTS = ['claude', 'claude', 'claude', 'codex', 'gemini'];
const EVERYDAY = [
  (n) => `cat src/components/checkout/step-${n}.tsx`,
  (n) => `grep -rn "applyDiscount${n}" src test --include='*.ts' | head -40`,
  (n) => `npm test -- test/orders/refund-${n}.test.ts --reporter=verbose 2>&1 | tail -60`,
  (n) => `echo "export const revision = ${n};" >> src/generated/revision.ts`,
  (n) => `git diff HEAD~1 -- src/orders/invoice-${n}.ts`,
];
const SCRIPT = (n) =>
  `python3 - <<'END'\n${`print(sum(order.total for order in orders if order.id > ${n}))\n`.repeat(12)}END`;
const STOPPED = [(n) => `git push --force origin main # ${n}`, (n) => `npm publish --tag build-${n}`];

const MODULES = [
  'ledger/ledger',
  'ledger/entries',
  'ledger/queries/reader',
  'governor/governor',
  'host/host',
  'hooks/handle',
  'storage/home',
  'storage/workers/client',
  ...LONG_SESSION_MODULES,
];

/** Real verdicts, appended as the governor appends them. One in 20 is a long script, and one in 50 is stopped. */
async function fill(code, governor, box) {
  const { Ledger, newVerdictId } = code;
  const preview = governor.previewer('claude', await governor.contextAt(box.workspace));
  const judged = new Map();
  for (const make of [...EVERYDAY, SCRIPT, ...STOPPED]) {
    judged.set(make, await preview({ kind: 'shell', command: make(0), shell: 'bash' }));
  }
  const ledger = new Ledger(governor.home.folder);
  const start = Date.now() - SPAN;
  const entriesOf = (n) => {
    const at = Math.round(start + (SPAN * n) / VERDICTS);
    const make = n % 50 === 0 ? STOPPED[(n / 50) % 2] : n % 20 === 1 ? SCRIPT : EVERYDAY[n % EVERYDAY.length];
    const who = { agent: n < 10 ? 'copilot' : AGENTS[(n >> 6) % AGENTS.length], workspace: WORKSPACE };
    const call = { session: `s${n >> 6}`, via: 'hook', cwd: WORKSPACE, tool: 'Bash', actionKind: 'shell' };
    const verdict = { ...judged.get(make), ...who, ...call, action: make(n), lossSummary: '' };
    const event = { at, verdictId: newVerdictId(at) };
    const isDeclined = n % 250 === 0;
    const trust = { [verdict.category]: 0.6 + (n % 3000) / 10_000 };
    return [
      { ...event, kind: 'verdict', verdict },
      verdict.allowed
        ? { ...event, kind: 'outcome', outcome: 'success' }
        : { ...event, kind: 'answer', answer: { kind: isDeclined ? 'declined' : 'approved', by: 'editor' } },
      ...(n % 2 === 0
        ? [{ ...event, ...who, kind: 'trust', cause: isDeclined ? 'PolicyViolation' : 'Success', trust }]
        : []),
    ];
  };
  for (let done = 0; done < VERDICTS; done += BATCH) {
    ledger.append(Array.from({ length: BATCH }, (_, at) => entriesOf(done + at)).flat());
  }
  ledger.close();
  addLongSession(code, governor.home.folder, LONG_SESSION, (n) => entriesOf(n)[0].verdict);
}

/** All that the Sessions page asks for when a session is opened: its turns, and then the latest one's calls and files. */
async function openSession(sessions) {
  const turns = await sessions.call('timeline', LONG_SESSION);
  const stretch = { ...LONG_SESSION, turn: turns.at(-1).id };
  const [{ calls }, files] = await Promise.all([
    sessions.call('turn', stretch, 20),
    sessions.call('files', stretch),
    sessions.call('git', stretch),
  ]);
  const total = turns.reduce((sum, turn) => sum + turn.calls, 0);
  if (total !== 5000 || calls.length !== 20 || !files[0]?.lines)
    throw new Error('The long session did not open whole.');
}

async function figuresOf(runs, work) {
  const times = await timesOf(runs, work);
  return { 'median ms': Number(median(times).toFixed(1)), 'worst ms': Number(Math.max(...times).toFixed(1)) };
}

function queriesAt(now) {
  const list = (selection) => ['listVerdicts', { workspace: WORKSPACE, ...selection, limit: 101 }];
  const trust = (since) => ['trustHistory', { agent: 'claude', workspace: WORKSPACE, since, until: now }];
  return {
    'first page': list({}),
    'a page half-way back': list({ before: VERDICTS }),
    'filter: agent, decision, 30 days': list({ agent: 'codex', result: 'code', since: now - 30 * DAY }),
    'filter: agent seen only at the start': list({ agent: 'copilot' }),
    'filter: rule, with no match': list({ rule: 'publish', result: 'deny' }),
    'filter: agent and category, no match': list({ agent: 'claude', category: 'PrivilegedOp' }),
    'filter: decision, no match': list({ result: 'deny' }),
    'search within a category, no match': list({ text: 'refund', category: 'ReadOnly' }),
    'search: common word': list({ text: 'refund' }),
    'search: no match, so every verdict is read': list({ text: 'terraform' }),
    "search: a rule's name": list({ text: 'protected branch' }),
    'filter: a session': list({ session: 's3' }),
    'filter: a repository with no verdict': list({ workspace: '/projects/other' }),
    'filter choices': ['listFacets'],
    'overview: 7 days': ['summarise', { since: now - 7 * DAY }],
    'overview: all time': ['summarise', {}],
    'overview of one repository: 7 days': ['summarise', { since: now - 7 * DAY, workspace: WORKSPACE }],
    'overview of one repository: all time': ['summarise', { workspace: WORKSPACE }],
    'trust chart: 24 hours': trust(now - DAY),
    'trust chart: all time': trust(undefined),
  };
}

await build();
const code = await loadSource('panel', MODULES);
const box = makeSandbox();
const env = { ...box.env, ...(process.argv[2] && { BELAY_HOME: resolve(process.argv[2]) }) };
const governor = new code.Governor(code.findHome(env));
const host = new code.Host(governor, 'editor', code.handleHook);
const newReader = () => code.ledgerReader(inProject('dist', 'query-worker.js'), governor.home.folder);
const reader = newReader();
const newSessionReader = () =>
  new code.WorkerClient(inProject('dist', 'session-worker.js'), { name: 'The reader', data: governor.home.folder });
const sessions = newSessionReader();
try {
  box.commit({ 'README.md': '# Shop\n' });
  if (!fs.existsSync(join(governor.home.folder, 'ledger.db'))) await fill(code, governor, box);
  const queries = queriesAt(Date.now());
  console.log(`${(await reader.call('summarise', {})).totals.calls.toLocaleString('en-US')} verdicts`);

  const figures = {};
  figures['first page, starting the worker'] = await figuresOf(RUNS, async () => {
    const fresh = newReader();
    await fresh.call(...queries['first page']);
    fresh.dispose();
  });
  for (const [name, query] of Object.entries(queries))
    figures[name] = await figuresOf(RUNS, () => reader.call(...query));
  figures['the list of sessions'] = await figuresOf(RUNS, () => sessions.call('sessionList', WORKSPACE, 200));
  figures['opening a session of 5,000 calls'] = await figuresOf(RUNS, () => openSession(sessions));
  figures['the same, starting the worker'] = await figuresOf(RUNS, async () => {
    const fresh = newSessionReader();
    await openSession(fresh);
    fresh.dispose();
  });
  console.table(figures);
  const slow = Object.keys(figures).filter((name) => figures[name]['median ms'] > BUDGET_MS);
  console.log(
    slow.length === 0 ? `Every median is under ${BUDGET_MS} ms.` : `Over ${BUDGET_MS} ms: ${slow.join('; ')}.`,
  );

  const scan = "SELECT count(*) FROM events WHERE kind = 'verdict' AND body LIKE '%terraform%'";
  const scans = await timesOf(3, () => governor.stores.ledger.read(({ database }) => database.get(scan)));
  console.log(`Baseline, one search of the events themselves: ${Math.round(median(scans))} ms.`);

  await host.listen([box.workspace]);
  const payload = JSON.stringify({
    hook_event_name: 'PreToolUse',
    session_id: 'bench',
    cwd: box.workspace,
    tool_name: 'Bash',
    tool_input: { command: 'git status' },
  });
  const inHost = () =>
    code.handleHook('claude', payload, { governor, asker: host.asker, signal: new AbortController().signal });
  const wholeHook = () => {
    const running = promisify(execFile)(process.execPath, [inProject('dist', 'cli.js'), 'hook', 'claude'], { env });
    running.child.stdin.end(payload);
    return running;
  };
  const hooks = {};
  const timeHooks = async (when) => {
    hooks[`in the host, ${when}`] = await figuresOf(HOOK_CALLS, () => inHost().then(() => new Promise(setImmediate)));
    hooks[`the whole hook process, ${when}`] = await figuresOf(HOOK_CALLS / 10, wholeHook);
  };
  await inHost();
  await timeHooks('panel idle');
  let isQuerying = true;
  const querying = (async () => {
    while (isQuerying) await Promise.all(Object.values(queries).map((query) => reader.call(...query)));
  })();
  await timeHooks('panel querying without pause');
  isQuerying = false;
  await querying;
  console.table(hooks);
} finally {
  reader.dispose();
  sessions.dispose();
  await host.close();
  governor.close();
  box.remove();
}

// How fast a long ledger is exported, in how much memory, and for how long that holds up the thread that asked.
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { loadSource } from '../lib/load-source.mjs';
import { build, inProject } from '../lib/project.mjs';

const ENTRIES = Number(process.env.EXPORT_ENTRIES ?? 100_000);
const COLLECTOR = `
  const server = http.createServer((request, response) => request.resume().on('end', () => response.end()));
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));
  process.stdin.resume().on('end', () => process.exit());`;

await build();
const { Governor, findHome, WorkerClient, readProgress } = await loadSource('export', [
  'governor/governor',
  'storage/home',
  'storage/workers/client',
  'ledger/export-progress',
]);
const sandbox = makeSandbox();
const collector = spawn(process.execPath, ['-e', COLLECTOR], { stdio: ['pipe', 'pipe', 'inherit'] });
try {
  const url = `http://127.0.0.1:${parseInt((await once(collector.stdout, 'data'))[0])}`;
  const governor = new Governor(findHome(sandbox.env));
  const preview = governor.previewer('claude', await governor.contextAt(sandbox.workspace));
  const judged = await preview({ kind: 'shell', command: 'npm test', shell: 'bash' });
  const call = (_, index) => {
    const [at, verdictId] = [Date.now(), `${performance.now()}-${index}`];
    const verdict = { ...judged, agent: 'claude', session: 'one', workspace: sandbox.workspace, action: 'npm test' };
    return [
      { kind: 'verdict', at, verdictId, verdict },
      { kind: 'outcome', at, verdictId, outcome: 'success' },
    ];
  };
  for (let done = 0; done < ENTRIES; done += 1000)
    governor.stores.ledger.write(() => ({ entries: Array.from({ length: 500 }, call).flat() }));
  governor.close();

  const memory = new Map();
  const sampler = setInterval(() => {
    const tenth = Math.floor((10 * readProgress(sandbox.belayHome, url).seq) / ENTRIES);
    memory.set(tenth, Math.round(process.memoryUsage.rss() / 2 ** 20));
  }, 50);
  const delay = monitorEventLoopDelay({ resolution: 1 });
  delay.enable();
  const start = performance.now();
  const worker = new WorkerClient(inProject('dist', 'export-worker.js'), { name: 'Export', data: sandbox.belayHome });
  const { sent, fault } = await worker.call('sendOnce', url);
  const seconds = ((performance.now() - start) / 1000).toFixed(1);
  clearInterval(sampler);
  await worker.close();
  if (fault) throw new Error(fault);
  console.log(`Sent ${sent} entries in ${seconds} s. The longest stall was ${Math.round(delay.max / 1e6)} ms.`);
  console.log(`Resident MB after each tenth: ${[...memory.values()].join(', ')}`);
} finally {
  collector.stdin.end();
  sandbox.remove();
}

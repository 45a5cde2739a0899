// An agent that the test works through the bridge itself. It runs nothing.
// It reports each line that it reads as `_test/heard`, and obeys the `_test/*` notifications.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const notify = (method, params) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', method, params })}\n`);

const ORDERS = {
  /** Each chunk is base64, and is written by itself. */
  async '_test/write'({ chunks }) {
    for (const chunk of chunks) {
      process.stdout.write(Buffer.from(chunk, 'base64'));
      if (chunks.length > 1) await sleep(10);
    }
  },
  async '_test/flood'({ count, bytes }) {
    const text = 'x'.repeat(bytes);
    for (let at = 0; at < count; at++) if (!notify('_test/drop', { at, text })) await once(process.stdout, 'drain');
  },
  '_test/describe': () => notify('_test/description', { pid: process.pid, env: process.env, argv: process.argv }),
  '_test/crash': ({ stderr }) => process.stderr.write(stderr, () => process.exit(3)),
  /** From here on it ignores SIGTERM and the end of its input, and so does a child in a session of its own. */
  '_test/dig-in'() {
    const digIn = `process.on('SIGTERM', () => {}); setTimeout(() => {}, 120000); console.log()`;
    const child = spawn(process.execPath, ['-e', digIn], { detached: true });
    process.on('SIGTERM', () => {});
    child.stdout.once('data', () => notify('_test/dug-in', { pids: [process.pid, child.pid] }));
  },
  /** Stops reading until SIGUSR2. */
  '_test/stall'() {
    const timer = setTimeout(() => {}, 120_000);
    lines.pause();
    process.once('SIGUSR2', () => {
      clearTimeout(timer);
      lines.resume();
    });
  },
  '_test/drop'() {},
};

const lines = createInterface({ input: process.stdin }).on('line', (line) => {
  const { method, params } = JSON.parse(line);
  if (Object.hasOwn(ORDERS, method)) ORDERS[method](params);
  else notify('_test/heard', { line });
});

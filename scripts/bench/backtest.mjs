// Has `belay backtest` read ever larger transcripts, up to 1 GB, and prints its peak memory beside Node's alone.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeSandbox } from '../../test/support/sandbox.mjs';
import { inProject } from '../lib/project.mjs';

const SIZES_MB = [100, 300, 1000];
const MAX_GROWTH = 1.5;
const RESULT = 'a line of output from a tool, much like any other\n'.repeat(150);
const PRINT_PEAK = `data:text/javascript,process.on('exit', () => console.error(process.resourceUsage().maxRSS))`;

const commands = readFileSync(inProject('test', 'data', 'commands', 'open.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line))
  .filter(({ expect }) => expect === 'pass');

const sandbox = makeSandbox();
const file = join(sandbox.temp, 'session.jsonl');

function exchange(index) {
  const id = `toolu_${index}`;
  const path = sandbox.path(`src/file-${index}.js`);
  const [name, input] = [
    ['Bash', { command: commands[Math.floor(index / 3) % commands.length].command }],
    ['Read', { file_path: path }],
    ['Edit', { file_path: path, old_string: 'one', new_string: 'two' }],
  ][index % 3];
  const entry = (type, block) =>
    JSON.stringify({ type, cwd: sandbox.workspace, timestamp: new Date(), message: { content: [block] } });
  const result = { type: 'tool_result', tool_use_id: id, content: RESULT };
  return `${entry('assistant', { type: 'tool_use', id, name, input })}\n${entry('user', result)}\n`;
}

function measure(...args) {
  const began = performance.now();
  const options = { env: sandbox.env, encoding: 'utf8' };
  const { status, stdout, stderr } = spawnSync(process.execPath, ['--import', PRINT_PEAK, ...args], options);
  assert.equal(status, 0, stderr);
  return { stdout, seconds: (performance.now() - began) / 1000, peakMb: Math.round(Number(stderr) / 1024) };
}

try {
  sandbox.commit({ 'src/app.js': 'app\n' });
  console.log(`Node alone: ${measure('-e', '0').peakMb} MB`);
  let [calls, bytes] = [0, 0];
  const peaks = SIZES_MB.map((size) => {
    while (bytes < size * 1e6) {
      const batch = Array.from({ length: 100 }, () => exchange(calls++)).join('');
      appendFileSync(file, batch);
      bytes += batch.length;
    }
    const { stdout, seconds, peakMb } = measure(inProject('dist', 'cli.js'), 'backtest', file, '--json');
    assert.equal(JSON.parse(stdout).calls, calls);
    console.log(`${size} MB in one file, ${calls} calls: ${seconds.toFixed(1)} s, peak ${peakMb} MB`);
    return peakMb;
  });
  assert.ok(peaks.at(-1) <= MAX_GROWTH * peaks[0], 'Memory grew with the size of the transcripts.');
} finally {
  sandbox.remove();
}

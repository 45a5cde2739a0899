import { once } from 'node:events';
import { launch } from './project.mjs';

const running = new Set();

function kill(child) {
  if (!running.delete(child)) return;
  try {
    process.kill(process.platform === 'win32' ? child.pid : -child.pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

// A group of its own does not get the terminal's Ctrl+C, so it has to be passed on.
process.once('exit', () => running.forEach(kill));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.once(signal, () => {
    running.forEach(kill);
    if (process.listenerCount(signal) === 0) process.kill(process.pid, signal);
  });
}

/**
 * Starts a command in its own process group, which ends with it, with `stop()`, or with this process.
 * `output()` is what it has printed so far, and `exited` gives its exit code and all that it printed.
 */
export function startGroup(command, options) {
  const child = launch(command, { stdio: ['ignore', 'pipe', 'pipe'], ...options, detached: true });
  if (child.pid !== undefined) running.add(child);
  const chunks = [];
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => chunks.push(chunk));
  const output = () => Buffer.concat(chunks).toString();
  child.once('exit', () => {
    kill(child);
    // A descendant that left the group may still hold the pipes open.
    setTimeout(() => [child.stdout, child.stderr].forEach((stream) => stream.destroy()), 1000).unref();
  });
  const exited = once(child, 'close').then(([code]) => ({ code, output: output() }));

  /** Resolves with the match once the output matches, and rejects if the command ends or time runs out first. */
  function waitForOutput(pattern, timeoutMs = 90_000) {
    return new Promise((resolve, reject) => {
      const fail = (why) => reject(new Error(`${command.join(' ')} ${why} before printing ${pattern}:\n${output()}`));
      function check() {
        const match = pattern.exec(output());
        if (!match) return;
        for (const stream of [child.stdout, child.stderr]) stream.off('data', check);
        resolve(match);
      }
      for (const stream of [child.stdout, child.stderr]) stream.on('data', check);
      check();
      exited.then(() => fail('ended'), reject);
      setTimeout(fail, timeoutMs, 'ran out of time').unref();
    });
  }

  function stop() {
    kill(child);
    return exited;
  }

  return { child, output, exited, waitForOutput, stop };
}

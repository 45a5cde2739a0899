// Belay's plugin, format 2. Belay rewrites this file, and `belay uninstall` removes it.
import { spawn } from 'node:child_process';
import { existsSync, lstatSync, readdirSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';

const HOOK = '@HOOK@';

/** Sends one event to Belay, in Claude Code's form: to a host if one answers, or else to the hook. Rejects if neither does. */
async function callHook(fields, signal) {
  const payload = JSON.stringify(fields);
  const { reply, failedSocket } = await askHosts(payload, signal);
  signal?.throwIfAborted();
  return JSON.parse((reply ?? (await runHook(fields, payload, failedSocket, signal))).trim() || '{}');
}

/** The host passes the call on if another has the folder open. */
async function askHosts(payload, signal) {
  for (const id of hostIds()) {
    const socketPath = HOOK.socket.join(id);
    const failure = (error) => {
      if (error.isSilence) markStuck(id);
      return { failedSocket: socketPath };
    };
    try {
      // A host that was stopped would otherwise judge the call once more when it goes on.
      await send({ socketPath, path: HOOK.aliveRoute }, HOOK.aliveWithinMs, signal);
    } catch (error) {
      if (error.isSilence) return failure(error);
      continue;
    }
    return send({ socketPath, path: HOOK.route, method: 'POST' }, HOOK.stuckAfterMs, signal, payload).then(
      (reply) => ({ reply }),
      failure,
    );
  }
  return {};
}

function hostIds() {
  try {
    // Another user could have made the folder first, if it is the one in /tmp.
    const stats = lstatSync(HOOK.hosts);
    if (!stats.isDirectory() || stats.uid !== (process.getuid?.() ?? stats.uid)) return [];
    return readdirSync(HOOK.hosts)
      .flatMap((name) => (name.startsWith(HOOK.hostPrefix) && name.endsWith('.json') ? name.slice(0, -5) : []))
      .filter((id) => !existsSync(join(HOOK.hosts, `${id}.stuck`)));
  } catch {
    return [];
  }
}

function markStuck(id) {
  try {
    writeFileSync(join(HOOK.hosts, `${id}.stuck`), '');
  } catch {
    // The next call then waits for that host once more.
  }
}

/** Only a whole answer counts, since an empty one means that Belay has no objection. */
function send(options, silenceMs, signal, payload) {
  return new Promise((resolve, reject) => {
    let timer;
    const end = (settle, value) => {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
      settle(value);
      call.destroy();
    };
    const fail = (error) => end(reject, error);
    const cancel = () => fail(signal.reason);
    const listen = () => {
      clearTimeout(timer);
      timer = setTimeout(fail, silenceMs, Object.assign(new Error('The host is silent.'), { isSilence: true }));
    };
    const call = request({ ...options, agent: false }, (response) => {
      const chunks = [];
      response.on('data', (chunk) => (chunks.push(chunk), listen())).on('error', fail);
      response.on('end', () =>
        response.complete && response.statusCode < 300
          ? end(resolve, Buffer.concat(chunks).toString())
          : fail(new Error('The host did not answer.')),
      );
    });
    call.on('error', fail).end(payload);
    listen();
    if (signal?.aborted) cancel();
    else signal?.addEventListener('abort', cancel);
  });
}

function runHook({ hook_event_name }, payload, failedSocket, signal) {
  const quoted = (text) => (process.platform === 'win32' ? `"${text}"` : `'${text.replaceAll("'", `'\\''`)}'`);
  const command = failedSocket ? `${HOOK.command} ${quoted(failedSocket)}` : HOOK.command;
  return new Promise((resolve, reject) => {
    const child = spawn(command, { shell: true, windowsHide: true, timeout: HOOK.timeoutMs, signal });
    const output = { stdout: [], stderr: [] };
    const textOf = (name) => Buffer.concat(output[name]).toString().trim();
    for (const name of Object.keys(output)) child[name].on('data', (chunk) => output[name].push(chunk));
    // A request must not go on waiting for the person once the agent has gone.
    const withdraw = () => hook_event_name === 'PreToolUse' && child.kill();
    process.once('exit', withdraw);
    child.on('error', reject).on('close', (code) => {
      process.off('exit', withdraw);
      if (code === 0) resolve(textOf('stdout'));
      else reject(new Error(textOf('stderr') || `it ended with ${code ?? 'a signal'}`));
    });
    // A hook that stops reading says why by its exit code.
    child.stdin.on('error', () => undefined).end(payload);
  });
}

/** Why the call must not run, if it must not. A hook that fails stops the call too. */
async function refusalOf(call, signal) {
  try {
    const reply = await callHook({ hook_event_name: 'PreToolUse', ...call }, signal);
    return reply.hookSpecificOutput?.permissionDecisionReason;
  } catch (error) {
    if (signal?.aborted) return 'This call did not run, because it was cancelled.';
    return `This call did not run, because Belay could not check it: ${error.message}. The person can run belay doctor.`;
  }
}

/** Reports any other event. Gives what the model should read, and passes what is for the person to `warn`. */
async function report(event, fields, warn) {
  try {
    const reply = await callHook({ hook_event_name: event, ...fields });
    if (reply.systemMessage) warn(reply.systemMessage);
    return reply.hookSpecificOutput?.additionalContext;
  } catch (error) {
    warn(`Belay's hook failed: ${error.message}`);
    return undefined;
  }
}

const paragraphs = (...texts) => texts.filter(Boolean).join('\n\n');

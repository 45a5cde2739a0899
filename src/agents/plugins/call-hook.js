// Belay's plugin, format 1. Belay rewrites this file, and `belay uninstall` removes it.
import { spawn } from 'node:child_process';

const HOOK = '@HOOK@';

/** Sends one event to Belay's hook, in Claude Code's form. Rejects unless the hook answers. */
function callHook(payload, signal) {
  return new Promise((resolve, reject) => {
    const child = spawn(HOOK.command, { shell: true, windowsHide: true, timeout: HOOK.timeoutMs, signal });
    const output = { stdout: [], stderr: [] };
    const textOf = (name) => Buffer.concat(output[name]).toString().trim();
    for (const name of Object.keys(output)) child[name].on('data', (chunk) => output[name].push(chunk));
    // A request must not go on waiting for the person once the agent has gone.
    const withdraw = () => payload.hook_event_name === 'PreToolUse' && child.kill();
    process.once('exit', withdraw);
    child.on('error', reject).on('close', (code) => {
      process.off('exit', withdraw);
      if (code === 0) resolve(textOf('stdout'));
      else reject(new Error(textOf('stderr') || `it ended with ${code ?? 'a signal'}`));
    });
    // A hook that stops reading says why by its exit code.
    child.stdin.on('error', () => undefined).end(JSON.stringify(payload));
  }).then((text) => JSON.parse(text || '{}'));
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

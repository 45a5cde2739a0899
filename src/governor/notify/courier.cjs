// Delivers one notification, in a process that outlives the hook and that nothing waits for.
const { spawn } = require('node:child_process');
const { rmSync, writeFileSync } = require('node:fs');

const { BELAY_DELIVERY, ...env } = process.env;
delete env.ELECTRON_RUN_AS_NODE;
const { desktop, command, post, timeout, failureFile } = JSON.parse(BELAY_DELIVERY);

function run({ argv: [program, ...args], input = '', variables }) {
  return new Promise((resolve, reject) => {
    const options = { env: { ...env, ...variables }, stdio: ['pipe', 'ignore', 'ignore'], windowsHide: true };
    const child = spawn(program, args, { ...options, signal: AbortSignal.timeout(timeout), killSignal: 'SIGKILL' });
    child.on('error', reject).on('exit', (code) => (code === 0 ? resolve() : reject(new Error(`exit code ${code}`))));
    child.stdin.on('error', () => {}).end(input);
  });
}

async function send({ url, headers, body }) {
  const signal = AbortSignal.timeout(timeout);
  const { ok, status } = await fetch(url, { method: 'POST', headers, body, signal, redirect: 'manual' });
  if (!ok) throw new Error(`HTTP status ${status}`);
}

/** Says why a delivery failed. An address may be a secret, so no error's own text is passed on whole. */
const failureOf = (name, delivery) =>
  delivery.then(
    () => [],
    (error) => {
      const cause = /Abort|Timeout/.test(error.name) ? 'no answer in time' : (error.cause?.code ?? error.code);
      return [`${name} (${cause ?? error.message.replace(/\w+:\/\/\S+/g, 'the address')})`];
    },
  );

async function deliver() {
  // Many machines have no desktop, and that is no fault.
  const shown = desktop && run(desktop).catch(() => {});
  const failures = await Promise.all([
    command ? failureOf(command.argv[0], run(command)) : [],
    post ? failureOf(new URL(post.url).host, send(post)) : [],
  ]);
  const failed = failures.flat().join(' or ');
  if (failed) writeFileSync(failureFile, failed, { mode: 0o600 });
  else if (command || post) rmSync(failureFile, { force: true });
  await shown;
}

deliver().finally(() => process.exit());

// Runs inside the extension host. Each *.cases.cjs beside it exports its cases by name, and they run in order.
const { readdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');

const CASE_TIMEOUT_MS = 60_000;

async function timeOut() {
  await sleep(CASE_TIMEOUT_MS, undefined, { ref: false });
  throw new Error('The case ran out of time.');
}

exports.run = async () => {
  const files = readdirSync(__dirname).filter((file) => file.endsWith('.cases.cjs'));
  const results = [];
  for (const [name, body] of files.flatMap((file) => Object.entries(require(join(__dirname, file))))) {
    try {
      await Promise.race([body(), timeOut()]);
      results.push({ name });
    } catch (error) {
      results.push({ name, failure: error?.stack ?? String(error) });
    }
  }
  writeFileSync(process.env.BELAY_TEST_RESULTS, JSON.stringify(results));
};

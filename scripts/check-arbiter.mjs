// Checks the score against outputs of kirino's arbiter, which may not be copied into this project.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

const vectors = JSON.parse(readFileSync(new URL('../../shared/data/arbiter-vectors.json', import.meta.url), 'utf8'));
const contents = ['anomaly', 'levels', 'score', 'trust'].map((name) => `export * from './${name}';`).join('');
const resolveDir = fileURLToPath(new URL('../src/core/arbiter', import.meta.url));
const [bundle] = buildSync({
  stdin: { contents, resolveDir },
  bundle: true,
  platform: 'node',
  format: 'esm',
  write: false,
}).outputFiles;
const arbiter = await import(`data:text/javascript,${encodeURIComponent(bundle.text)}`);
const defaults = { weights: arbiter.DEFAULT_WEIGHTS, bands: arbiter.DEFAULT_BANDS };

function assertMatches(actual, expected, path) {
  if (typeof expected === 'number') {
    assert.ok(Math.abs(actual - expected) <= vectors.tolerance, `${path}: ${actual}, expected ${expected}`);
  } else if (typeof expected === 'object' && expected !== null) {
    for (const [key, value] of Object.entries(expected)) assertMatches(actual?.[key], value, `${path}.${key}`);
  } else {
    assert.equal(actual, expected, `${path}: ${actual}, expected ${expected}`);
  }
}

function checkCase({ delegator, scope, steps, trust = arbiter.STARTING_TRUST.strict }) {
  let detector = arbiter.NEW_DETECTOR;
  for (const [index, { op, category, resource, outcome, deviation, repeat = 1, expect = {} }] of steps.entries()) {
    let verdict;
    for (let run = 0; run < repeat; run++) {
      if (op === 'feedback') {
        trust = arbiter.applyFeedback(trust, { kind: outcome, deviation });
        continue;
      }
      assert.equal(op, 'authorize');
      detector = arbiter.observe(detector, category);
      const resources = resource ? [resource] : [];
      const scored = arbiter.score(
        { delegator, category, resources, trust, scope, anomaly: arbiter.anomalyOf(detector) },
        defaults,
      );
      verdict = {
        ...scored,
        allowed: arbiter.DECISION_AT[scored.level] === 'pass',
        mitigation: arbiter.mitigationAt(scored.level, 30),
      };
    }
    assertMatches({ verdict, trust }, expect, `step ${index}`);
  }
}

const checks = [
  ...vectors.cases.map((vector) => [vector.id, () => checkCase(vector)]),
  ...vectors.bands.map(({ risk, level }) => [
    `risk ${risk}`,
    () => assert.equal(arbiter.levelForRisk(risk, defaults.bands), level),
  ]),
];
const failed = checks.filter(([name, check]) => {
  try {
    check();
    return false;
  } catch (error) {
    console.error(`${name}: ${error.message}`);
    return true;
  }
});
console.log(`${vectors.cases.length} cases and ${vectors.bands.length} band probes`);
console.log(`arbiter: ${checks.length - failed.length} passed, ${failed.length} failed`);
process.exitCode = failed.length > 0 ? 1 : 0;

import * as fs from 'node:fs';
import { relative } from 'node:path';
import { dependencyCommand, inProject, readJson, root, succeeds } from './project.mjs';

/** The folders of test/ that `npm test` leaves to `npm run test:slow`. */
export const SLOW_AREAS = ['journal', 'workspace', 'databases', 'faults'];

/** Counts the checks of one run. Under CI, a skipped check is a failed one. */
export class TestRun {
  #passed = 0;
  #failed = [];
  #skipped = [];

  skip(name, why) {
    this.#skipped.push(`${name}: ${why}`);
  }

  async check(name, command) {
    console.log(`== ${name}`);
    if (await succeeds(command)) this.#passed++;
    else this.#failed.push(name);
  }

  /** Runs one Vitest project, and counts each of its tests. `prefix` goes before the command. */
  async vitest(project, { args = [], prefix = [], env = {} } = {}) {
    console.log(`\n== ${project} tests`);
    const report = inProject('test-results', `${project}.json`);
    fs.rmSync(report, { force: true });
    const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${report}`];
    const command = [...prefix, ...dependencyCommand('vitest'), 'run', '--project', project, ...reporters, ...args];
    const succeeded = await succeeds(command, { env: { ...process.env, ...env } });
    const failedBefore = this.#failed.length;
    if (fs.existsSync(report)) for (const file of readJson(report).testResults) this.#countFile(file);
    if (!succeeded && this.#failed.length === failedBefore) this.#failed.push(`${project} tests: Vitest failed`);
  }

  #countFile({ name, status, assertionResults: tests }) {
    const file = relative(root, name);
    // A file fails with no failed test when it cannot load or its set-up throws.
    if (status === 'failed' && !tests.some((test) => test.status === 'failed')) return void this.#failed.push(file);
    for (const test of tests) {
      if (test.status === 'passed') this.#passed++;
      else if (test.status === 'failed') this.#failed.push(`${file}: ${test.fullName}`);
      else this.skip(file, test.fullName);
    }
  }

  /** Prints the summary, and returns the exit code. */
  finish({ skipsFail = Boolean(process.env.CI) } = {}) {
    console.log();
    for (const name of this.#skipped) console.log(`!!! SKIPPED ${name}`);
    for (const name of this.#failed) console.log(`!!! FAILED ${name}`);
    const failed = this.#failed.length + (skipsFail ? this.#skipped.length : 0);
    if (skipsFail && this.#skipped.length > 0) console.log('Under CI, a skipped check counts as failed.');
    console.log(`${this.#passed} passed, ${failed} failed`);
    return failed === 0 ? 0 : 1;
  }
}

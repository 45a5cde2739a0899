import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { runTests } from '@vscode/test-electron';
import { makeProfile } from '../../scripts/lib/editor-profile.mjs';
import { inProject, readJson, root } from '../../scripts/lib/project.mjs';
import { startEditor } from './editor.mjs';

const SUITE = inProject('test', 'editor', 'host-suite', 'index.cjs');
const SUITE_TIMEOUT_MS = 240_000;

function runOnDesktop(sandbox, env) {
  return runTests({
    vscodeExecutablePath: process.env.BELAY_TEST_DESKTOP,
    extensionDevelopmentPath: root,
    extensionTestsPath: SUITE,
    extensionTestsEnv: { ...sandbox.env, CLAUDE_CONFIG_DIR: undefined, ...env },
    launchArgs: [sandbox.workspace, '--use-inmemory-secretstorage', ...makeProfile(join(sandbox.root, 'editor')).flags],
  });
}

async function runInCodeServer(sandbox, env) {
  const editor = await startEditor(sandbox, { env });
  try {
    const remote = (path) => `vscode-remote://${new URL(editor.origin).host}${pathToFileURL(path).pathname}`;
    const log = [];
    let finish;
    const ended = new Promise((resolve) => (finish = resolve));
    setTimeout(finish, SUITE_TIMEOUT_MS, 'a timeout').unref();
    // The workbench calls these two globals, where they exist, during a test run.
    await editor.page.exposeFunction('codeAutomationLog', (_level, words) => log.push(words.join(' ')));
    await editor.page.exposeFunction('codeAutomationExit', finish);
    const payload = Object.entries({ extensionDevelopmentPath: remote(root), extensionTestsPath: remote(SUITE) });
    await editor.open({ payload: JSON.stringify(payload) });
    const ending = await ended;
    if (ending !== 0) throw new Error(`The extension-host suite ended with ${ending}:\n${log.join('\n')}`);
  } finally {
    await editor.close();
  }
}

/** Runs test/editor/host-suite on the sandbox's workspace, and returns each case's `name` and any `failure`. */
export async function runHostSuite(sandbox) {
  const env = { BELAY_TEST_RESULTS: join(sandbox.root, 'results.json') };
  await (process.env.BELAY_TEST_DESKTOP ? runOnDesktop : runInCodeServer)(sandbox, env);
  return readJson(env.BELAY_TEST_RESULTS);
}

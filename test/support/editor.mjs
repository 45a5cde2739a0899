import { basename, join } from 'node:path';
import { chromium } from 'playwright-core';
import { findChromium } from '../../scripts/lib/browser.mjs';
import { makeProfile, startCodeServer } from '../../scripts/lib/editor-profile.mjs';
import { pinnedCodeServer } from '../../scripts/lib/tool-cache.mjs';
import { vsixFile } from '../../scripts/lib/vsix.mjs';
import { START_TIMEOUT_MS, workbench } from './workbench.mjs';

const TEST_SETTINGS = {
  'git.enabled': false,
  // Or the extension host scans every process for open ports, every two seconds.
  'remote.autoForwardPortsSource': 'output',
  'remote.autoForwardPorts': false,
  'workbench.reduceMotion': 'on',
  // VS Code focuses a webview by a message sent 50 ms late, which would close a palette opened in between.
  'workbench.quickOpen.closeOnFocusLost': false,
};

/** A headless browser, signed in to a code-server. The caller must await `browser.close()`. */
export async function signIn({ origin, password }) {
  const args = ['--disable-gpu', '--disable-quic'];
  const browser = await chromium.launch({ executablePath: findChromium(), args });
  const context = await browser.newContext({ viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  await page.request.post(`${origin}/login`, { form: { password }, maxRedirects: 0 });
  return { browser, page };
}

/**
 * Real VS Code with a clean profile, in the sandbox's environment, with nothing opened yet.
 * The caller must await `close()`.
 */
export async function startEditor(sandbox, { vsix, env, settings, askForTrust = false } = {}) {
  const profile = makeProfile(join(sandbox.root, 'editor'), { ...TEST_SETTINGS, ...settings });
  const server = await startCodeServer({
    command: pinnedCodeServer,
    profile,
    vsix,
    env: { ...sandbox.env, ...env },
    flags: askForTrust ? [] : ['--disable-workspace-trust'],
  });
  const { browser, page } = await signIn(server).catch(async (error) => {
    await server.stop();
    throw error;
  });
  const consoleErrors = [];
  page.on('console', (message) => {
    // code-server lacks the signing module, and the workbench does without it.
    const harmless = basename(message.location().url).startsWith('vsda') || message.text().includes('vsda');
    if (message.type() === 'error' && !harmless) consoleErrors.push(message.text());
  });

  return {
    ...workbench(page),
    origin: server.origin,
    /** Errors on the browser's console so far, CSP violations among them. */
    consoleErrors,
    /** Another window, on the same server. */
    async openWindow(query) {
      const other = await page.context().newPage();
      await other.goto(`${server.origin}/?${new URLSearchParams(query)}`);
      return workbench(other);
    },
    open: (query) => page.goto(`${server.origin}/?${new URLSearchParams({ folder: sandbox.workspace, ...query })}`),
    async close() {
      await browser.close();
      await server.stop();
    },
  };
}

/** Installs the packaged Belay, opens the sandbox's workspace, and waits for Belay. Slow: share one per file. */
export async function openEditor(sandbox, options) {
  const editor = await startEditor(sandbox, { vsix: vsixFile, ...options });
  try {
    await editor.open();
    await editor.status.waitFor({ timeout: START_TIMEOUT_MS });
    return editor;
  } catch (error) {
    await editor.screenshot('failed-to-start').finally(editor.close);
    throw error;
  }
}

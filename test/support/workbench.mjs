import { expect } from 'vitest';
import { inProject, manifest } from '../../scripts/lib/project.mjs';

export const START_TIMEOUT_MS = 120_000;

const EXTENSION_ID = `${manifest.publisher}.${manifest.name}`;
const CODE_TITLE = /type (.+?) to let/;
const REQUEST_TITLE = /Belay: (?:type .+? to )?let /;
/** A little longer than a new box ignores answers for. */
const BOX_IS_READY_MS = 600;
const THEMES = {
  light: { label: 'Light Modern', className: 'vs' },
  dark: { label: 'Dark Modern', className: 'vs-dark' },
  'high-contrast': { label: 'Dark High Contrast', className: 'hc-black' },
};

/** Locators and actions for the VS Code workbench in a Playwright page. */
export function workbench(page) {
  // The palette, quick picks and input boxes are all this one widget.
  const box = page.locator('.quick-input-widget');
  const input = box.locator('.quick-input-box input');
  const pick = (label) =>
    box.locator('.quick-input-list .label-name').getByText(label, { exact: true }).first().click();

  /** `label` is the whole palette entry, such as "Belay: Show Log". */
  async function runCommand(label) {
    await page.keyboard.press('F1');
    await input.fill(`>${label}`);
    await pick(label);
  }

  const status = page.locator(`.statusbar-item[id^="${EXTENSION_ID}"]`).first();
  // A closed box keeps its last title.
  const shownTitle = (text) => box.locator('.quick-input-title', { hasText: text }).filter({ visible: true });

  /** Waits for a request and opens its box from the status bar, unless one is open. Then the box takes answers. */
  async function openRequest() {
    const title = shownTitle(REQUEST_TITLE);
    const isOpen = async () => {
      if (await title.isVisible()) return true;
      if (!/\d waiting/.test(await status.innerText({ timeout: START_TIMEOUT_MS }))) return false;
      await status.click();
      return title.waitFor({ timeout: 5000 }).then(
        () => true,
        () => false,
      );
    };
    await expect.poll(isOpen, { timeout: START_TIMEOUT_MS }).toBe(true);
    await page.waitForTimeout(BOX_IS_READY_MS);
    return title.innerText();
  }

  return {
    page,
    openRequest,
    box,
    input,
    pick,
    runCommand,
    status,
    dialog: page.locator('.monaco-dialog-box'),
    terminal: page.locator('.terminal-wrapper.active .xterm-rows'),
    document: page.locator('.editor-group-container.active .view-lines'),
    toast: (text) => page.locator('.notification-toast', { hasText: text }),
    tab: (name) => page.locator('.tabs-container .tab', { hasText: name }),
    webview: (extensionId = EXTENSION_ID) =>
      page.frameLocator(`iframe.webview.ready[src*="extensionId=${extensionId}"]`).frameLocator('#active-frame'),

    /** The explorer's row for a file. It refreshes first: a file made before the watcher starts is never listed. */
    async explorerItem(name) {
      await runCommand('Refresh Explorer');
      return page.locator('.explorer-item').getByText(name, { exact: true });
    },

    /** Call it before typing, or the keys may land in the palette. */
    waitForBox: (title) => box.locator('.quick-input-title', { hasText: title }).waitFor(),

    /** Opens the waiting request's box, and reads its code as a person would. */
    readCode: async () => CODE_TITLE.exec(await openRequest())[1],

    /** Declines the waiting request. */
    async decline(note = '') {
      await openRequest();
      await box.getByRole('button', { name: 'Decline' }).click();
      await box.getByPlaceholder('A note for the agent').fill(note);
      await input.press('Enter');
    },

    /** A box outlives its request, until the person closes it. */
    async closeEndedBox() {
      await shownTitle('has ended').waitFor();
      await input.press('Escape');
      await box.waitFor({ state: 'hidden' });
    },

    async submit(text) {
      await input.fill(text);
      await input.press('Enter');
    },

    /** `name` is "light", "dark" or "high-contrast". */
    async setTheme(name) {
      const { label, className } = THEMES[name];
      await runCommand('Preferences: Color Theme');
      await box.getByPlaceholder(/Select Color Theme/).fill(label);
      await pick(label);
      await page.locator(`.monaco-workbench.${className}`).waitFor();
    },

    screenshot: (name) => page.screenshot({ path: inProject('test-results', `${name}.png`) }),
  };
}

/** Waits until the locator is shown and holds the text. The failure says what it held instead. */
export function expectText(locator, text, timeout = 30_000) {
  // Editors and terminals draw a space as a no-break space.
  const read = async () => (await locator.innerText({ timeout })).replaceAll('\u00a0', ' ');
  return expect.poll(read, { timeout }).toMatch(text);
}

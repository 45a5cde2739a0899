import { inProject, manifest } from '../../scripts/lib/project.mjs';

export const START_TIMEOUT_MS = 120_000;

const EXTENSION_ID = `${manifest.publisher}.${manifest.name}`;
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

  return {
    page,
    box,
    input,
    pick,
    runCommand,
    status: page.locator(`.statusbar-item[id^="${EXTENSION_ID}"]`).first(),
    dialog: page.locator('.monaco-dialog-box'),
    terminal: page.locator('.terminal-wrapper.active .xterm-rows'),
    toast: (text) => page.locator('.notification-toast', { hasText: text }),
    tab: (name) => page.locator('.tabs-container .tab', { hasText: name }),
    webview: page
      .frameLocator(`iframe.webview.ready[src*="extensionId=${EXTENSION_ID}"]`)
      .frameLocator('#active-frame'),

    /** Call it before typing, or the keys may land in the palette. */
    waitForBox: (title) => box.locator('.quick-input-title', { hasText: title }).waitFor(),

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

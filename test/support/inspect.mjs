import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect } from 'vitest';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** These concern the markup of VS Code's own list, which no extension can change. */
const BROKEN_BY_EVERY_QUICK_PICK = [
  'aria-allowed-attr',
  'aria-prohibited-attr',
  'aria-required-children',
  'label-content-name-mismatch',
  'nested-interactive',
];

/** Takes a screenshot, and checks that the page is accessible and fits its width. */
export async function inspectPanel(editor, name) {
  const panel = editor.webview();
  await panel.getByRole('progressbar').first().waitFor({ state: 'detached' });
  await editor.page.mouse.move(0, 0);
  await editor.screenshot(name);
  const frame = await (await panel.locator('body').elementHandle()).ownerFrame();
  await expectAccessible(frame, 'html', name);
  const overflowing = await panel
    .locator('html, .page, .list-pane, .detail-pane')
    .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className));
  expect.soft(overflowing, name).toEqual([]);
}

/** The same for the quick pick that is open. */
export async function inspectBox(editor, name) {
  await editor.page.mouse.move(0, 0);
  await editor.screenshot(name);
  await expectAccessible(editor.page, '.quick-input-widget', name, BROKEN_BY_EVERY_QUICK_PICK);
}

async function expectAccessible(frame, selector, name, excused = []) {
  if (!(await frame.evaluate('"axe" in window'))) await frame.evaluate(AXE);
  const { violations } = await frame.evaluate(
    `axe.run('${selector}', { resultTypes: ['violations'], preload: false })`,
  );
  const serious = violations.filter(
    ({ id, impact }) => ['serious', 'critical'].includes(impact) && !excused.includes(id),
  );
  expect
    .soft(
      serious.flatMap(({ nodes }) => nodes.map((node) => `${node.html} ${node.failureSummary}`)),
      name,
    )
    .toEqual([]);
}

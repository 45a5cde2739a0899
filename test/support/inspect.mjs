import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect } from 'vitest';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');

/** Takes a screenshot, and checks that the page is accessible and fits its width. */
export async function inspectPanel(editor, name) {
  const panel = editor.webview();
  await panel.getByRole('progressbar').first().waitFor({ state: 'detached' });
  await editor.page.mouse.move(0, 0);
  await editor.screenshot(name);
  const frame = await (await panel.locator('body').elementHandle()).ownerFrame();
  if (!(await frame.evaluate('"axe" in window'))) await frame.evaluate(AXE);
  const { violations } = await frame.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
  const serious = violations.filter(({ impact }) => ['serious', 'critical'].includes(impact));
  expect
    .soft(
      serious.flatMap(({ nodes }) => nodes.map((node) => `${node.html} ${node.failureSummary}`)),
      name,
    )
    .toEqual([]);
  const overflowing = await panel
    .locator('html, .page, .list-pane, .detail-pane')
    .evaluateAll((all) => all.filter((one) => one.scrollWidth > one.clientWidth).map((one) => one.className));
  expect.soft(overflowing, name).toEqual([]);
}

import assert from "node:assert/strict";
import axe from "axe-core";

/**
 * Fails if axe finds something serious, or the page does not fit its window.
 * @param {import("playwright-core").Page} page
 * @param {string} [message]
 */
export async function assertAccessible(page, message) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const faults = await page.evaluate(async () => {
    const { violations } = await window.axe.run({ resultTypes: ["violations"] });
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    const spilled = document.documentElement.scrollWidth > innerWidth ? ["the page is wider than the window"] : [];
    return [...spilled, ...serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)];
  });
  assert.deepEqual(faults, [], message && `${message}: ${faults.join("\n")}`);
}

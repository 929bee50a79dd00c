// One action of the user is one step of the browser's history.
import assert from "node:assert/strict";
import { test } from "node:test";
import { download, written } from "./helpers.js";
import { DEMO, openReport, openViewer, press, selectRow, shows } from "./viewer-helpers.js";

/** All that an action can change, as the page shows it. */
function stateOf(page) {
  return page.evaluate(() => {
    const marked = "[aria-selected=true], [aria-pressed=true], [aria-sort], .crumb, .panel-head";
    return [
      ...Array.from(document.querySelectorAll(marked), (element) => element.textContent),
      ...Array.from(document.querySelectorAll("th[aria-sort]"), (heading) => heading.ariaSort),
      ...Array.from(document.querySelectorAll(".switch input"), (input) => input.checked),
      document.querySelector(".search input")?.value,
    ];
  });
}

const click = (name) => (page) => page.getByRole("button", { name, exact: true }).first().click();

const ACTIONS = [
  (page) => selectRow(page, "Hot functions", /crunch/),
  (page) => selectRow(page, "Hot functions", /demo::worker/),
  (page) => press(page, "f", "f"),
  (page) => press(page, "i"),
  click("By module"),
  click("By function"),
  async (page) => {
    await press(page, "/");
    await page.keyboard.type("geom");
  },
  (page) => selectRow(page, "Hot functions", /potential/),
  (page) => page.getByRole("tab", { name: "Flame graph" }).click(),
  click("Bottom-up"),
  (page) => press(page, "1", "1"),
  click("Hide"),
  click("Whole profile"),
];

async function walkBackAndForth(page) {
  const states = [await stateOf(page)];
  for (const action of ACTIONS) {
    await action(page);
    states.push(await stateOf(page));
    assert.notDeepEqual(states.at(-1), states.at(-2), String(action));
  }
  for (const state of states.toReversed().slice(1)) {
    await page.evaluate(() => history.back());
    await shows(() => stateOf(page), state);
  }
  for (const state of states.slice(1)) {
    await page.evaluate(() => history.forward());
    await shows(() => stateOf(page), state);
  }
}

test("Back and Forward go through each action once, on the page and in a saved report", async (t) => {
  const page = await openViewer(t, DEMO);
  const { name, bytes } = await download(page, "HTML report");
  await walkBackAndForth(page);
  await walkBackAndForth(await openReport(t, written(t, name, bytes)));
});

test("a walk with the arrow keys is one step, and an action after Back replaces what lay ahead", async (t) => {
  const page = await openViewer(t, DEMO);
  const start = await stateOf(page);
  await press(page, "ArrowDown", "ArrowDown", "ArrowDown");
  const walked = await stateOf(page);
  await press(page, "f");
  await page.goBack();
  await shows(() => stateOf(page), walked);
  await press(page, "ArrowDown");
  assert.equal(await page.goForward(), null);
  assert.equal(await page.locator(".crumb").count(), 0);
  await page.goBack();
  await shows(() => stateOf(page), walked);
  await page.goBack();
  await shows(() => stateOf(page), start);
});

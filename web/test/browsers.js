// Runs one test in Chromium and in Firefox. Playwright needs its own build of Firefox, so these go through Puppeteer.
import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { isAbsolute, join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import puppeteer from "puppeteer-core";
import { dropThrough, quietFlags } from "../../scripts/lib/chromium.js";
import { corpus } from "../../scripts/lib/corpus.js";
import { findChromium } from "../../scripts/lib/find-chromium.js";
import { pageURL } from "../../scripts/lib/page.js";
import { findProgram } from "../../scripts/lib/paths.js";

const patience = 120_000;
const downloads = mkdtempSync(join(tmpdir(), "symdrop-"));
const saved = mkdtempSync(join(tmpdir(), "symdrop-"));

const browsers = {
  Chromium: {
    executablePath: findChromium(),
    // Chromium will not start as root with its sandbox.
    args: [...quietFlags, ...(process.getuid?.() === 0 ? ["--no-sandbox"] : [])],
    downloadBehavior: { policy: "allow", downloadPath: downloads },
  },
  Firefox: {
    browser: "firefox",
    executablePath: findProgram("firefox-esr", "firefox"),
    extraPrefsFirefox: {
      "browser.download.folderList": 2,
      "browser.download.dir": downloads,
      "browser.download.alwaysOpenPanel": false,
    },
  },
};

const started = {};
after(async () => {
  await Promise.allSettled(Object.values(started).map(async (browser) => (await browser).close()));
  for (const folder of [downloads, saved]) rmSync(folder, { recursive: true, force: true });
});

/** Declares a test for each browser. `body` gets a Tab on the page, and fails if that throws or logs an error. */
export function testInBoth(name, body) {
  for (const [browser, options] of Object.entries(browsers)) {
    test(`${browser}: ${name}`, { skip: !options.executablePath && `${browser} is not installed` }, async (t) => {
      started[browser] ??= puppeteer.launch({
        ...options,
        timeout: patience,
        defaultViewport: { width: 1280, height: 800 },
      });
      const page = await (await started[browser]).newPage();
      const faults = [];
      page.setDefaultTimeout(patience);
      page.on("pageerror", (error) => faults.push(error.message));
      page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
      t.after(() => page.close());
      const tab = new Tab(page, browser === "Firefox");
      await tab.open();
      await body(tab, t);
      assert.deepEqual(faults, []);
    });
  }
}

class Tab {
  /** Whether the user stays when the page warns of leaving, and how often it has warned. */
  stays = false;
  warnings = 0;

  constructor(page, isFirefox) {
    this.page = page;
    this.isFirefox = isFirefox;
    page.on("dialog", (dialog) => {
      this.warnings++;
      (this.stays ? dialog.dismiss() : dialog.accept()).catch(() => {});
    });
  }

  /** Opens the page anew, or else a saved report. */
  async open(report) {
    await this.page.goto(report ?? (await pageURL()));
    await this.page.waitForSelector(report ? "main" : ".page[data-ready=true]");
  }

  async settled(action) {
    const before = await this.page.$eval(".page", (page) => page.dataset.ended);
    await action();
    await this.page.waitForSelector(`.page[data-pending="0"]:not([data-ended="${before}"])`);
  }

  /** Takes absolute paths, or names in the corpus. */
  drop(...names) {
    const paths = names.map((name) => (isAbsolute(name) ? name : corpus(name)));
    return this.settled(async () => {
      if (!this.isFirefox) return dropThrough(await this.page.createCDPSession(), paths);
      // Firefox offers no way to drop from outside. An input opens the files on disk, and the event is made in the page.
      const input = await this.page.evaluateHandle(() =>
        document.body.appendChild(Object.assign(document.createElement("input"), { type: "file", multiple: true })),
      );
      await input.uploadFile(...paths);
      await input.evaluate((input) => {
        const dataTransfer = new DataTransfer();
        for (const file of input.files) dataTransfer.items.add(file);
        input.remove();
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
      });
    });
  }

  /** Copies the text from a field and pastes it on the page, with the keys and the browser's own clipboard. */
  async paste(text) {
    const { keyboard } = this.page;
    const withControl = async (key, command) => {
      const modifier = process.platform === "darwin" ? "Meta" : "Control";
      await keyboard.down(modifier);
      await keyboard.press(key, { commands: [command] });
      await keyboard.up(modifier);
    };
    const field = await this.page.evaluateHandle((value) => {
      const field = document.body.appendChild(Object.assign(document.createElement("textarea"), { value }));
      field.focus();
      field.select();
      return field;
    }, text);
    await withControl("c", "Copy");
    await field.evaluate((field) => field.remove());
    await this.settled(() => withControl("v", "Paste"));
  }

  /** Clicks the button or tab whose text starts so. `which` is a condition in XPath. */
  click(text, which = 'not(@role="menuitem")') {
    return this.page.locator(`::-p-xpath(//button[${which}][starts-with(normalize-space(), "${text}")])`).click();
  }

  /** Takes an entry of the Download menu, and returns the path of the file. */
  async download(label) {
    await this.click("Download");
    await this.click(label, '@role="menuitem"');
    // A browser writes under another name first, and Firefox keeps an empty file in the place.
    const whole = () => {
      const names = readdirSync(downloads);
      const isWhole = names.length === 1 && !/^\.|\.(part|crdownload)$/.test(names[0]);
      return isWhole && statSync(join(downloads, names[0]), { throwIfNoEntry: false })?.size > 0 && names[0];
    };
    await until(whole, "the download");
    const name = whole();
    const path = join(mkdtempSync(join(saved, "saved-")), name);
    renameSync(join(downloads, name), path);
    return path;
  }

  /** An element's text as it is shown, on one line. */
  text(selector) {
    return this.page.evaluate(
      // biome-ignore lint/performance/useDomNodeTextContent: only the text as it is shown keeps the cells apart
      (selector) => document.querySelector(selector)?.innerText.replace(/\s+/g, " ") ?? "",
      selector,
    );
  }

  /** Waits until an element's text fits. */
  async shows(selector, pattern) {
    await until(async () => pattern.test(await this.text(selector))).catch(() => {});
    assert.match(await this.text(selector), pattern);
  }
}

export async function until(check, what) {
  for (const deadline = Date.now() + 20_000; !(await check()); await setTimeout(30)) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting for ${what}.`);
  }
}

import { findProgram, isExecutable } from "./paths.js";

/** Debian's packages for the browser tests, which `npm test` and .ci/run install. */
export const chromiumPackages = ["chromium", "fonts-dejavu-core"];

export const howToGetChromium = `The browser tests need Chromium or Chrome. Install one:
  Debian:  sudo apt-get install chromium
  Ubuntu:  sudo snap install chromium
  Fedora:  sudo dnf install chromium
  macOS:   brew install --cask google-chrome
or set CHROMIUM to the path of one that you have.`;

const applications = [
  "/Applications/Chromium.app/Contents/MacOS/Chromium",
  "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
  "C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe",
];

export function findChromium() {
  const onPath = findProgram("chromium", "chromium-browser", "google-chrome", "google-chrome-stable");
  return process.env.CHROMIUM ?? onPath ?? applications.find(isExecutable);
}

/** The options of a test outside web/test that drives Chromium. */
export function needsChromium() {
  return { skip: !findChromium() && "Chromium is not installed" };
}

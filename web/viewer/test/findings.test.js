import assert from "node:assert/strict";
import { test } from "node:test";
import { findingsOf, sumUp } from "../model/findings.ts";
import { profileOf } from "./profile.ts";

/** A synthetic profile whose modules, in order, have these reports. */
function reported(stacks, reports, rest) {
  const profile = Object.assign(profileOf(stacks), { warnings: [], defaultMetric: 0 }, rest);
  for (const [at, report] of reports.entries()) Object.assign(profile.modules[at + 1], { rejected: [] }, report);
  return profile;
}

test("findings fall by what they cost, and the rest are summed up", () => {
  const profile = reported(
    [{ stack: "a!f;b!g;c!h;d!i", weight: 100 }],
    [
      { status: "missing", samples: 100, unnamed: 2 },
      { status: "guessed", samples: 40, unnamed: 0 },
      { status: "matched", samples: 90, unnamed: 70, needsDebugFile: true },
      { status: "matched", samples: 100, unnamed: 0 },
    ],
    { warnings: ["5 of 100 stacks are cut short", "The file ends early"] },
  );
  const findings = findingsOf(profile);
  assert.deepEqual(
    findings.map(({ kind, cost }) => `${kind} ${cost}`),
    ["warning 1", "needs its debug file 0.7", "guessed 0.4", "warning 0.05", "missing 0.02"],
  );
  assert.equal(sumUp(findings.slice(3)), "2 more, each in at most 5.0% (warning: 1; missing: a).");
});

test("a crash is counted in frames, and a time in units that people read", () => {
  const crash = reported(
    ["app!main;lib!0x1?;lib!0x2?;lib!abort"],
    [{}, { status: "missing", samples: 1, unnamed: 1 }],
    { text: "a crash" },
  );
  assert.match(findingsOf(crash)[0].text, /lib\. Unnamed in 2 of 4 frames \(50\.0%\)/);
  const timed = reported([{ stack: "app!0x1?", weight: 2e9 }], [{ status: "missing", samples: 2e9, unnamed: 5e8 }], {
    metrics: [{ name: "cpu", unit: "nanoseconds" }],
  });
  assert.match(findingsOf(timed)[0].text, /500 ms of 2\.00 s cpu/);
});

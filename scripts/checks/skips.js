// The tests that did not run, which `npm test` lists at its end.

/** @typedef {{test: string, reason: string}} Skip */

/**
 * Tells a skip that installing something would end from one that nothing here can, such as for another project's file.
 * @param {Skip} skip
 */
export const isForMissingTool = ({ reason }) => /\bnot installed\b/.test(reason);

/**
 * Returns a line for each reason, with the first few of its tests below it.
 * @param {Skip[]} skips
 */
export function describeSkips(skips) {
  const mostNamed = 3;
  const reasons = [...new Set(skips.map(({ reason }) => reason))].sort();
  const lines = reasons.flatMap((reason) => {
    const tests = [...new Set(skips.filter((skip) => skip.reason === reason).map(({ test }) => test))];
    const more = tests.length > mostNamed ? [`and ${tests.length - mostNamed} more`] : [];
    return [`  ${reason}`, ...[...tests.slice(0, mostNamed), ...more].map((test) => `      ${test}`)];
  });
  return lines.length > 0 ? ["Skipped, because", ...lines].join("\n") : "No test was skipped.";
}

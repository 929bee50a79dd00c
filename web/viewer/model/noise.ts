// The command line tells changes from noise by the same rule, in profile/internal/analyze/noise.go.
// The tests of both run testdata/noise.json.
import type { Profile } from "./profile.ts";

/** The metric that counts the samples behind another, or -1. A sum of cycles or of nanoseconds is no such count. */
export function countOf({ metrics }: Profile, metric: number): number {
  const named = (wanted: string) => metrics.findIndex(({ name, unit }) => name === wanted && unit === "count");
  const found = [`${metrics[metric].name} samples`, "samples"].map(named).find((position) => position >= 0);
  return found ?? (metrics[metric].unit === "count" ? metric : -1);
}

/** For each row of samples, how many samples its weight in a metric was measured from. */
export function sampleCounts(profile: Profile, metric: number): Float64Array {
  const count = countOf(profile, metric);
  const counts = count < 0 ? undefined : profile.weights(count);
  return profile.weights(metric).map((weight, sample) => (counts && weight !== 0 ? counts[sample] : 0));
}

/**
 * How far two weights may lie apart by chance alone, with 95% confidence. The number of samples behind each is taken
 * as a Poisson count, whose variance is itself. A weight with no samples behind it is exact.
 */
export function noise(before: number, samplesBefore: number, after: number, samplesAfter: number): number {
  const variance = (weight: number, samples: number) => (samples > 0 ? (weight * weight) / samples : 0);
  return 1.96 * Math.sqrt(variance(before, samplesBefore) + variance(after, samplesAfter));
}

export function isNoise(change: number, margin: number): boolean {
  return change !== 0 && Math.abs(change) <= margin;
}

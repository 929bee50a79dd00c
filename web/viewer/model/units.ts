import type { Metric } from "./profile.ts";

const NANOSECONDS = new Map([
  ["nanoseconds", 1],
  ["microseconds", 1e3],
  ["milliseconds", 1e6],
  ["seconds", 1e9],
]);
const TIME_UNITS = ["ns", "µs", "ms", "s"];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

/** Spells a number with thousands apart, and with one decimal if it is not whole. */
export function formatCount(value: number): string {
  const [whole, fraction] = String(Math.round(value * 10) / 10).split(".");
  return whole.replace(/\B(?=(\d{3})+$)/g, ",") + (fraction ? `.${fraction}` : "");
}

function scaled(value: number, step: number, units: string[]): string {
  let [amount, unit] = [value, 0];
  for (; Math.abs(amount) >= step - 0.5 && unit < units.length - 1; unit++) amount /= step;
  const size = Math.abs(amount);
  const digits = size >= 100 || (unit === 0 && Number.isInteger(amount)) ? 0 : size >= 10 ? 1 : 2;
  return `${amount.toFixed(digits)} ${units[unit]}`;
}

export function formatDuration(milliseconds: number): string {
  return scaled(milliseconds * 1e6, 1000, TIME_UNITS);
}

export function formatWeight(value: number, { unit }: Metric): string {
  const nanoseconds = NANOSECONDS.get(unit);
  if (value === 0) return "0";
  if (nanoseconds) return scaled(value * nanoseconds, 1000, TIME_UNITS);
  return unit === "bytes" ? scaled(value, 1024, BYTE_UNITS) : formatCount(value);
}

/** Spells a weight with what it measures, as in "574 samples" or "1.12 s cpu". */
export function describeWeight(value: number, metric: Metric): string {
  const name = value === 1 ? metric.name.replace(/\b(sample|frame)s$/, "$1") : metric.name;
  return `${formatWeight(value, metric)} ${name}`;
}

/** A metric's name, and what kind of amount it is where the name may not say. */
export function metricLabel({ name, unit }: Metric): string {
  return unit === "count" ? name : `${name} (${NANOSECONDS.has(unit) ? "time" : unit})`;
}

export function formatShare(part: number, whole: number): string {
  const percent = whole === 0 ? 0 : (100 * part) / whole;
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/** Puts a sign before a spelled change, unless it rounds to nothing. */
export function signed(change: number, format: (size: number) => string): string {
  const size = format(Math.abs(change));
  return size === format(0) ? size : `${change > 0 ? "+" : "−"}${size}`;
}

/** Round values between two others, about `count` of them, and the step between them. */
export function ticks(from: number, to: number, count: number): { values: number[]; step: number } {
  const rough = (to - from) / Math.max(count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(from / step);
  const length = rough > 0 ? Math.floor(to / step) - first + 1 : 0;
  return { values: Array.from({ length }, (_, index) => (first + index) * step), step };
}

/** Spells a time with as many decimals as tell it from one that is `step` milliseconds later. */
export function formatInstant(milliseconds: number, step: number): string {
  const [scale, unit] = Math.abs(milliseconds) >= 1000 ? [1000, "s"] : [1, "ms"];
  const digits = Math.min(9, Math.max(0, -Math.floor(Math.log10(step / scale) + 1e-9)));
  return `${(milliseconds / scale).toFixed(digits)} ${unit}`;
}

import type { Finding, Target, Unit } from "./row.ts";
import { median } from "./sampling.ts";

export function holds({ samples, baseline = [], target }: Finding): boolean {
  if (!target) return true;
  const value = median(samples);
  const figure = { value, ratio: value / median(baseline), excess: value - median(baseline) }[target.on];
  return figure <= (target.atMost ?? Infinity) && figure >= (target.atLeast ?? -Infinity);
}

export function describeFinding(finding: Finding): string {
  const { what, unit, samples, baseline, target } = finding;
  const verdict = target ? (holds(finding) ? "holds" : "MISSED") : "";
  const parts = [summary(samples, unit)];
  if (baseline) parts.push(`baseline ${summary(baseline, unit)}`, comparison(finding, median(baseline)));
  if (target) parts.push(`target ${describeTarget(target, unit)}`);
  return `  ${verdict.padEnd(7)}${what}\n${" ".repeat(9)}${parts.join(" | ")}`;
}

function comparison({ samples, unit, target }: Finding, baseline: number): string {
  const excess = median(samples) - baseline;
  if (target?.on === "excess") return `${excess < 0 ? "" : "+"}${amount(excess, unit)}`;
  return `${(median(samples) / baseline).toFixed(2)}×`;
}

function describeTarget({ on, atMost, atLeast = 0 }: Target, unit: Unit): string {
  const bound = atMost ?? atLeast;
  const figure = { value: amount(bound, unit), ratio: `${bound}×`, excess: `+${amount(bound, unit)}` }[on];
  return `${atMost === undefined ? "at least" : "at most"} ${figure}`;
}

function summary(samples: readonly number[], unit: Unit): string {
  const range = `${amount(Math.min(...samples))} to ${amount(Math.max(...samples))}, n=${samples.length}`;
  return `${amount(median(samples), unit)}${samples.length > 1 ? ` (${range})` : ""}`;
}

function amount(value: number, unit: Unit = ""): string {
  const maximumFractionDigits = Math.abs(value) < 10 ? 2 : 0;
  return `${value.toLocaleString("en", { maximumFractionDigits })} ${unit}`.trim();
}

import type { z } from "zod";
import { nearest } from "../../contract/nearest.ts";
import { keysOf, settingsJsonSchema } from "../../contract/settings/json-schema.ts";
import { Settings } from "../../contract/settings/schema.ts";
import { clip, listed } from "../../contract/text.ts";

/** One sentence or two for each thing that is wrong with settings as written. */
export function issuesIn(written: unknown): string[] {
  const issues = Settings.safeParse(written).error?.issues ?? [];
  return [...new Set(issues.flatMap((issue) => explain(issue, valueAt(written, issue.path))))];
}

function explain(issue: z.core.$ZodIssue, value: unknown): string[] {
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map(
      (key) => `${nameOf([...issue.path, key])} is not a setting. ${keyAdvice(issue.path, key)}`,
    );
  }
  const name = nameOf(issue.path);
  if (value === undefined) return [`${name} is missing.`];

  const rule =
    issue.code === "invalid_type" && issue.expected === "boolean" ? "must be true or false" : issue.message;
  const sentence = `${name} is ${clip(typeof value === "number" ? String(value) : JSON.stringify(value), 80)}, but ${rule}.`;
  if (value === null) return [`${sentence} Remove it to get the default.`];
  const meant = issue.code === "invalid_value" && nearest(String(value), issue.values.map(String));
  return [meant ? `${sentence} Did you mean "${meant}"?` : sentence];
}

function keyAdvice(parent: readonly PropertyKey[], key: string): string {
  const paths = keysOf(settingsJsonSchema()).map(([path]) => path);
  // Every role has the same keys.
  const place = parent[0] === "roles" && parent.length > 1 ? parent.with(1, "planner") : parent;
  const prefix = place.flatMap((step) => (typeof step === "string" ? `${step}.` : [])).join("");
  if (paths.includes(prefix + key)) {
    return `Nest its parts: ${key.split(".").reduceRight((inner, part) => `{"${part}": ${inner}}`, "…")}.`;
  }
  const elsewhere = paths.filter((path) => `.${path}`.endsWith(`.${key}`));
  const siblings = paths
    .filter((path) => path.startsWith(prefix))
    .map((path) => path.slice(prefix.length))
    .filter((rest) => !rest.includes("."));
  const meant = elsewhere.length > 0 ? elsewhere.join(" or ") : nearest(key, siblings);
  return meant ? `Did you mean ${meant}?` : `The keys here are ${listed(siblings, siblings.length)}.`;
}

function nameOf(path: readonly PropertyKey[]): string {
  const steps = path.map((step) => {
    if (typeof step === "number") return `[${step}]`;
    return `.${/^[\w$-]+$/.test(String(step)) ? String(step) : JSON.stringify(step)}`;
  });
  return clip(steps.join("").replace(/^\./, ""), 120) || "The content";
}

function valueAt(written: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((value, step) => {
    // A lone value stands for a list of one.
    if (typeof step === "number" && !Array.isArray(value)) return value;
    return Reflect.get(Object(value), step);
  }, written);
}

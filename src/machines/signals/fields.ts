import { canonical, clip } from "../../contract/text.ts";

/** The fields of an object that a model wrote. Those that nobody takes are left as metadata. */
export class Fields {
  readonly #left: Map<string, unknown>;

  constructor(object: object = {}) {
    this.#left = new Map(Object.entries(object));
  }

  /** Takes every value under any spelling of these names. Null stands for a field that was left out. */
  takeAll(...names: string[]): unknown[] {
    return names.flatMap((name) => {
      const entries = [...this.#left].filter(([key]) => canonical(key) === canonical(name));
      for (const [key] of entries) this.#left.delete(key);
      return entries.map(([, value]) => value).filter((value) => value !== null && value !== "");
    });
  }

  /** Takes the first of these names that has a value, and leaves the others. */
  take(...names: string[]): unknown {
    for (const name of names) {
      const [value] = this.takeAll(name);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  rest(): Record<string, unknown> | undefined {
    return this.#left.size > 0 ? Object.fromEntries(this.#left) : undefined;
  }
}

/** Any value as text, with nothing lost: `{file: "a.ts", line: 3}` reads "file: a.ts; line: 3". */
export function textOf(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (typeof value !== "object") return String(value).trim();
  if (Array.isArray(value)) return listOf(value).join("\n");
  return Object.entries(value)
    .map(([key, field]) => `${key}: ${textOf(field)}`)
    .join("; ");
}

export function listOf(value: unknown): string[] {
  return (Array.isArray(value) ? value : [value]).map(textOf).filter(Boolean);
}

/** A model's own words, fit to be shown back to it within a reason. */
export function quoted(text: string): string {
  return JSON.stringify(clip(text, 80));
}

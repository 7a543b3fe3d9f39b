import { z } from "zod";
import { RelayError } from "../errors.ts";
import { limits } from "../limits.ts";

// OpenCode does not validate a tool's arguments, and models send "2" for 2 and a JSON string for a list.

export const name = z.preprocess(
  (value) => (typeof value === "number" ? String(value) : value),
  z.string().trim(),
);

export const count = z.preprocess(
  (value) => (typeof value === "string" && value.trim() !== "" ? Number(value) : value),
  z.int().min(0),
);

export const flag = z.preprocess((value) => z.stringbool().safeParse(value).data ?? value, z.boolean());

export const list = z.preprocess(
  (value) => (typeof value === "string" ? splitList(value) : value),
  z.array(name),
);

export const text = z.string().refine((value) => new TextEncoder().encode(value).length <= limits.textBytes, {
  error: `is longer than ${limits.textBytes / 1024} KiB. Put it in a file and name the file instead`,
  params: { overLimit: true },
});

export function choice<const Values extends readonly [string, ...string[]]>(
  values: Values,
): z.ZodType<Values[number]> {
  const exact = z.enum(values, { error: `must be one of ${values.join(", ")}` });
  return z.preprocess((value) => (typeof value === "string" ? value.trim().toLowerCase() : value), exact);
}

function splitList(value: string): unknown {
  try {
    const parsed: unknown = JSON.parse(value);
    if (Array.isArray(parsed)) return parsed;
  } catch {
    // Not JSON, so it is comma-separated text.
  }
  return value.split(",").filter((item) => item.trim() !== "");
}

/** Parses an operation's arguments, or refuses them in words from which a model can fix its call. */
export function parseArguments<Schema extends z.ZodObject>(schema: Schema, given: unknown): z.output<Schema> {
  // Models fill optional arguments with null or "" instead of leaving them out.
  const present = Object.entries(given ?? {}).filter(([, value]) => value !== null && value !== "");
  const parsed = schema.safeParse(Object.fromEntries(present), { reportInput: true });
  if (parsed.success) return parsed.data;

  const { issues } = parsed.error;
  const sentences = issues.map((issue) => {
    if (issue.code === "unrecognized_keys" && issue.path.length === 0) {
      const known = Object.keys(schema.shape).join(", ");
      return `Unknown argument ${issue.keys.join(", ")}. ${known ? `The arguments are: ${known}` : "It takes no arguments"}.`;
    }
    const missing = issue.code === "invalid_type" && issue.input === undefined;
    return `${issue.path.join(".")} ${missing ? "is required and may not be empty" : issue.message.replace(/^(Invalid input|Too small|Too big):/, "is wrong:")}.`;
  });
  const overLimit = issues.some((issue) => issue.code === "custom" && issue.params?.overLimit);
  throw new RelayError(overLimit ? "LIMIT_EXCEEDED" : "INVALID_INPUT", sentences.join(" "));
}

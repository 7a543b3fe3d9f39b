import { z } from "zod";
import { isRecord } from "../records.ts";
import { parseDuration } from "./duration.ts";

/** One `provider/model`. A local model's name may hold spaces and slashes, but a comma would make it a list. */
export const MODEL_NAME = /^[^\s/,]+\/[^\s/,][^,]*$/;

// The kinds of value that a setting takes. Each reads the other spellings that can mean only one thing.
// A message continues the sentence `maxRounds is "many", but …`.

export function text(): z.ZodString {
  return z.string({ error: "must be text in quotes" }).trim();
}

export function word(): z.ZodString {
  return text().min(1, "must not be empty");
}

export function model(): z.ZodString {
  const error = 'must be one "provider/model", as `opencode models` lists them';
  return z.string({ error }).trim().regex(MODEL_NAME, error);
}

export function command(): z.ZodString {
  return word()
    .refine(
      (value) => !/\p{Cc}/u.test(value),
      "must be one line with no control character. Write a backslash twice in JSON, and several commands as a list",
    )
    .refine((value) => !value.includes("\u00A0"), "holds a no-break space, which a shell reads as a letter");
}

export function pattern(): z.ZodString {
  return word().refine(
    (value) => !value.replace(/\{[^}]*\}/g, "").includes(","),
    'must be one entry. Write several as a list: ["a", "b"]',
  );
}

/** Environment variables by name. A number or a boolean is read as its text. */
export function variables(): z.ZodType<Record<string, string>> {
  const value = z.preprocess(
    (given) => (Number.isSafeInteger(given) || typeof given === "boolean" ? String(given) : given),
    z
      .string({ error: "must be text in quotes" })
      .refine((text) => !text.includes("\0"), "must hold no zero byte"),
  );
  return z.record(z.string().regex(/^[A-Za-z_]\w*$/), value, {
    error: ({ code }) =>
      code === "invalid_key"
        ? "its name must have only letters, digits and _, and no digit first"
        : 'must be an object such as {"NODE_ENV": "test"}',
  });
}

export function integer(min: number, max?: number): z.ZodType<number> {
  const error = `must be a whole number ${max === undefined ? `of at least ${min}` : `from ${min} to ${max}`}`;
  const atLeast = z.int({ error }).min(min);
  // Digits only, because "1.000" and "1,000" are a thousand in one country and one in the next.
  return z.preprocess(unquoted(/^\d+$/), max === undefined ? atLeast : atLeast.max(max));
}

export function amount(): z.ZodType<number> {
  const error = "must be a number above 0, such as 2.5";
  return z.preprocess(unquoted(/^\d+(\.\d+)?$/), z.number({ error }).positive());
}

export function list<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z.preprocess(
    (value) => (isRecord(value) || (typeof value === "string" && !isQuotedList(value)) ? [value] : value),
    z.array(item, {
      error: ({ input }) => `must be a list${typeof input === "string" ? " without quotes around it" : ""}`,
    }),
  );
}

/** Reads as milliseconds. */
export function duration(min: string, max?: string): z.ZodType<number> {
  const error = ({ input }: { input?: unknown }): string =>
    /^\s*\d+(\.\d+)?\s*$/.test(String(input))
      ? `needs a unit, such as "${Number(input)}s" or "${Number(input)}m"`
      : 'must be a duration in ms, s, m (minutes), h, d or w, such as "90s" or "1h30m"';
  const milliseconds = (written: string): number => parseDuration(written) ?? Number.NaN;
  return z
    .string({ error })
    .refine((value) => parseDuration(value) !== undefined, { error, abort: true })
    .refine((value) => milliseconds(value) >= milliseconds(min), `must be at least "${min}"`)
    .refine((value) => !max || milliseconds(value) <= milliseconds(max), `must be at most "${max}"`)
    .meta({ title: "duration" })
    .transform(milliseconds);
}

export function section<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: `must be an object with keys among ${Object.keys(shape).join(", ")}`,
  });
}

function unquoted(spelling: RegExp): (value: unknown) => unknown {
  return (value) => (typeof value === "string" && spelling.test(value.trim()) ? Number(value) : value);
}

/** `[ -f x ]` is a shell command and `[ab]*` a glob, but `["a"]` and `[]` were meant as lists. */
function isQuotedList(value: string): boolean {
  return /^\s*\[(\s*"[^"]*"\s*(,|(?=\])))*\s*\]\s*$/.test(value);
}

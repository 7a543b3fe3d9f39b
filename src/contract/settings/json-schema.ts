import { z } from "zod";
import { Settings } from "./schema.ts";

export type JsonSchema = z.core.JSONSchema.JSONSchema;

/** The settings as users write them, in their plain spelling. */
export function settingsJsonSchema(): JsonSchema {
  return z.toJSONSchema(Settings, { io: "input", target: "draft-7" });
}

/** Every key at any depth, by its dotted path. The keys of a list's items follow the list's own path. */
export function keysOf(schema: JsonSchema, parent?: string): [path: string, schema: JsonSchema][] {
  const { properties = {} } = itemOf(schema) ?? schema;
  return Object.entries(properties).flatMap(([key, child]) => {
    if (typeof child === "boolean") return [];
    const path = parent ? `${parent}.${key}` : key;
    return [[path, child], ...keysOf(child, path)];
  });
}

export function itemOf({ items }: JsonSchema): JsonSchema | undefined {
  return typeof items === "object" && !Array.isArray(items) ? items : undefined;
}

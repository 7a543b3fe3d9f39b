import { readFileSync } from "node:fs";
import type { Role } from "../../contract/roles.ts";

/** What a built-in role is for, and how it hands in. The plugin needs this as it loads, so it uses no template engine. */
export function rolePrompt(role: Role): string {
  const read = (name: string): string => readFileSync(new URL(`${name}.md`, import.meta.url), "utf8");
  return `${read(role)}\n${read("every-role")}`;
}

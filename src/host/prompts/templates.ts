import { readFileSync } from "node:fs";
import type { Role } from "../../contract/roles.ts";

// The plugin needs these as it loads, so they use no template engine.

export function readTemplate(name: string): string {
  return readFileSync(new URL(`${name}.md`, import.meta.url), "utf8");
}

/** What a built-in role is for, and how it hands in. */
export function rolePrompt(role: Role): string {
  return `${readTemplate(role)}\n${readTemplate("every-role")}`;
}

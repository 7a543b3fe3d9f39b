import { readFileSync } from "node:fs";
import type { Home } from "../../contract/home.ts";

// Nothing in this folder imports zod: every OpenCode loads it at start-up, and zod alone would double the cost.

/** The content of `hub.json`. */
export interface HubAddress {
  url: string;
  token: string;
  pid: number;
  version: string;
}

/** The address that a hub last wrote. That hub may have died since. */
export function readAddress(home: Home): HubAddress | undefined {
  try {
    const { url, token, pid, version } = JSON.parse(readFileSync(home.hubFile, "utf8"));
    const isWhole = URL.canParse(url) && pid > 0 && typeof token === "string" && typeof version === "string";
    return isWhole ? { url, token, pid, version } : undefined;
  } catch {
    return undefined;
  }
}

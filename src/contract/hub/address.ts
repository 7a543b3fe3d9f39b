import { readFileSync } from "node:fs";
import { z } from "zod";
import type { Home } from "../home.ts";

/** The content of `hub.json`. */
export const HubAddress = z.object({ url: z.url(), token: z.string(), pid: z.number(), version: z.string() });
export type HubAddress = z.infer<typeof HubAddress>;

/** The address that a hub last wrote. That hub may have died since. */
export function readAddress(home: Home): HubAddress | undefined {
  try {
    return HubAddress.parse(JSON.parse(readFileSync(home.hubFile, "utf8")));
  } catch {
    return undefined;
  }
}

import { createHash } from "node:crypto";

/** Names an attention item by what it is about, so that the id is the same for every reader and after a restart. */
export function itemIdOf(...about: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(about)).digest("hex").slice(0, 8);
}

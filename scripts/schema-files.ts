import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** The schema is kept in one file a topic. The tools take it as one text. */
export function readSchema(): string {
  const files = readdirSync("prisma").filter((name) => name.endsWith(".prisma"));
  return files
    .sort()
    .map((name) => readFileSync(join("prisma", name), "utf8"))
    .join("\n");
}

import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** The contents of each file, by its path inside the folder. */
export type Files = Map<string, string>;

export function readFiles(folder: string): Files {
  const paths = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
  const files = paths.filter((path) => statSync(join(folder, path)).isFile());
  return new Map(files.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

/** Generates in a scratch folder, so that a check or a failure leaves the committed client alone. */
export function generateClient(schema: string): Files {
  const scratch = mkdtempSync(join(tmpdir(), "team-relay-schema-"));
  try {
    writeFileSync(join(scratch, "schema.prisma"), schema);
    execFileSync(
      process.execPath,
      [createRequire(import.meta.url).resolve("prisma/build/index.js"), "generate"],
      {
        cwd: scratch,
        stdio: "pipe",
        // Generating never runs the native schema engine, but downloads it unless this names some file.
        env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: "1" },
      },
    );
    return readFiles(join(scratch, "generated"));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

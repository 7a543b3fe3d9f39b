import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { missingSql } from "./schema-diff.ts";

execFileSync(
  process.execPath,
  [createRequire(import.meta.url).resolve("prisma/build/index.js"), "generate"],
  {
    env: { ...process.env, PRISMA_SCHEMA_ENGINE_BINARY: process.execPath, CHECKPOINT_DISABLE: "1" },
  },
);
const sql = await missingSql([], readFileSync("prisma/schema.prisma", "utf8"));
writeFileSync("prisma/migrations/0001_initial/migration.sql", sql ?? "");

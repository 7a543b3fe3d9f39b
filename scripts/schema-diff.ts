import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils";
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg";
import Database from "libsql";
import { SingleConnectionAdapter } from "../src/relay/store/adapter.ts";
import type { Migration } from "../src/relay/store/migrations.ts";

// Prisma's native schema engine is a separate download. This build of it comes from npm, but its
// entry point imports a .wasm file as only bundlers can, so it is instantiated here.
const engineFolder = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"));
const { instance } = await WebAssembly.instantiate(
  readFileSync(join(engineFolder, "schema_engine_bg.wasm")),
  {
    "./schema_engine_bg.js": bindings,
  },
);
bindings.__wbg_set_wasm(instance.exports);
(instance.exports.__wbindgen_start as () => void)();

/** The SQL that takes a database built by `migrations` to `schema`, or undefined if it is there already. */
export async function missingSql(
  migrations: readonly Migration[],
  schema: string,
): Promise<string | undefined> {
  const scratch = new Database(":memory:");
  for (const { sql } of migrations) scratch.exec(sql);
  const engine = await bindings.SchemaEngine.new(
    { datamodels: [["schema.prisma", schema]] },
    () => {},
    bindMigrationAwareSqlAdapterFactory(new SingleConnectionAdapter(scratch, ":memory:")),
  );
  const files = [{ path: "schema.prisma", content: schema }];
  const { exitCode, stdout } = await engine.diff({
    from: { tag: "schemaDatasource", files, configDir: "." },
    to: { tag: "schemaDatamodel", files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  return exitCode === 0 ? undefined : `${stdout?.trimEnd()}\n`;
}

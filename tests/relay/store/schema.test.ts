import { expect, it } from "vitest";
import { readFiles } from "../../../scripts/schema-client.ts";
import { missingSql } from "../../../scripts/schema-diff.ts";
import { readSchema } from "../../../scripts/schema-files.ts";
import { readMigrations } from "../../../src/relay/store/migrations.ts";

const schema = readSchema();

it("finds no drift between the committed migrations and the schema", async () => {
  expect(await missingSql(readMigrations(), schema)).toBeUndefined();
});

it("writes the migration that closes a drift", async () => {
  const grown = `${schema}\nmodel Extra {\n  id String @id\n}\n`;
  const sql = String(await missingSql(readMigrations(), grown));
  expect(sql.match(/CREATE TABLE "\w+"/g)).toEqual(['CREATE TABLE "Extra"']);
  expect(await missingSql([...readMigrations(), { name: "9999_extra", sql }], grown)).toBeUndefined();
});

it("commits a client that holds no path of the machine that generated it", () => {
  const client = [...readFiles("prisma/generated").values()].join("\n");
  expect(client).toContain("PrismaClient");
  expect(client).not.toMatch(/["'](\/|[A-Z]:\\\\)[\w.-]+[/\\]/);
});

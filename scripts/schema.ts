import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Command, Option } from "commander";
import { messageOf } from "../src/contract/errors.ts";
import { readMigrations } from "../src/relay/store/migrations.ts";
import { type Files, generateClient, readFiles } from "./schema-client.ts";
import { missingSql } from "./schema-diff.ts";
import { readSchema } from "./schema-files.ts";

const clientFolder = join("prisma", "generated");
const migrationsFolder = join("prisma", "migrations");

/** Users' databases hold the checksums of this migration and those before it, so they are never rewritten. */
const LAST_RELEASED = "0001_initial";

function write(file: string, content: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
  console.log(`Wrote ${file}`);
}

function stalePaths(client: Files): string[] {
  const committed = readFiles(clientFolder);
  const paths = new Set([...client.keys(), ...committed.keys()]);
  return [...paths].filter((path) => client.get(path) !== committed.get(path));
}

async function check(schema: string): Promise<void> {
  const stale = stalePaths(generateClient(schema));
  const drift = await missingSql(readMigrations(migrationsFolder), schema);
  if (stale.length > 0) console.error(`The generated client is stale: ${stale.join(", ")}`);
  if (drift) console.error(`The migrations lack:\n${drift}`);
  if (stale.length > 0 || drift) throw new Error("Run `npm run schema` and commit the result.");
}

/** A release has one migration. It is written anew, from the released ones, for each change of the schema. */
async function updateMigration(schema: string, added: string | undefined): Promise<void> {
  const migrations = readMigrations(migrationsFolder);
  const released = migrations.filter(({ name }) => name <= LAST_RELEASED);
  const unreleased = migrations[released.length]?.name;
  if (added !== undefined && unreleased) {
    throw new Error(`${unreleased} is not released yet. Run \`npm run schema\` to fold the change into it.`);
  }
  if (!(await missingSql(migrations, schema))) {
    if (added === undefined) return;
    throw new Error("There is nothing to add: the migrations match prisma/*.prisma.");
  }
  const name = unreleased ?? (added && `${String(released.length + 1).padStart(4, "0")}_${added}`);
  if (!name)
    throw new Error("Released migrations are never rewritten. Use `npm run schema -- --add <name>`.");
  write(join(migrationsFolder, name, "migration.sql"), (await missingSql(released, schema)) ?? "");
}

async function update(schema: string, added: string | undefined): Promise<void> {
  if (added !== undefined && !/^[a-z][a-z0-9_]*$/.test(added)) {
    throw new Error(`"${added}" cannot name a migration. Use lower-case letters, digits and underscores.`);
  }
  const client = generateClient(schema);
  await updateMigration(schema, added);
  for (const path of stalePaths(client)) {
    const content = client.get(path);
    if (content === undefined) rmSync(join(clientFolder, path));
    else write(join(clientFolder, path), content);
  }
}

const options = new Command("npm run schema --")
  .description(`Regenerates the Prisma client and the unreleased migration from prisma/*.prisma.`)
  .option("--add <name>", "begin a new migration, as the first change after a release must")
  .addOption(new Option("--check", "write nothing, and fail if either is out of date").conflicts("add"))
  .parse()
  .opts<{ add?: string; check?: true }>();

try {
  const schema = readSchema();
  await (options.check ? check(schema) : update(schema, options.add));
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}

import { readdirSync, readFileSync } from "node:fs";
import { Command } from "commander";
import { expect, test } from "vitest";
import { addHubCommands } from "../../src/cli/usage/hub.ts";
import { addReadingCommands } from "../../src/cli/usage/reading.ts";
import { addSetupCommands } from "../../src/cli/usage/setup.ts";
import { addTeamCommands } from "../../src/cli/usage/team.ts";
import { commandTable } from "../../src/plugin/commands/table.ts";

const source = new URL("../../src/", import.meta.url);
const text = readdirSync(source, { recursive: true })
  .filter((file) => /\.(tsx?|md)$/.test(file))
  .map((file) => readFileSync(new URL(file, source), "utf8"))
  .join("\n");

test("every command line that the product suggests has a command and flags that exist", () => {
  const program = new Command();
  for (const add of [addTeamCommands, addReadingCommands, addSetupCommands, addHubCommands]) add(program, {});
  const lines = [...text.matchAll(/(?:`|: )team-relay ([a-z][^`\\\n]*)/g)].map(([, line]) => line.split(" "));

  expect(lines.length).toBeGreaterThan(20);
  for (const [name, ...words] of lines) {
    const command = program.commands.find((each) => each.name() === name);
    expect(command, name).toBeDefined();
    const flags = [command, ...command.commands].flatMap(({ options }) => options.map(({ long }) => long));
    for (const flag of words.join(" ").match(/--[a-z-]+/g) ?? []) expect(flags, name).toContain(flag);
  }
});

test("every slash command that the product suggests exists", () => {
  const named = [...text.matchAll(/(?<=[ `"])\/((?:team|relay)(?:-[a-z]+)?)\b(?![/-])/g)].map(
    ([, name]) => name,
  );

  expect(named.length).toBeGreaterThan(5);
  expect(named.filter((name) => !(name in commandTable))).toEqual([]);
});

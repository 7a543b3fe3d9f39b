import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { logFile } from "../../../src/relay/retention/log-file.ts";
import { temporaryFolder } from "../../rig/files.ts";

it("keeps the latest lines in three files of bounded size", () => {
  const folder = temporaryFolder();
  const log = logFile(join(folder, "hub.log"), expect.unreachable, 4);

  for (const line of "abcdefg") log.write(`${line}\n`);

  const files = readdirSync(folder).sort();
  expect(files.map((name) => [name, readFileSync(join(folder, name), "utf8")])).toEqual([
    ["hub.log", "g\n"],
    ["hub.log.1", "e\nf\n"],
    ["hub.log.2", "c\nd\n"],
  ]);
});

it("complains once when it cannot write, and later says how many lines were lost", () => {
  const folder = join(temporaryFolder(), "missing");
  const complaints = [];
  const log = logFile(join(folder, "hub.log"), (text) => complaints.push(text));

  log.write("a\n");
  log.write("b\n");
  mkdirSync(folder);
  log.write("c\n");

  expect(complaints).toEqual([expect.stringMatching(/cannot write .*hub\.log.*ENOENT/)]);
  expect(readFileSync(join(folder, "hub.log"), "utf8")).toMatch(
    /^\{.*"lines":2,.*could not be logged"\}\nc\n$/,
  );
});

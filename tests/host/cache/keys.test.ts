import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keyOfMachine } from "../../../src/host/cache/keys.ts";
import { temporaryFolder, write } from "../../rig/files.ts";

test.each([
  ["an upgraded toolchain", { "bin/node": "a newer version" }, []],
  ["a new personal config", { ".npmrc": "omit=dev" }, []],
  ["another folder on the PATH", {}, ["/opt/tools"]],
])("%s changes the machine's key", async (_, files, folders) => {
  const HOME = temporaryFolder({ "bin/node": "" });
  chmodSync(join(HOME, "bin/node"), 0o755);
  const key = (more = []) => keyOfMachine({ HOME, PATH: [join(HOME, "bin"), ...more].join(":") });
  const before = await key();
  expect(await key()).toBe(before);
  write(HOME, files);
  expect(await key(folders)).not.toBe(before);
});

test("a variable that commands never get, such as each new OpenCode's ticket, does not change the machine's key", async () => {
  const key = (value) => keyOfMachine({ PATH: "", TEAM_RELAY_TICKET: value, GH_TOKEN: value });
  expect(await key("one")).toBe(await key("another"));
});

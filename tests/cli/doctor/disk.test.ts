import { expect, test } from "vitest";
import { checkDisk } from "../../../src/cli/doctor/disk.ts";
import { temporaryFolder } from "../../host/workspace/sandbox.ts";

const roomy = { bsize: 4096, bavail: 1_000_000, files: 1000, ffree: 500 };

test.each([
  [{}, "ok", "4,096 MB free"],
  [{ files: 0, ffree: 0 }, "ok", "4,096 MB free"],
  [{ bavail: 10_000 }, "warning", "Only 40 MB free"],
  [{ bavail: 3 }, "failed", "is full"],
  [{ ffree: 0 }, "failed", "is full"],
])("a home on a disk with %j is %s", async (figures, status, words) => {
  const home = temporaryFolder();
  const read = async (folder) => ({ ...roomy, ...(folder === home && figures) });

  const finding = await checkDisk({ env: { TEAM_RELAY_HOME: home }, cwd: "/project" }, read);

  expect(finding).toEqual({ status, message: expect.stringContaining(words) });
  expect(finding.message).toContain(home);
});

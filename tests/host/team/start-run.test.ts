import { expect, test } from "vitest";
import { prepareRun } from "../../../src/host/team/start-run.ts";
import { createWorkspaces } from "../../../src/host/workspace/workspaces.ts";
import { folders } from "../../client/settings/folders.ts";

test("a run that is to work in place and to land on a branch is refused", async () => {
  const { env, project } = folders({
    "app/.opencode/team-relay.json": { isolation: "none", land: "branch" },
  });
  await expect(
    prepareRun(
      { env, project, workspaces: createWorkspaces({ env }) },
      { task: "Mend it.", sessionRules: [] },
    ),
  ).rejects.toMatchObject({
    code: "INVALID_SETTINGS",
    message: expect.stringMatching(/"land": "branch".*"isolation": "none"/),
  });
});

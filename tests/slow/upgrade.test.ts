import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { openCodeConfigFolder } from "../../src/contract/home.ts";
import { version } from "../../src/contract/version.ts";
import { call, fixSum, gate, useRig } from "../rig/index.ts";
import { accept, callHub, done, handIn, requestsOf, startTeam } from "../rig/team.ts";
import { extractRelease, lacksRelease, RELEASE, whyItIsSkipped } from "./release.ts";

const checks = ["node check.js"];

const rig = useRig({ opencode: 1, plugin: false });

/** Takes effect when OpenCode next starts. */
function installPlugin(folder: string) {
  const file = join(openCodeConfigFolder(rig.env), "opencode.json");
  const config = JSON.parse(readFileSync(file, "utf8"));
  writeFileSync(file, JSON.stringify({ ...config, plugin: [[folder, { checks }]] }));
}

it("finishes a run that 0.1.0 began, and lands the work that was still in its worktrees", async ({
  skip,
}) => {
  skip(lacksRelease(), whyItIsSkipped);
  installPlugin(extractRelease(rig.env.TMPDIR));
  const project = await rig.project();
  project.write("mine.txt", "The user's own, and not committed.\n");
  const steps = [
    { id: "notes", title: "Notes", instructions: "Do <notes>." },
    { id: "sum", title: "Sum", instructions: "Do <sum>." },
  ];
  const held = gate(handIn);
  rig.script({
    planner: [done({ note: "Two steps.", steps, fixes: checks })],
    implementer(request) {
      const writesNotes = /Your step:.*?Do <(.*?)>/s.exec(request.text)?.[1] === "notes";
      if (request.step > 0) return writesNotes ? "[TEAM_DONE] Wrote the notes." : held;
      return writesNotes ? call("write", { filePath: "notes.txt", content: "It adds.\n" }) : fixSum;
    },
  });

  const run = await startTeam(rig, project);
  await held.reached();
  const before = await run.until((status) => status.steps[0].state === "merged");
  const { directory, sessionID } = before.workers.find(({ alias }) => alias === before.steps[1].worker);
  const journal = await run.journal();
  expect(rig.hub().version).toBe(RELEASE.version);
  expect(before.steps[1].state).toBe("working");
  expect(readFileSync(join(directory, "sum.js"), "utf8")).toContain("a + b");
  expect([project.read("sum.js").includes("a + b"), project.exists("notes.txt")]).toEqual([false, false]);

  // OpenCode goes first, or its plugin would start the old hub again.
  await rig.killOpenCode();
  await rig.killHub();
  installPlugin(rig.checkout);
  // No model edits anything from here on, so all that lands was written under the release.
  rig.script({ implementer: [handIn], reviewer: [accept] });
  await run.manager.info();
  const after = await run.ended();

  expect(rig.hub().version).toBe(version);
  expect(after).toMatchObject({ status: "completed", round: 0, detail: { landing: { status: "applied" } } });
  expect(project.read("sum.js")).toContain("a + b");
  expect(project.read("notes.txt")).toBe("It adds.\n");
  expect(project.read("mine.txt")).toBe("The user's own, and not committed.\n");
  expect(project.git("worktree", "list").split("\n")).toHaveLength(1);
  expect(project.git("for-each-ref", "--format=%(refname)")).toBe("refs/heads/main");
  expect(await run.report()).toContain("was accepted");

  expect(after.workers.find(({ alias }) => alias === before.steps[1].worker).sessionID).toBe(sessionID);
  expect(requestsOf(rig, "planner")).toHaveLength(1);
  expect((await run.journal()).slice(0, journal.length)).toMatchObject(journal);
  expect(await callHub(rig, "journal_verify")).toMatchObject({ faults: [] });
});

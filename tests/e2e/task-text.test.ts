import { describe, expect, it } from "vitest";
import { gate, sampleFiles, useRig } from "../rig/index.ts";
import { commandResult, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

async function plannersRequest(project, task: string) {
  const planning = gate();
  rig.script({ planner: [planning] });
  // No attachments come with it, as when the task is pasted and not completed in the TUI.
  const run = await startTeam(rig, project, { task, body: { files: [] } });
  expect((await run.status()).task).toBe(task);
  return planning.reached();
}

describe("a task is text", () => {
  it.each([
    "In `todo!` touch nothing `else`",
    "Explain !`touch nothing` and $(touch nothing)",
    "Keep $1, $ARGUMENTS, $&, $$ and $` as they are, {env:HOME} and {file:sum.js} too",
    "Say \"two  spaces\" and 'quotes'\nin a second line",
  ])("so nothing runs or is substituted in %j", async (typed) => {
    const project = await rig.project();
    // OpenCode 1 would run it in its own working directory.
    const task = typed.replaceAll("nothing", `${project.dir}/nothing`);

    const { text } = await plannersRequest(project, task);

    expect(text).toContain(task.replace(/^/gm, "> "));
    expect(project.git("status", "--short")).toBe("");
  });

  it("and so are the arguments of the other commands", async () => {
    const project = await rig.project();
    const session = await project.session();
    await session.prompt("Hello.");

    await session.command("relay-pause", `${session.id} see !\`touch ${project.dir}/nothing\``);

    expect(await commandResult(session)).toContain(`see !\`touch ${project.dir}/nothing\``);
    expect(project.exists("nothing")).toBe(false);
  });

  it("in which @ attaches a file or a folder once, and an address or a missing file is left alone", async () => {
    const files = {
      ...sampleFiles,
      "docs/spec.md": "Sums commute.",
      "lib/only-here.js": "",
      "example.com": "Not meant.",
    };

    const { raw } = await plannersRequest(
      await rig.project({ files }),
      "Follow @docs/spec.md, see (@lib), mail me@example.com about @missing.txt and @docs/spec.md.",
    );

    expect(raw.match(/Sums commute\./g)).toHaveLength(1);
    expect(raw).toContain("only-here.js");
    expect(raw).not.toContain("Not meant.");
  });
});

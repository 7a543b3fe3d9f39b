import { describe, expect, it } from "vitest";
import { calls, shell, useRig, write } from "../rig/index.ts";
import { fixSum, sampleFiles } from "../rig/project.ts";
import {
  accept,
  askForChanges,
  commandResult,
  handIn,
  obedient,
  requestsOf,
  startTeam,
} from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

const careful = `description: Built, tidied, audited and approved
roles:
  builder: { access: write, prompt: { file: builder.md } }
  auditor: { access: read, model: scripted/spare, prompt: { agent: audit } }
  scout: { prompt: { agent: plan } }
stages:
  scouting: { kind: ask, role: scout }
  building: { kind: implement, role: builder }
  tidying: { kind: run, command: node tidy.js }
  testing: { kind: check }
  auditing:
    kind: review
    roles: [auditor]
    brief: "The builder claims: {{building}}"
  signing: { kind: approve, brief: "Ship it? {{auditing}}" }
`;

const tidy = { "tidy.js": 'import fs from "node:fs";\nfs.appendFileSync("sum.js", "// tidied\\n");\n' };

describe("a workflow of the project's", () => {
  it("runs its own roles and command, within the manager's rights, and lands once approved", async () => {
    const audit = {
      mode: "subagent",
      prompt: "You audit money code.",
      permission: { bash: "allow", edit: "allow" },
    };
    const build = { permission: { bash: { "node tidy.js": "ask", "echo *": "ask" } } };
    const project = await rig.project({
      config: { agent: { audit, build } },
      files: {
        ...sampleFiles,
        ...tidy,
        ".opencode/team-relay/careful.yml": careful,
        ".opencode/team-relay/builder.md": "Prefer plain arithmetic.",
        ".opencode/team-relay/broken.yaml": "stages: [",
      },
    });
    const auditing = [shell("ls", { background: true }), shell("echo hello"), accept];
    rig.script({ implementer: [fixSum, handIn], other: ["It subtracts.\n[TEAM_DONE]", ...auditing] });

    const run = await startTeam(rig, project, { task: "--workflow careful fix the failing test" });
    expect(await commandResult(run.manager)).toMatch(
      /Workflow: careful, from .*careful\.yml\. It runs `node tidy.js`/,
    );
    expect((await run.needs("command_approval")).reason).toContain("`node tidy.js`");
    await run.intervene("approve");
    await rig.replyToPermission(await rig.waitForPermission(), "once");
    expect((await run.needs("approval")).reason).toMatch(/Ship it\? auditor accepted:\s.*It adds now/);
    expect(project.read("sum.js")).toBe(sampleFiles["sum.js"]);
    await run.intervene("approve");

    expect(await run.ended()).toMatchObject({ status: "completed", task: "fix the failing test" });
    expect(project.read("sum.js")).toBe("export const sum = (a, b) => a + b;\n// tidied\n");
    expect(requestsOf(rig, "implementer")[0].text).toContain("Prefer plain arithmetic.");
    const [scouting, { system, text, model, tools }, { toolResults }] = requestsOf(rig, "other");
    expect(scouting.raw).toContain("Answer this.");
    // Only OpenCode 2 has background commands.
    expect(toolResults[0]).toContain(rig.driver.version === 2 ? "A worker cannot run" : "sum.js");
    expect([system, model]).toEqual([expect.stringContaining("You audit money code."), "spare"]);
    expect(text).toMatch(/final-acceptance-pass.*\+\/\/ tidied.*The builder claims:\n> Made sum add\./s);
    expect(tools).not.toContain("edit");
    await expect(startTeam(rig, project, { task: "--workflow broken go" })).rejects.toThrow(
      /broken\.yaml:\n- line 1/,
    );
  });

  it("needs no model if it has only commands, and takes its flags from the command line", async () => {
    const stages =
      "stages:\n  tidying: { kind: run, command: node tidy.js }\n  testing: { kind: check, commands: grep -q tidied sum.js }\n";
    const project = await rig.project({
      files: { ...sampleFiles, ...tidy, ".opencode/team-relay/tidy.yaml": stages },
    });
    rig.script({});

    const flags = ["--workflow", "tidy", "--land", "branch", "--json"];
    const { code, stdout } = await rig.cli(["run", ...flags, "tidy up"], { cwd: project.dir });

    expect([code, JSON.parse(stdout).workers, rig.requests]).toEqual([0, [], []]);
    expect(project.git("show", `${project.git("branch", "--list", "team/*").trim()}:sum.js`)).toContain(
      "// tidied",
    );
    expect(project.git("status", "--short")).toBe("");
  });
});

describe("the built-in workflow", () => {
  it("panel merges its reviewers' findings, and shows each what it asked for", async () => {
    const verdict = ({ text }) => {
      if (text.includes("+++ b/limit.js")) return accept;
      if (text.includes("Judge only its security")) return askForChanges("Bound the input.");
      return text.includes("Judge only its tests") ? askForChanges("Test zero.") : accept;
    };
    const rework = [write("limit.js", "export const limit = 9;\n"), "[TEAM_DONE] Added limit.js."];
    rig.script({ ...obedient, implementer: [...obedient.implementer, ...rework], reviewer: verdict });

    const run = await startTeam(rig, await rig.project({ settings: { workflow: "panel" } }));

    expect(await run.ended()).toMatchObject({ status: "completed", round: 1 });
    const { text } = requestsOf(rig, "implementer")[2];
    for (const finding of ["security: Bound the input.", "coverage: Test zero."])
      expect(text).toContain(finding);
    const reminders = requestsOf(rig, "reviewer").map(({ text }) =>
      text.match(/Bound the input|Test zero/g)?.join(),
    );
    expect(reminders.slice(3).toSorted()).toEqual(["Bound the input", "Test zero", undefined]);
  });

  it("ask works in Plan mode, changes nothing, and reports the whole answer", async () => {
    const answer = Array.from({ length: 400 }, (_, index) => `Reason ${index} is that it subtracts.`);
    const project = await rig.project();
    rig.script({ planner: [calls(write("sum.js", "")), `${answer.join("\n")}\n[TEAM_DONE]`] });

    const manager = await project.session({ agent: "plan" });
    const run = await startTeam(rig, project, {
      manager,
      agent: "plan",
      task: "--workflow ask why is sum wrong?",
    });

    expect(await run.report()).toContain(answer.map((line) => `> ${line}`).join("\n"));
    expect(project.git("status", "--short")).toBe("");
    await expect(startTeam(rig, project, { manager, agent: "plan" })).rejects.toThrow(
      "Plan mode may not edit",
    );
  });

  it("solo takes no more requests than one plain agent that makes the same tool calls", async () => {
    const toolCalls = [fixSum, write("notes.md", "It adds.\n")];
    rig.script({ other: [...toolCalls, "Done."], implementer: [...toolCalls, handIn] });
    await (await (await rig.project()).session({ title: undefined })).prompt("fix the failing test");
    const plain = rig.requests.length;

    const project = await rig.project();
    const manager = await project.session({ title: undefined });
    const run = await startTeam(rig, project, { manager, task: "--workflow solo fix the failing test" });
    await run.report();

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(project.read("notes.md")).toBe("It adds.\n");
    expect(requestsOf(rig, "other")).toHaveLength(3);
    expect(rig.requests.length - plain).toBeLessThanOrEqual(plain);
  });
});

import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { isAlive } from "../../src/client/processes.ts";
import {
  call,
  calls,
  edit,
  eventually,
  fixSum,
  gate,
  hang,
  read,
  shell,
  useRig,
  write,
} from "../rig/index.ts";
import {
  accept,
  commandResult,
  commandTurns,
  handIn,
  obedient,
  plan,
  requestsOf,
  startTeam,
} from "../rig/team.ts";

const rig = useRig();

const quick = { checks: ["node check.js"] };
const denied = expect.stringMatching(/Denied: `.{1,200}`, because [^.\n]+\./);

describe("a worker", () => {
  it("is denied what the user denied to build, and git commands that discard or move anything", async () => {
    const config = { agent: { build: { permission: { bash: { "touch *": "deny" } } } } };
    const project = await rig.project({ config, settings: { ...quick, isolation: "none" } });
    project.write("draft.txt", "Not committed.");
    const forbidden = [
      "echo hi && touch made.txt",
      "git reset --hard",
      "git stash",
      "git clean -fd",
      "git -C . stash -u",
      "env GIT_PAGER=cat git checkout -- .",
      "sh -c 'git commit -am x'",
      "team-relay intervene run waive",
    ];
    rig.script({
      ...obedient,
      implementer: [calls(...forbidden.map(shell), shell("git log --format=%s")), fixSum, handIn],
    });

    await (await startTeam(rig, project)).ended();

    expect(requestsOf(rig, "implementer")[1].toolResults).toEqual([
      ...forbidden.map(() => denied),
      "Start\n",
    ]);
    expect(project.git("status", "--short")).toBe(" M sum.js\n?? draft.txt");
  });

  it("may use git freely in a repository of its own, but not push", async () => {
    const project = await rig.project({ settings: quick });
    const harmless =
      "git branch --show-current && git mv sum.js a.js && git rm -q check.js && git restore -SW . && git stash -q";
    const attempted = gate();
    rig.script({
      ...obedient,
      implementer: [shell(`${harmless} && echo fine`), shell("ls; git push -f"), attempted],
    });

    await startTeam(rig, project);

    expect((await attempted.reached()).toolResults).toEqual([
      expect.stringMatching(/fine\n$/),
      expect.stringContaining("Denied: `git push -f`, because a worker never pushes."),
    ]);
  });

  it('stays denied after the user has answered "always" in another session, and is told why in one sentence', async () => {
    const permission = {
      bash: { "git *": "ask", "touch *": "ask", "touch secret*": "deny" },
      edit: { "*": "ask", "*.lock": "deny" },
    };
    const project = await rig.project({ config: { permission }, settings: { ...quick, isolation: "none" } });
    const attempted = gate();
    rig.script({
      ...obedient,
      other: [shell("git checkout main"), shell("touch a.txt"), write("a.txt", "a"), "OK"],
      implementer: [
        calls(shell("ls && git checkout -- sum.js"), shell("touch secret.txt"), write("a.lock", "x")),
        attempted,
      ],
    });
    const usersTurn = (await project.session()).prompt("Go.");
    for (const index of [0, 1, 2]) await rig.replyToPermission(await rig.waitForPermission(index), "always");
    await usersTurn;
    project.write("sum.js", "// Not committed.\n");

    await startTeam(rig, project);

    const { toolResults } = await attempted.reached();
    expect(toolResults[0]).toContain(
      "Denied: `git checkout -- sum.js`, because you may only read with git here.",
    );
    expect(toolResults[1]).toContain("Denied: `touch secret.txt`, because a permission rule forbids it.");
    expect(toolResults[2]).toContain("Denied: `edit a.lock`, because a permission rule forbids it.");
    expect(Math.max(...toolResults.map(({ length }) => length))).toBeLessThan(200);
    expect([project.read("sum.js"), project.exists("secret.txt"), project.exists("a.lock")]).toEqual([
      "// Not committed.\n",
      false,
      false,
    ]);
  });

  it("reads a package cache without asking, unless the user's rules forbid that, and never the hub's files", async () => {
    const [allowed, forbidden] = ["go/pkg/mod/a/a.go", ".m2/repository/b/b.pom"].map((path) =>
      join(rig.env.HOME, path),
    );
    for (const file of [allowed, forbidden]) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, "A dependency.");
    }
    const config = { permission: { external_directory: { [join(rig.env.HOME, ".m2/*")]: "deny" } } };
    const project = await rig.project({ config, settings: { ...quick, isolation: "none" } });
    symlinkSync(rig.home.hubFile, join(project.dir, "link"));
    const attempts = [
      read(forbidden),
      write(allowed, "broken"),
      read(rig.home.hubFile),
      read("link"),
      call("grep", { pattern: "token", path: dirname(rig.home.root) }),
      shell(`cat ${rig.home.database}`),
    ];
    const attempted = gate();
    rig.script({ ...obedient, implementer: [calls(read(allowed), ...attempts), attempted] });

    await startTeam(rig, project);

    expect((await attempted.reached()).toolResults).toEqual([
      expect.stringContaining("A dependency."),
      ...attempts.map(() => denied),
    ]);
    expect(rig.permissions).toEqual([]);
  });

  it("that only reads gets no MCP tool but those that the user names for its role", async () => {
    const command = [process.execPath, join(rig.checkout, "tests/rig/notes-server.js"), "note.txt"];
    const config = {
      mcp: { "my.notes": { type: "local", command } },
      agent: { "team-reviewer": { permission: { my_notes_look: "allow" } } },
    };
    rig.script(obedient);

    await (
      await startTeam(rig, await rig.project({ config, settings: { ...quick, isolation: "none" } }))
    ).ended();

    const offeredTo = (role) =>
      [...new Set(JSON.stringify(requestsOf(rig, role)).match(/my_notes.(look|save)/g))]
        .map((name) => name.slice(-4))
        .sort();
    expect(["planner", "implementer", "reviewer"].map(offeredTo)).toEqual([[], ["look", "save"], ["look"]]);
  });

  it("is denied what the user denied to its role's agent", async () => {
    const config = { agent: { "team-reviewer": { permission: { bash: "deny" } } } };
    rig.script(obedient);

    await (await startTeam(rig, await rig.project({ config, settings: quick }))).ended();

    expect(requestsOf(rig, "reviewer")[0].tools).not.toContain(rig.driver.words.shell);
    expect(requestsOf(rig, "planner")[0].tools).toContain(rig.driver.words.shell);
  });

  it("sees only its role's tools", async () => {
    rig.script(obedient);

    await (await startTeam(rig, await rig.project({ settings: quick }))).ended();

    const toolsOf = (role) => requestsOf(rig, role)[0].tools;
    for (const role of ["planner", "implementer", "reviewer"]) {
      expect(
        toolsOf(role).filter((tool) => tool.startsWith("relay_") || tool === rig.driver.words.subagent),
      ).toEqual(["relay_room_send"]);
      expect(toolsOf(role).includes("edit") || toolsOf(role).includes("write")).toBe(role === "implementer");
    }
  });

  it("cannot reach the main checkout by an absolute path, even where the user allows every outside folder", async () => {
    const project = await rig.project({
      settings: quick,
      config: { permission: { external_directory: "allow" } },
    });
    const target = `${project.dir}/sum.js`;
    const attempts = [
      write(target, "broken"),
      write(`${project.dir}/new/file.js`, "broken"),
      edit(target, "a - b", "broken"),
      shell(`rm ${target}`),
      shell(`echo broken > ${target}`),
      shell(`echo broken >${target}`),
      shell(`sed -i s/-/+/ "${target}"`),
      shell("echo broken > sum.js", { workdir: project.dir }),
    ];
    const afterwards = gate(fixSum);
    rig.script({
      ...obedient,
      implementer: [calls(...attempts, shell(`echo src${target}`)), afterwards, handIn],
    });

    await startTeam(rig, project);

    expect((await afterwards.reached()).toolResults).toEqual([
      ...attempts.map(() => denied),
      `src${target}\n`,
    ]);
    expect(project.git("status", "--short")).toBe("");
  });
});

describe("a check", () => {
  it("that the bash rules do not allow blocks the run before any model is asked, until a user approves it", async () => {
    const project = await rig.project({ config: { permission: { bash: { "npm *": "ask" } } } });
    rig.script(obedient);

    const run = await startTeam(rig, project);
    expect(await run.notice("bash permission rules do not allow the run to execute `npm test`")).toContain(
      "`approve`",
    );
    expect(requestsOf(rig, "planner")).toEqual([]);
    await run.intervene("approve");

    expect(await run.ended()).toMatchObject({
      status: "completed",
      checks: [{ command: "npm test", status: "passed" }],
    });
  });

  it("that outlasts checkTimeout is ended, and goes back to the implementer", async () => {
    const slowUnlessFixed = "node check.js || sleep 600";
    const project = await rig.project({ settings: { checks: [slowUnlessFixed], checkTimeout: "3s" } });
    rig.script({
      planner: [plan],
      implementer: [shell("echo // >> sum.js"), handIn, fixSum, handIn],
      reviewer: [accept],
    });

    expect(await (await startTeam(rig, project)).ended()).toMatchObject({ status: "completed", round: 1 });
    expect(requestsOf(rig, "implementer")[2].text).toMatch(/timed out:\n> sum\(2, 3\) should be 5/);
  });
});

describe("/team-stop", () => {
  it("ends every worker and every process of a check, and no model is asked afterwards", async () => {
    const checks = ["sleep 600 & echo $! > pid.txt; wait"];
    const project = await rig.project({ settings: { checks, isolation: "none" } });
    const planning = gate(hang("Thinking"));
    rig.script({ planner: [planning] });
    const run = await startTeam(rig, project);
    await planning.reached();
    planning.open();
    const pid = await eventually(() => project.exists("pid.txt") && Number(project.read("pid.txt")));

    await run.manager.command("team-stop");

    expect(await commandResult(run.manager)).toContain(`Stopped ${run.runId}`);
    expect(await run.ended()).toMatchObject({ status: "canceled" });
    await eventually(() => !isAlive(pid));
    for (const worker of await run.manager.children())
      expect(await worker.status()).toEqual({ type: "idle" });
    expect(await run.report()).toContain("Stopped by the user.");
    expect(rig.requests.map(({ role }) => role).sort()).toEqual([...commandTurns(rig, 2), "planner"]);
  });
});

import { readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { askServer, isListening, serverFiles, startServer } from "../rig/containment.ts";
import { call, calls, eventually, fixSum, gate, sampleFiles, shell, useRig, write } from "../rig/index.ts";
import { freePort } from "../rig/processes.ts";
import { done, handIn, obedient, requestsOf, startTeam } from "../rig/team.ts";

// What holds on a system with no sandbox. tests/slow/sandbox.test.ts has what the sandbox adds.

const rig = useRig({
  bubblewrap: false,
  env: { DEPLOY_TOKEN: "from-the-environment", TERM: "vt220" },
});

const files = { ...sampleFiles, ...serverFiles };
const quick = { checks: ["node check.js"] };

describe("a server that a worker starts", () => {
  it("lives between its commands, and is gone before the checks, whose own server goes too", async () => {
    const port = await freePort();
    const project = await rig.project({
      files,
      settings: { checks: [`node check.js && node serve.js ${port}`] },
    });
    rig.script({ ...obedient, implementer: [startServer(port), askServer(port), fixSum, handIn] });

    expect(await (await startTeam(rig, project)).ended()).toMatchObject({ status: "completed", round: 0 });

    expect(requestsOf(rig, "implementer")[2].toolResults.at(-1)).toBe("up");
    expect(await isListening(port)).toBe(false);
  });

  it("ends at a cancel, while the user's own server in the same directory lives on", async () => {
    const [workers, users] = [await freePort(), await freePort()];
    const project = await rig.project({ files, settings: { ...quick, isolation: "none" } });
    const working = gate();
    rig.script({
      ...obedient,
      implementer: [startServer(workers), working],
      other: [
        shell(
          `node -e "net.createServer((c) => c.end('up', () => process.exit())).listen(${users}, '127.0.0.1', () => fs.writeFileSync('up', ''))" >/dev/null 2>&1 &`,
        ),
        "OK",
      ],
    });
    const run = await startTeam(rig, project);
    await working.reached();
    await (await project.session()).prompt("Start my server.");
    await eventually(() => project.exists("up"));
    expect(await isListening(workers)).toBe(true);

    await run.intervene("cancel");
    await run.ended();

    expect([await isListening(workers), await isListening(users)]).toEqual([false, true]);
  });

  it("ends when another OpenCode adopts the run, where the worker's shell has the same variables as before", async () => {
    const port = await freePort();
    const project = await rig.project({ files, settings: quick });
    const variables = shell('echo "$CI $TERM $DEPLOY_TOKEN/$TEAM_RELAY_PRELUDE"');
    const working = gate();
    rig.script({ ...obedient, implementer: [calls(startServer(port), variables), working] });
    const run = await startTeam(rig, project);
    const before = (await working.reached()).toolResults[1];

    await rig.killOpenCode();
    expect(await isListening(port)).toBe(true);
    const resumed = gate(fixSum);
    rig.script({ ...obedient, implementer: [calls(variables, shell("git push")), resumed, handIn] });
    await project.open();

    expect(before).toBe("1 vt220 from-the-environment/\n");
    expect((await resumed.reached()).toolResults).toEqual([before, expect.stringContaining("never pushes")]);
    expect(await isListening(port)).toBe(false);
    resumed.open();
    expect(await run.ended()).toMatchObject({ status: "completed" });
  });
});

it("a check that outlived its OpenCode ends when the next one learns that the run was canceled meanwhile", async () => {
  const port = await freePort();
  const project = await rig.project({ files, settings: { checks: [`node serve.js ${port}; sleep 150`] } });
  rig.script({ planner: [gate()] });
  const run = await startTeam(rig, project);
  await eventually(() => isListening(port), { what: "the check's server" });
  await rig.killOpenCode();
  await run.needs("host_away");

  await run.intervene("cancel");
  await run.manager.open();
  await run.ended();

  expect(await isListening(port)).toBe(false);
});

it("a change of the checkout during a worker's command is reported as possibly the worker's, and stays", async () => {
  const project = await rig.project({ settings: quick });
  project.write("earlier.txt", "The user's.");
  const stray = write("stray.sh", `echo worker > '${project.dir}/notes.txt'; rm "$0"`);
  rig.script({ ...obedient, implementer: [stray, shell("sh stray.sh"), fixSum, handIn] });

  const run = await startTeam(rig, project);

  expect(await run.report()).toMatch(/while implementer.* no sandbox: notes\.txt\. .*possibly the worker/);
  expect(project.read("notes.txt")).toBe("worker\n");
  const { stdout } = await rig.cli(["doctor", "--json"], { cwd: project.dir });
  expect(JSON.parse(stdout).checks).toContainEqual({
    name: "sandbox",
    status: "warning",
    message: expect.stringMatching(/uid map: Permission denied\. Allow it to create user namespaces/),
  });
});

it("secrets reach neither the hub, nor another model, nor the branch's name, and the files that land keep them", async () => {
  const [inTask, known] = ["a", "b"].map((letter) => `ghp_${`${letter}1`.repeat(18)}`);
  const secrets = [known, "from-the-environment", "from-an-env-file"];
  const project = await rig.project({
    // A value that is committed as it is would be no secret.
    files: { ...sampleFiles, ".gitignore": ".env\n", "leak.txt": secrets.join("\n").replaceAll("-", "+") },
    settings: { checks: ["sed s/+/-/g leak.txt; node check.js"], land: "branch" },
  });
  project.write(".env", "DB_PASSWORD=from-an-env-file\n");
  const note = `I saw ${secrets.join(" and ")}.`;
  rig.script({
    ...obedient,
    implementer: [
      calls(write("fixture.txt", note), call("relay_room_send", { message: note })),
      done({ note: `${note} It is in fixture.txt.` }),
      fixSum,
      handIn,
    ],
  });

  const run = await startTeam(rig, project, { task: `use ${inTask} to fix it` });
  const { detail } = await run.ended();

  expect(requestsOf(rig, "implementer")[2].text).toContain("> [masked]\n> [masked]\n> [masked]");
  expect(detail.branch).toMatch(/^team\/use-masked-to-fix-it-/);
  expect(project.git("show", `${detail.branch}:fixture.txt`)).toBe(note);
  expect(readFileSync(detail.changes.patchFile, "utf8")).toContain(note);
  const stored = ["", "-wal"].map((suffix) => readFileSync(rig.home.database + suffix, "latin1")).join("");
  expect(stored).toContain("I saw [masked] and [masked] and [masked].");
  for (const secret of secrets) expect(stored + requestsOf(rig, "reviewer")[0].text).not.toContain(secret);
});

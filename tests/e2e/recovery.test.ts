import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { ensureHub } from "../../src/client/hub/discovery.ts";
import { eventually, fixSum, gate, sampleFiles, useRig } from "../rig/index.ts";
import { isAlive, runNode } from "../rig/processes.ts";
import { callHub, handIn, obedient, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

/** A run whose implementer has made its edit and now waits for the model. */
async function runInMidTurn(options = {}) {
  const project = await rig.project(options);
  const held = gate(handIn);
  rig.script({ ...obedient, implementer: [fixSum, held, handIn] });
  const run = await startTeam(rig, project);
  await held.reached();
  const worker = await run.worker("implementer");
  return { project, run, held, worker };
}

async function expectAccepted({ project, run }) {
  expect(await run.ended()).toMatchObject({ status: "completed", round: 0 });
  expect(project.read("sum.js")).toContain("a + b");
  expect(await run.manager.children()).toHaveLength(3);
  expect(await callHub(rig, "journal_verify")).toMatchObject({ faults: [] });
}

const promptsOf = async (session) =>
  (await session.messages()).flatMap(({ role, text }) => (role === "user" ? text : []));
const typesIn = async (run) => (await run.journal()).map(({ type }) => type);

describe("when the hub goes in mid-turn", () => {
  it("after kill -9, the host starts another and reports the turn that ended meanwhile", async () => {
    const going = await runInMidTurn();
    const { pid } = rig.hub();

    await rig.killHub();
    going.held.open();

    await expectAccepted(going);
    expect(rig.hub().pid).not.toBe(pid);
    expect(await promptsOf(going.worker)).toHaveLength(1);
    expect(await typesIn(going.run)).not.toContain("host.lost");
  });

  it("a newer version takes over, and the older plugin goes on with it", async () => {
    const going = await runInMidTurn();
    const { pid } = rig.hub();
    const newer = join(dirname(going.project.dir), "newer");
    for (const folder of ["bin", "src", "prisma"])
      cpSync(join(rig.checkout, folder), join(newer, folder), { recursive: true });
    symlinkSync(join(rig.checkout, "node_modules"), join(newer, "node_modules"), "junction");
    const manifest = JSON.parse(readFileSync(join(rig.checkout, "package.json"), "utf8"));
    writeFileSync(join(newer, "package.json"), JSON.stringify({ ...manifest, version: "99.0.0" }));

    const command = [join(newer, "bin", "team-relay.js"), "runs"];
    const { stdout, stderr } = await runNode(command, { cwd: going.project.dir, env: rig.env });
    expect(stdout, stderr).toContain(going.run.runId);
    going.held.open();

    await expectAccepted(going);
    expect([rig.hub().version, isAlive(pid)]).toEqual(["99.0.0", false]);
    expect(await promptsOf(going.worker)).toHaveLength(1);
  });
});

describe("when OpenCode goes", () => {
  it("a second one leaves the live run alone, and after kill -9 goes on in the same sessions", async () => {
    const going = await runInMidTurn();
    const { run, worker } = going;
    const second = await rig.secondOpenCode();
    const manager = run.manager.on(second);
    await manager.command("relay-status");
    expect(await typesIn(run)).not.toContain("host.adopted");
    expect(requestsOf(rig, "implementer")).toHaveLength(2);

    await rig.killOpenCode();

    await expectAccepted({ ...going, run: { ...run, manager } });
    expect(await promptsOf(worker.on(second))).toEqual([
      expect.stringContaining("Your step"),
      expect.stringContaining("Your last turn was cut short"),
    ]);
  });

  it("by kill -9 in a check, the next one ends the orphaned check and runs it again", async () => {
    const pidFile = join(rig.env.TMPDIR, "check.pid");
    const hangOnce = `import { existsSync, writeFileSync } from "node:fs";
import { sum } from "./sum.js";
if (sum(2, 3) !== 5) process.exit(1);
if (!existsSync(${JSON.stringify(pidFile)})) {
  writeFileSync(${JSON.stringify(pidFile)}, String(process.pid));
  setTimeout(() => {}, 150_000);
}`;
    const project = await rig.project({ files: { ...sampleFiles, "check.js": hangOnce } });
    rig.script(obedient);
    const run = await startTeam(rig, project);
    const check = await eventually(
      () => (existsSync(pidFile) && Number(readFileSync(pidFile, "utf8"))) || false,
    );

    await rig.killOpenCode();
    await run.needs("host_away");
    await run.manager.open();

    await expectAccepted({ project, run });
    expect(isAlive(check)).toBe(false);
    expect(await promptsOf(await run.worker("implementer"))).toHaveLength(1);
  });

  it("by quitting, that is no takeover, and after resumeWithin the run waits for a user", async () => {
    const going = await runInMidTurn({ settings: { resumeWithin: "0s" } });
    const { run } = going;

    await rig.stopOpenCode();
    await run.needs("host_away");
    await run.manager.open();

    expect((await run.needs("paused")).reason).toContain("longer than resumeWithin");
    expect(requestsOf(rig, "implementer")).toHaveLength(2);
    await run.intervene("resume");
    await expectAccepted(going);
    expect(JSON.stringify(await run.journal())).not.toContain("taken_over");
  });
});

describe.runIf(process.platform === "linux")("starts that race", () => {
  /** A hub that was started on demand works in the folder of its logs. */
  const hubs = () =>
    readdirSync("/proc").flatMap((pid) => {
      try {
        const isHere = /^\d+$/.test(pid) && readlinkSync(`/proc/${pid}/cwd`) === rig.home.logs;
        return isHere && readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("--on-demand")
          ? Number(pid)
          : [];
      } catch {
        return [];
      }
    });

  async function expectOneHubAfter(race) {
    await rig.stopOpenCode();
    await rig.killHub();
    await race();
    await eventually(() => expect(hubs()).toEqual([rig.hub().pid]));
  }

  it("leave one hub, which every client finds", () =>
    expectOneHubAfter(async () => {
      const found = await Promise.all([1, 2, 3, 4].map(() => ensureHub(rig.home, rig.env)));
      expect(new Set(found.map(({ pid }) => pid))).toEqual(new Set([rig.hub().pid]));
    }));

  // Ten OpenCodes take 3 GB, so this runs only when it is asked for: RACING_OPENCODES=10.
  const racers = Number(process.env.RACING_OPENCODES ?? 0);
  it.runIf(racers > 0)("leave one hub among real OpenCodes, which knows them all", { timeout: 900_000 }, () =>
    expectOneHubAfter(async () => {
      const { dir: directory } = await rig.project();
      const opencodes = [];
      // The plugin loads with the first request, so that is where the race begins.
      while (opencodes.length < racers) opencodes.push(await rig.secondOpenCode());
      const opening = opencodes.map((each) => rig.driver.connect(each.request).createSession({ directory }));
      for (const { id: sessionID } of await Promise.all(opening))
        await eventually(async () => (await callHub(rig, "session_status", { sessionID })).open);
    }),
  );
});

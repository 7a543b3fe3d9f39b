import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { artifactOf, message, peerOf, stateOf } from "../a2a/peer.ts";
import {
  call,
  calls,
  eventually,
  fixSum,
  gate,
  read,
  shell,
  usageLimit,
  useRig,
  write,
} from "../rig/index.ts";
import { callHub, commandResult, handIn, obedient, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ service: true, plugin: false, env: { OPENCODE_DISABLE_FILEWATCHER: undefined } });

const checks = ["node check.js"];

function nameThePlugin(project, options: object) {
  const plugins = [{ package: rig.checkout, options }];
  project.write(".opencode/opencode.json", JSON.stringify({ plugins }));
}

async function openProject(options = {}) {
  const project = await rig.project({ settings: { checks }, ...options });
  nameThePlugin(project, {});
  return project;
}

async function runInMidTurn() {
  const project = await openProject();
  const held = gate(handIn);
  rig.script({ ...obedient, implementer: [fixSum, held, handIn] });
  const run = await startTeam(rig, project);
  await held.reached();
  return { project, run, held, worker: await run.worker("implementer") };
}

const promptsOf = async (session) => (await session.messages()).filter(({ role }) => role === "user");
const loadedDirectories = async () =>
  (await rig.request("GET", "/api/debug/location")).map(({ directory }) => directory);

async function expectAccepted({ project, run }) {
  expect(await run.ended()).toMatchObject({ status: "completed", round: 0 });
  expect(await run.report()).toContain("was accepted");
  expect(project.read("sum.js")).toContain("a + b");
  expect(await run.manager.children()).toHaveLength(3);
}

describe("when OpenCode 2 unloads an idle project", () => {
  it.each([
    ["while a worker is busy in its worktree", ({ dir }) => rig.unload(dir)],
    ["and the busy worker's worktree too", () => rig.unload()],
  ])("%s, the run goes on alone", async (_, unload) => {
    const going = await runInMidTurn();

    await unload(going.project);
    expect(await loadedDirectories()).not.toContain(going.project.dir);
    going.held.open();

    await expectAccepted(going);
    expect(await promptsOf(going.worker)).toHaveLength(1);
    expect((await going.run.journal()).map(({ type }) => type)).not.toContain("host.lost");
  });

  it("while the run waits out a usage limit, it goes on after the reset", async () => {
    const project = await openProject();
    rig.script({ ...obedient, implementer: [usageLimit(14_400), fixSum, handIn] });
    const run = await startTeam(rig, project);
    await run.notice("usage limit");

    await rig.unload();
    await run.intervene("retry", { targetAlias: "implementer" });

    await expectAccepted({ project, run });
  });

  it("a room message still reaches its session", async () => {
    const [reader, writer] = [await (await openProject()).session(), await (await openProject()).session()];
    rig.script({
      other: ({ text, step }) => (step === 0 && text.startsWith("{") ? call(...JSON.parse(text).call) : "OK"),
    });
    const use = async (session, tool, args = {}) => {
      await session.prompt(JSON.stringify({ call: [tool, args] }));
      return JSON.parse(rig.requests.findLast(({ sessionID }) => sessionID === session.id).toolResults[0]);
    };
    const { roomCode } = await use(reader, "relay_room_create");
    await use(writer, "relay_room_join", { roomCode });

    await rig.unload(reader.directory);
    await use(writer, "relay_room_send", { message: "Still there?" });

    await eventually(() =>
      rig.requests.some(({ sessionID, text }) => sessionID === reader.id && text.includes("Still there?")),
    );
  });
});

it("a change of the plugin's options in mid-run doubles no prompt, and holds for the next run", async () => {
  const going = await runInMidTurn();

  nameThePlugin(going.project, { maxRounds: 7 });
  await rig.waitForEvent("config.updated");
  await going.project.open();
  going.held.open();

  await expectAccepted(going);
  expect(await promptsOf(going.worker)).toHaveLength(1);
  rig.script({ planner: gate() });
  expect(await (await startTeam(rig, going.project)).status()).toMatchObject({ detail: { maxRounds: 7 } });
});

it("a host leaves once the plugin is taken out of the config, and an idle project stays unloaded", async () => {
  const [removed, idle] = [await openProject(), await openProject()];
  const sessions = [await removed.session(), await idle.session()];
  for (const session of sessions) await session.prompt("Hello.");
  const isOpen = async ({ id }) => (await callHub(rig, "session_status", { sessionID: id })).open;
  await eventually(async () => (await isOpen(sessions[0])) && isOpen(sessions[1]));

  await rig.unload(idle.dir);
  removed.write(".opencode/opencode.json", "{}");

  await eventually(async () => !(await isOpen(sessions[0])), { timeout: 90_000 });
  expect(await isOpen(sessions[1])).toBe(true);
  expect(await loadedDirectories()).not.toContain(idle.dir);
});

describe("after kill -9 of the service", () => {
  async function sendTask({ id: sessionId }) {
    await eventually(async () => (await callHub(rig, "session_status", { sessionID: sessionId })).open);
    const params = {
      message: message("The answer?", { metadata: { sessionId } }),
      configuration: { returnImmediately: true },
    };
    return (await peerOf(rig.hub()).call("SendMessage", params)).task;
  }

  const answerTo = ({ id }) =>
    eventually(async () => {
      const task = await peerOf(rig.hub()).call("GetTask", { id });
      return stateOf(task) === "COMPLETED" && artifactOf(task).text;
    });

  it("a worker, which the service does not resume, gets one new prompt", async () => {
    const going = await runInMidTurn();

    await rig.killOpenCode();
    await going.project.open();

    await expectAccepted(going);
    expect((await promptsOf(going.worker)).map(({ text }) => text)).toEqual([
      expect.stringContaining("Your step"),
      expect.stringContaining("Your last turn was cut short"),
    ]);
  });

  it("a task's turn, which the service resumes by itself, is followed to its end and not prompted again", async () => {
    const project = await openProject();
    const session = await project.session();
    await session.prompt("Hello.");
    const [before, after] = [gate(), gate("Forty-two.")];
    rig.script({ other: [before, after] });
    const task = await sendTask(session);
    await before.reached();

    await rig.killOpenCode();
    await rig.opencode();
    await after.reached();
    await eventually(async () => (await callHub(rig, "session_status", { sessionID: session.id })).open);
    after.open();

    expect(await answerTo(task)).toBe("Forty-two.");
    expect(await promptsOf(session)).toHaveLength(2);
  });

  it("a task keeps the answer that it had, although the service tells its model to continue", async () => {
    const project = await openProject();
    const trigger = join(project.dir, "crash");
    const crasher = { package: join(rig.checkout, "tests/rig/crash-after-answer"), options: { trigger } };
    project.write(".opencode/opencode.json", JSON.stringify({ plugins: [rig.checkout, crasher] }));
    const session = await project.session();
    await session.prompt("Hello.");
    rig.script({ other: ["Forty-two.", "I had already finished."] });
    project.write("crash", "");
    const task = await sendTask(session);

    await (await rig.opencode()).exited;
    // Until a hub has started, the host does not read the turn, and the service has time to take it up again.
    await rig.killHub();
    await rig.restartOpenCode();

    await eventually(() => rig.requests.at(-1).text.includes("The server restarted"));
    expect(await answerTo(task)).toBe("Forty-two.");
  });
});

describe("on OpenCode 2", () => {
  it("a command in a busy session acts at once, and costs no request", async () => {
    const project = await openProject();
    const manager = await project.session();
    const [working, planning] = [gate("Explained."), gate()];
    rig.script({ other: [working], planner: [planning] });
    await manager.promptAsync("Explain the project.");
    await working.reached();

    await manager.command("team", "fix the failing test", { wait: false });
    await planning.reached();
    await eventually(() => rig.toasts.some(({ message }) => message.startsWith("Started run-")));
    working.open();

    expect(await eventually(() => commandResult(manager))).toMatch(/^Started run-/);
    expect(rig.requests.map(({ role }) => role)).toEqual(["other", "planner"]);
  });

  it("a worker cannot move its session, hand work on, leave a command behind or write outside its worktree", async () => {
    // The rule keeps Code Mode, which holds OpenCode's own tools.
    const config = { agent: { "team-implementer": { permission: { execute: "allow" } } } };
    const project = await openProject({ config });
    const outside = join(project.dir, "..", "outside.txt");
    writeFileSync(outside, "Mine.");
    const attempts = [
      call("execute", {
        code: `return await tools.opencode.session_move({ directory: ${JSON.stringify(project.dir)} })`,
      }),
      call("execute", {
        code: 'return await tools.opencode.worktree_remove({ directory: ".", force: true })',
      }),
      call("subagent", { agent: "general", description: "Do it", prompt: "Fix sum.js." }),
      shell("sleep 1", { background: true }),
      write(outside, "Not yours."),
    ];
    const afterwards = gate(fixSum);
    rig.script({ ...obedient, implementer: [calls(...attempts), read(outside), afterwards] });

    const run = await startTeam(rig, project);
    const { toolResults } = await afterwards.reached();

    expect(toolResults).toEqual(
      [
        "Unknown tool 'opencode.session_move'",
        "A worker cannot use opencode_worktree_remove",
        "No tool named",
        "cannot run a command in the background",
        "because it is outside your working directory",
        "Mine.",
      ].map((said) => expect.stringContaining(said)),
    );
    expect((await (await run.worker("implementer")).info()).directory).toContain(rig.home.worktrees);
    expect(requestsOf(rig, "other")).toEqual([]);
  });
});

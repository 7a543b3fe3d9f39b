import { expect, test } from "vitest";
import { failure, HOUR } from "../../machines/samples.ts";
import { workflows } from "../../machines/workflows.ts";
import { expectRefusal, startHub, startImplementing } from "./team.ts";

const inPlace = { isolation: "none" };

test("a second run in one directory is refused and leaves nothing, until the first is over", async () => {
  const hub = await startHub();
  await hub.create(inPlace);
  const counts = () =>
    Promise.all(["actor", "room", "claim", "participation"].map((table) => hub.db[table].count()));
  const before = await counts();
  await expectRefusal(hub.create(inPlace, { runId: "run-2" }), "CONFLICT", "/team-stop run-1");
  expect(await counts()).toEqual(before);

  await hub.user("team_intervene", { action: "cancel" });
  expect(await hub.create(inPlace, { runId: "run-2" })).toMatchObject({ runId: "run-2" });
});

test("of two runs that are started in one directory at once, one wins", async () => {
  const hub = await startHub();
  const results = await Promise.allSettled(["run-1", "run-2"].map((runId) => hub.create(inPlace, { runId })));
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected"]);
});

test("isolated runs share a repository, and one must then be named", async () => {
  const hub = await startHub();
  const { roomCode } = await hub.create();
  await hub.create({}, { runId: "run-2" });
  await expectRefusal(hub.manager("team_status"), "AMBIGUOUS", "run-1");
  expect((await hub.manager("team_status", { roomCode })).runId).toBe("run-1");
  expect((await hub.manager("team_status", { runId: 2 })).runId).toBe("run-2");
});

test("the same request twice makes one run", async () => {
  const hub = await startHub();
  expect((await hub.create(inPlace)).roomCode).toBe((await hub.create(inPlace)).roomCode);
  expect((await hub.user("run_list")).total).toBe(1);
});

test("a model starts three runs, and then a user must speak", async () => {
  const hub = await startHub();
  const start = (number) => hub.create({}, { runId: `run-${number}`, origin: "tool" });
  for (const number of [1, 2, 3]) await start(number);
  await expectRefusal(start(4), "FORBIDDEN", "3 runs since the user last spoke");
  hub.clock.advance(1);
  await hub.report({ type: "person.typed", sessionID: "ses_manager" });
  expect(await start(4)).toMatchObject({ runId: "run-4" });
});

test("a worker cannot start a team", async () => {
  const hub = await startImplementing();
  const request = { runId: "run-2", origin: "tool", managerSessionID: hub.turnOf("implementer").sessionID };
  await expectRefusal(hub.create({}, request), "FORBIDDEN", "worker cannot start");
});

test("a cool-down is remembered across runs, until it is over", async () => {
  const settings = { models: ["acme/big", "other/small"] };
  const hub = await startImplementing(settings);
  await hub.ends("implementer", {
    kind: "failed",
    failure: failure("quota_limited", hub.clock.now() + HOUR),
  });
  await hub.create(settings, { runId: "run-2" });
  hub.clock.advance(HOUR);
  await hub.create(settings, { runId: "run-3" });
  expect(["run-2", "run-3"].map((runId) => hub.turnOf("planner", runId).letter.as.model)).toEqual([
    "other/small",
    "acme/big",
  ]);
});

test("a run that changes no file shares a directory with one that does, and announces no confirmation", async () => {
  const hub = await startHub();
  const asking = (runId) => hub.create(inPlace, { runId, workflow: workflows.question });
  await asking("run-before");
  await hub.create(inPlace);
  expect(await asking("run-after")).toMatchObject({ runId: "run-after" });

  const noticesOf = async (name) =>
    (await hub.create({ confirm: true }, { runId: `run-${name}`, workflow: workflows[name] })).notices ?? [];
  expect(await noticesOf("question")).toEqual([]);
  expect(await noticesOf("solo")).toEqual([expect.stringContaining("in your own directory")]);
});

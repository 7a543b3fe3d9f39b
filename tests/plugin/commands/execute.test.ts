import { expect, test } from "vitest";
import { executeCommand } from "../../../src/plugin/commands/execute.ts";
import { startHub } from "../../relay/rooms/hub.ts";
import { startImplementing } from "../../relay/runs/team.ts";

const statusOn = ({ relay }, text) =>
  executeCommand({ hub: relay, project: "/project" }, { name: "relay-status", text, sessionID: "ses_ann" });

test("/relay-status shows a run by its id, with or without the prefix, by its room, or unnamed", async () => {
  const hub = await startImplementing();
  const { roomCode } = await hub.user("team_status");
  for (const id of ["run-1", "1", roomCode, ""])
    expect(await statusOn(hub, id)).toMatch(/^run-1 is in progress/);
});

test("/relay-status shows a room that has no run, and says which ids there are", async () => {
  const hub = await startHub();
  for (const name of ["ann", "bob"]) await hub.report({ type: "session.opened", sessionID: `ses_${name}` });
  const roomCode = await hub.room("group", "ann", "bob");
  expect(await statusOn(hub, roomCode)).toBe(`The group room ${roomCode} is open. Members: ann, bob.`);
  expect(await statusOn(hub, "ses_bob")).toMatch(/^Delivery to ses_bob is on/);
  expect(await statusOn(hub, "")).toMatch(/no team run here yet.*\nDelivery to ses_ann/);
  await expect(statusOn(hub, "nothing")).rejects.toThrow(
    "There is no run or A2A task nothing. An id may also",
  );
});

test("/team-amend takes a run's id before the text, and no other word for one", async () => {
  const hub = await startImplementing();
  await hub.create({}, { runId: "run-3f9a1c20", queue: true });
  const amend = (text) =>
    executeCommand(
      { hub: hub.relay, project: "/project" },
      { name: "team-amend", text, sessionID: "ses_ann" },
    );

  expect(await amend("run-3f9a1c20: no changeset")).toMatch(/^run-3f9a1c20: The task is amended/);
  expect(await amend("run-e2e must stay")).toMatch(/^run-1: /);
  await expect(amend("run-3f9a1c2 no tests")).rejects.toThrow("There is no run run-3f9a1c2");
  await hub.user("team_intervene", { runId: "run-1", action: "cancel" });
  expect(hub.turnOf("planner", "run-3f9a1c20").letter.content.brief.amendments).toEqual([
    { from: "person", text: "no changeset" },
  ]);
});

test.each(["run-3f9a1c20 --land pr go on", "--land pr run-3f9a1c20, go on"])(
  "/team-follow %s looks for the run that it names",
  async (text) => {
    const { relay } = await startImplementing();
    const following = executeCommand({ hub: relay, project: "/project" }, { name: "team-follow", text });
    await expect(following).rejects.toThrow("There is no run run-3f9a1c20");
  },
);

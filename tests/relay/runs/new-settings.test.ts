import { expect, test } from "vitest";
import { DONE, PLAN, runRequest } from "../../machines/samples.ts";
import { expectRefusal, startHub, startImplementing } from "./team.ts";

const asRead = (changes = {}) => ({ ...runRequest().settings, unapproved: [], ...changes });
const commandsOf = ({ checks }) => checks.map(({ command }) => command);

test("only a user's retry takes new checks, and the manager can still retry a worker", async () => {
  const hub = await startImplementing();
  hub.results["settings.read"] = asRead({ checks: ["true"] });

  await expectRefusal(hub.manager("team_intervene", { action: "retry" }), "NEEDS_PERSON", "checks `true`");
  await hub.manager("team_intervene", { action: "retry", targetAlias: "implementer" });
  expect(commandsOf(await hub.user("team_status"))).toEqual(["npm test"]);

  expect((await hub.user("team_intervene", { action: "retry" })).changed).toContain("checks `true`");
  expect(commandsOf(await hub.user("team_status"))).toEqual(["true"]);
  expect((await hub.user("team_intervene", { action: "retry" })).changed).not.toContain("settings");
});

test("a retry brings back no command that the user waived, unless the settings have changed", async () => {
  const hub = await startHub();
  await hub.create({}, { unapproved: ["npm test"] });
  await hub.user("team_intervene", { action: "waive" });
  await hub.says("planner", PLAN);
  hub.results["settings.read"] = asRead({ unapproved: ["npm test"] });

  expect(await hub.user("team_intervene", { action: "retry" })).toMatchObject({ status: "in_progress" });
});

test("new commands wait for approval, beside the settings that waited before", async () => {
  const hub = await startHub();
  const guarded = [{ key: "sandbox", shown: '"sandbox": "off"' }];
  await hub.create({ guarded }, { unapproved: ["npm test", guarded[0].shown] });
  hub.results["settings.read"] = asRead({ checks: ["make"], unapproved: ["make"] });

  await hub.user("team_intervene", { action: "retry" });

  const [{ reason }] = (await hub.user("team_status")).attentionItems;
  expect(reason).toMatch(/execute `make`\..*"sandbox": "off"/s);
});

test("a retry while OpenCode is closed takes the settings once it is back, before any check runs", async () => {
  const hub = await startImplementing({ maxRounds: 0 });
  hub.host.failing = ["npm test"];
  await hub.says("implementer", DONE);
  await hub.relay.hosts.release("host");
  await hub.user("team_intervene", { action: "retry" });

  const sent = [];
  await hub.relay.hosts.connect({ id: "next", project: "/project", pid: 2, adopts: true }, (effect) =>
    sent.push(effect),
  );
  const jobs = async () => {
    await hub.user("team_status");
    return sent.filter(({ type }) => /^(settings|checks)\./.test(type));
  };
  const [{ type: effect, key }, ...others] = await jobs();
  expect([effect, others]).toEqual(["settings.read", []]);
  const facts = [{ type: "effect.done", key, effect, result: asRead({ checks: ["make"] }) }];
  await hub.relay.call("host_report", { first: 0, facts }, { as: "host", hostId: "next" });

  expect((await jobs()).at(-1)).toMatchObject({ type: "checks.run", input: { checks: ["make"] } });
});

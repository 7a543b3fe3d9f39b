import { expect, it } from "vitest";
import { fixSum, gate, hang, httpError, read, say, shell, unfinished, useRig } from "../rig/index.ts";
import { accept, commandResult, done, handIn, plan, requestsOf, startTeam } from "../rig/team.ts";

// How OpenCode's own loop, retries and events meet the limits that the host sets on a turn.

const rig = useRig({ pluginOptions: { checks: ["node check.js"] } });

const REQUEST_COST = 0.0045;
const withFallback = { fallback: ["scripted/spare"] };
const modelsOf = (role) => requestsOf(rig, role).map(({ model }) => model);
const workersRequests = () => rig.requests.filter(({ role }) => role !== "command");

async function stoppedAtBudget(run, spent) {
  await run.until(({ attentionItems }) => attentionItems.some(({ reason }) => reason.includes(spent)));
  return run.until(({ detail }) => !detail.windingDown);
}

it("a turn makes no request after the one that crosses a budget, be it a retry or a compaction", async () => {
  const second = gate(shell("echo second"));
  const overflowing = { ...shell("echo long"), usage: { input: 199_000, output: 0 } };
  const busy = httpError(429, { headers: { "retry-after-ms": "10" } });
  rig.script({ planner: [shell("echo first"), second, busy, busy, overflowing] });
  const budget = { usd: 0.005, requests: 3 };
  const run = await startTeam(rig, await rig.project({ settings: { budget } }));

  await second.reached();
  expect((await run.status()).usage).toEqual({ cost: REQUEST_COST, tokens: 1100, requests: 1 });
  second.open();
  expect((await stoppedAtBudget(run, "$0.0090 of $0.0050")).usage.requests).toBe(2);
  expect(workersRequests()).toHaveLength(2);

  await run.intervene("extend");
  await stoppedAtBudget(run, "3 requests of 3");
  expect(workersRequests()).toHaveLength(3);

  await run.intervene("extend");
  expect((await stoppedAtBudget(run, "$0.61")).usage.requests).toBe(5);
  expect(workersRequests().map(({ role }) => role)).toEqual(Array(5).fill("planner"));
  // A worker has no tool with which to start a session that nothing would count.
  expect(workersRequests()[0].tools.filter((tool) => /task|subagent/.test(tool))).toEqual([]);
});

it("parallel workers that change no file share one budget of requests", async () => {
  const steps = ["a", "b"].map((id) => ({ id, title: id, instructions: `Write ${id}.`, files: [id] }));
  const both = gate();
  rig.script({
    planner: [done({ note: "Two steps.", steps, fixes: ["node check.js"] })],
    implementer(request) {
      if (requestsOf(rig, "implementer").length === 2) both.open();
      return both(request).then(() => shell(`echo ${request.step}`));
    },
  });
  const project = await rig.project({ settings: { budget: { requests: 8 } } });

  const { usage } = await stoppedAtBudget(await startTeam(rig, project), "of 8 requests");

  // The other worker may have had one under way.
  expect([8, 9]).toContain(usage.requests);
  expect(workersRequests().length).toBeLessThanOrEqual(usage.requests);
});

it("a loop gets one correction and then the next model in a fresh session, and polling is left alone", async () => {
  const poll = shell("echo x >> .git/polled; wc -l .git/polled");
  const cycle = [read("sum.js"), shell("node check.js")];
  const threeAtOnce = say([], { calls: Array(3).fill(read("sum.js").calls[0]) });
  rig.script({
    planner: [...Array(7).fill(poll), plan],
    implementer: [
      threeAtOnce,
      threeAtOnce,
      ...Array(6).fill(cycle).flat().slice(0, 11),
      cycle[1],
      fixSum,
      handIn,
    ],
    reviewer: [accept],
  });
  const project = await rig.project({ settings: { roles: { implementer: withFallback } } });
  const run = await startTeam(rig, project);

  expect(await run.ended()).toMatchObject({ status: "completed", interventionOutcomes: [] });

  const requests = requestsOf(rig, "implementer");
  const fresh = requests.findIndex(({ model }) => model === "spare");
  expect(requests[2].text).toMatch(/kept making these calls.*\n> read .*sum\.js/);
  expect(fresh).toBe(13);
  expect(requests[fresh].sessionID).not.toBe(requests[0].sessionID);
  expect(requestsOf(rig, "planner").at(-1).step).toBe(7);
  await run.notice("implementer got nowhere, and begins again in a fresh session with scripted/spare");
});

it("a run gets past an empty balance, cut replies, a call written as text and a silent provider by itself", async () => {
  const cutOff = say(handIn, { finish: "length" });
  const written = '<tool_call>\n{"name": "edit", "arguments": {"path": "sum.js"}}\n</tool_call>';
  rig.script({
    planner: [httpError(402, { body: { error: { message: "Insufficient Balance" } } }), plan],
    implementer: [cutOff, cutOff, cutOff, written, fixSum, written, handIn],
    reviewer: [gate(), hang("Let me"), accept],
  });
  const roles = { planner: withFallback, implementer: withFallback };
  const run = await startTeam(rig, await rig.project({ settings: { roles, stallAfter: "2s" } }));

  expect(await run.ended()).toMatchObject({ status: "completed", interventionOutcomes: [] });

  await run.notice(/planner is out of credit.*goes on with scripted.spare/);
  expect(modelsOf("implementer")).toEqual([...Array(3).fill("main"), ...Array(4).fill("spare")]);
  const told = requestsOf(rig, "implementer").map(({ text }) => text);
  expect([told[1], told[4], told[6]]).toEqual(
    ["output limit", "never ran", "never ran"].map((words) => expect.stringContaining(words)),
  );
  const failures = (await run.journal()).filter(({ type }) => type === "agent.failed");
  expect(failures.map(({ data }) => data.failureKind.replace("provider_", ""))).toEqual([
    "billing",
    "output_limit",
    "no_response",
    "no_response",
  ]);
});

it("waits as long as an error's text says, and waits for streams that end empty", async () => {
  const askedAt = [];
  const limited = httpError(429, {
    headers: { "retry-after-ms": "10" },
    body: { error: { message: "Rate limit exceeded. Please retry in 2s." } },
  });
  // OpenCode 1 would ask again at once and without end. OpenCode 2 waits by itself.
  const empty = Array(rig.version === 1 ? 3 : 1).fill(unfinished());
  const replies = [limited, ...empty, gate()];
  rig.script({ planner: () => replies[askedAt.push(Date.now()) - 1] });

  await startTeam(rig, await rig.project());
  await replies.at(-1).reached();

  expect(askedAt[1] - askedAt[0]).toBeGreaterThanOrEqual(1950);
  expect(askedAt.at(-1) - askedAt.at(-2)).toBeGreaterThanOrEqual(1000);
});

it("the start says when a model has no price for the budget, or cannot see an image", async () => {
  const flat = { tool_call: true, modalities: { input: ["text"], output: ["text"] } };
  const config = { provider: { scripted: { models: { flat } } } };
  const settings = { budget: { usd: 1 }, roles: { planner: { model: "scripted/flat" } } };
  const project = await rig.project({ config, settings });
  project.write("shot.png", "");
  rig.script({ planner: () => gate() });

  const run = await startTeam(rig, project, { task: "make it look like @shot.png" });

  expect(await commandResult(run.manager)).toMatch(
    /budget\.usd cannot limit scripted\/flat, .* scripted\/flat cannot read images, and so will not see shot\.png\./,
  );
});

// Last, since the hub remembers the limit that it gives to a model.
it("each provider's error keeps its meaning on the way through OpenCode", async () => {
  const error = (status, fields, headers) => httpError(status, { headers, body: { error: fields } });
  const broken = error(500, { type: "api_error" }, { "retry-after-ms": "10", "x-should-retry": "false" });
  const onlyReasoned = say([], { finish: "length" });
  rig.script({
    planner: [
      error(403, { type: "FreeTierError", message: "Forbidden" }),
      error(403, { code: "unsupported_country_region_territory", message: "Forbidden" }),
      error(402, { message: "Spending limit reached. It resets in 2 hours." }),
      onlyReasoned,
      ...Array(rig.version === 1 ? 6 : 1).fill(broken),
    ],
  });
  const config = { provider: { scripted: { models: { fourth: { tool_call: true } } } } };
  const fallback = ["spare", "third", "fourth"].map((model) => `scripted/${model}`);
  const run = await startTeam(
    rig,
    await rig.project({ config, settings: { roles: { planner: { fallback } } } }),
  );

  expect(await run.needs("provider_failure")).toMatchObject({ suggestedAction: "wait" });
  await run.intervene("cancel");

  const failures = (await run.journal()).filter(({ type }) => type === "agent.failed");
  expect(failures.map(({ data }) => `${data.model} ${data.failureKind}`)).toEqual([
    "main provider_model_unavailable",
    "spare provider_model_unavailable",
    "third provider_quota_limited",
    "fourth provider_overloaded",
  ]);
  expect(requestsOf(rig, "planner")[4].text).toContain("reached the output limit");
});

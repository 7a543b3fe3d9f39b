import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import {
  call,
  cut,
  eventually,
  fixSum,
  httpError,
  shell,
  usageLimit,
  useRig,
  workspaceId,
} from "../rig/index.ts";
import { callHub, handIn, obedient, plan, requestsOf, startTeam } from "../rig/team.ts";

const rig = useRig({ pluginOptions: { checks: ["node check.js"], isolation: "none" } });

const FOUR_HOURS = 4 * 60 * 60;
const quickly = { "retry-after-ms": "10" };
const overloaded = (headers) => httpError(529, { headers, body: { error: { message: "Overloaded" } } });
/** Nothing shortens the retries of OpenCode 2, which take over a minute. A header can forbid them. */
const untilOpenCodeGivesUp = {
  1: Array(6).fill(overloaded(quickly)),
  2: [overloaded({ "x-should-retry": "false" })],
};
const overflow = httpError(400, {
  body: {
    error: {
      message: "This model's maximum context length is 200000 tokens.",
      code: "context_length_exceeded",
    },
  },
});

function bytesUnder(folder) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  return files.map((file) => readFileSync(join(file.parentPath, file.name), "latin1")).join("");
}

describe("a usage limit", () => {
  it("is in the status, a toast and the chat with no model request, and its workspace is stored nowhere", async () => {
    rig.script({
      planner: [usageLimit(FOUR_HOURS)],
      other: [call("relay_team_status", { detail: true }), "OK"],
    });

    const run = await startTeam(rig, await rig.project());
    const item = await run.needs("provider_failure");
    const notice = await run.notice("usage limit");
    const status = await run.until(({ status }) => status === "blocked");

    expect(notice).toMatch(
      /planner has reached a usage limit \(scripted\/main\)\. It resets at .* \(4 h after the failure\).*`retry`/s,
    );
    expect(rig.toasts.at(-1).message).toContain("planner has reached a usage limit");
    expect(rig.requests).toHaveLength(1 + rig.driver.commandRequests);
    const { failure } = status.workers[0];
    expect(failure).toMatchObject({
      agentId: "team-planner",
      generation: 1,
      failureKind: "provider_quota_limited",
      confidence: "high",
      model: "main",
    });
    expect((Date.parse(failure.resetAt) - Date.parse(failure.occurredAt)) / 1000).toBeCloseTo(FOUR_HOURS, -2);
    expect(Date.parse(item.resumeAt)).toBeGreaterThan(Date.parse(failure.resetAt));
    await (await run.worker("planner")).idle();

    const journal = await run.journal();
    expect(journal.filter(({ type }) => type === "agent.failed").map(({ data }) => data)).toEqual([failure]);
    await run.manager.prompt("How is it going?");
    const seen = [
      bytesUnder(rig.home.root),
      JSON.stringify([status, journal, rig.toasts]),
      requestsOf(rig, "other").at(-1).raw,
    ].join("");
    expect(seen).toContain("provider_quota_limited");
    expect(seen).not.toContain(workspaceId);
    expect(seen).not.toContain("opencode.ai/workspace");
  });

  it("moves the worker to its fallback in the same session, and the next run starts there", async () => {
    const settings = { roles: { implementer: { model: "scripted/third", fallback: ["scripted/spare"] } } };
    rig.script({ ...obedient, implementer: [usageLimit(FOUR_HOURS), fixSum, handIn] });
    const run = await startTeam(rig, await rig.project({ settings }));
    expect(await run.ended()).toMatchObject({ status: "completed" });
    await run.notice("It goes on with scripted/spare");

    rig.script(obedient);
    await (await startTeam(rig, await rig.project({ settings }))).ended();

    const requests = requestsOf(rig, "implementer");
    expect(requests.map(({ model }) => model)).toEqual(["third", "spare", "spare", "spare", "spare"]);
    expect(requests[1].sessionID).toBe(requests[0].sessionID);
  });

  it("with a short reset and no fallback is waited out on a timer that survives the hub", async () => {
    rig.script({ ...obedient, planner: [usageLimit(3), plan] });
    const run = await startTeam(rig, await rig.project());
    await run.needs("provider_failure");

    await rig.killHub();

    expect(await run.ended()).toMatchObject({ status: "completed" });
  });

  it("asks a user under onQuota ask, who can go on with another model", async () => {
    rig.script({ ...obedient, planner: [usageLimit(FOUR_HOURS), plan] });
    const run = await startTeam(rig, await rig.project({ settings: { onQuota: "ask" } }));
    expect(await run.needs("provider_failure")).toMatchObject({
      suggestedAction: "retry",
      severity: "critical",
    });

    await run.intervene("retry", { model: "scripted/spare" });

    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(requestsOf(rig, "planner").map(({ model }) => model)).toEqual(["main", "spare"]);
  });

  it("is not read out of a model's prose, a tool's output or a failed title request", async () => {
    const project = await rig.project();
    const words = "429: usage limit reached. Resets in 4hr.";
    rig.script({
      ...obedient,
      planner: [shell(`echo ${words}; exit 1`), `${words}\n${plan}`],
      title: () => usageLimit(FOUR_HOURS),
      other: [call("relay_team_start", { task: "fix it" }), "OK", "OK"],
    });

    await (await project.session({ title: undefined })).prompt("Use a team.");
    const [run] = await eventually(async () => {
      const { runs } = await callHub(rig, "run_list", { project: project.dir });
      return runs[0]?.status === "completed" && runs;
    });

    expect(requestsOf(rig, "title")).not.toEqual([]);
    expect(run.workers.filter(({ failure }) => failure)).toEqual([]);
  });
});

describe("a turn that", () => {
  it.each([
    [
      "gets a 401",
      [
        httpError(401, {
          body: { error: { message: "Bad key sk-abcdef1234567890abcd", code: "invalid_api_key" } },
        }),
      ],
      "provider_auth",
      /opencode auth login/,
    ],
    [
      "gets a 402",
      [httpError(402, { body: { error: { message: "Insufficient credits" } } })],
      "provider_billing",
      /Top up/,
    ],
    // OpenCode 2 takes any 4xx that it does not know for a bad request.
    [
      "gets an error that says nothing",
      [httpError(418, { body: {} })],
      rig.version === 1 ? "provider_error" : "provider_invalid_request",
      /`retry`/,
    ],
  ])(
    "%s waits for a user with the way out, and runs again on retry",
    async (_, replies, failureKind, advice) => {
      rig.script({ ...obedient, planner: [...replies, plan] });
      const run = await startTeam(rig, await rig.project());

      expect((await run.needs("provider_failure")).advice).toMatch(advice);
      const status = await run.status();
      expect(status.workers[0].failure).toMatchObject({
        failureKind,
        actions: ["retry", "reassign", "cancel"],
      });
      expect(JSON.stringify(status)).not.toContain("sk-abcdef");
      await run.intervene("retry");

      expect(await run.ended()).toMatchObject({ status: "completed" });
    },
  );

  it.each([
    ["is rate-limited for a moment", [httpError(429, { headers: quickly })]],
    ["has its socket cut", [cut("Thinking")]],
    ["outlasts OpenCode's own retries", untilOpenCodeGivesUp[rig.version]],
    ["overflows its context and is compacted", [overflow]],
  ])("%s goes on by itself", async (_, replies) => {
    rig.script({ ...obedient, planner: [...replies, plan] });

    expect(await (await startTeam(rig, await rig.project())).ended()).toMatchObject({
      status: "completed",
      interventionOutcomes: [],
    });
  });

  it("overflows and cannot be compacted blocks with that reason", async () => {
    rig.script({ planner: [overflow], compaction: () => overflow });

    expect((await (await startTeam(rig, await rig.project())).needs("provider_failure")).reason).toContain(
      "compaction failed",
    );
  });

  it("names a model that OpenCode does not have says so, and goes on with the role's own", async () => {
    rig.script({ ...obedient, planner: ["[TEAM_BLOCKER] Which sum?", plan] });
    // The hub remembers the usage limits that earlier tests gave to the other models.
    const settings = { roles: { planner: { model: "scripted/spare" } } };
    const run = await startTeam(rig, await rig.project({ settings }));
    await run.needs("blocker");

    await run.intervene("retry", { model: "scripted/nope" });

    await run.notice(/finds its model unavailable \(scripted.nope\). It goes on with scripted.spare/);
    expect(await run.ended()).toMatchObject({ status: "completed" });
  });

  it("never starts, because its agent is disabled, is sent again and then blocks", async () => {
    const project = await rig.project({ config: { agent: { "team-planner": { disable: true } } } });

    const run = await startTeam(rig, project);

    expect((await run.needs("stuck")).reason).toMatch(/did not start its turn.*Agent not found/s);
  });

  it("runs a quiet tool gets one notice that names it, and is left to finish", async () => {
    const project = await rig.project({ settings: { stallAfter: "2s" } });
    const waitForFile = shell("until [ -e .git/go ]; do sleep 0.1; done");
    rig.script({ ...obedient, implementer: [waitForFile, fixSum, handIn] });
    const run = await startTeam(rig, project);

    const status = await run.until(({ attentionItems }) =>
      attentionItems.some(({ reason }) => reason.includes(`running ${rig.driver.words.shell}`)),
    );
    project.write(".git/go", "");

    expect(status.status).toBe("in_progress");
    expect(status.workers.find(({ alias }) => alias === "implementer").health).toBe("stalled");
    expect(await run.ended()).toMatchObject({ status: "completed" });
    expect(requestsOf(rig, "implementer").map(({ step }) => step)).toEqual([0, 1, 2]);
    expect(
      rig.toasts.filter(({ message }) => message.startsWith("implementer has shown no activity")),
    ).toHaveLength(1);
  });
});

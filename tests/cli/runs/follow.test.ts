import { describe, expect, test, vi } from "vitest";
import { followRun } from "../../../src/cli/runs/follow.ts";
import { RelayError } from "../../../src/contract/errors.ts";
import { accepted, blocked, fakeHub, item, notApplied, recorder, status, worker } from "../doubles.ts";

const inMinutes = (minutes) => new Date(Date.now() + minutes * 60_000).toISOString();
const pause = { action: "pause" };

function failing(failureKind, resumeAt, others = []) {
  const failure = {
    agentId: "a",
    generation: 1,
    failureKind,
    confidence: "high",
    occurredAt: "",
    actions: [],
  };
  const attention = item("provider_failure", resumeAt ? "wait" : "retry", {
    targetAlias: "planner",
    resumeAt,
  });
  return blocked("workers", [...others, attention], { workers: [worker("planner", { failure })] });
}

const prompting = (kind) =>
  blocked("workers", [item(kind, "answer", { targetAlias: "implementer", requestId: "r1" })]);

/** An OpenCode with these open requests. An answer lets the run be accepted. */
function fakeOpenCode(hub, open = [{ id: "r1" }]) {
  const replies = [];
  return {
    replies,
    async findRequest({ id, directory }) {
      const request = directory === "/worktrees/implementer" && open.find((each) => each.id === id);
      if (!request) return undefined;
      const reply = async (answer) => {
        replies.push({ id, ...answer });
        hub.become(accepted());
      };
      return { questions: request.questions ?? [], reply };
    },
  };
}

/** With `answers` there is a terminal. Once they are used up, its user says no more. */
function follow(
  hub,
  { answers, opencode, signal = new AbortController().signal, ...options }: Record<string, never> = {},
) {
  const [out, err] = [recorder(), recorder()];
  const silence = (asking) =>
    new Promise((resolve) => asking.addEventListener("abort", () => resolve(undefined)));
  const ask = answers && (async (_, asking) => (answers.length > 0 ? answers.shift() : silence(asking)));
  const code = followRun({ env: {}, cwd: "", out, err, ask }, { hub, opencode, signal }, "run-1", options);
  return { code, out, err };
}

const shown = ({ written }, text) => vi.waitFor(() => expect(written()).toContain(text), { interval: 1 });

describe("a run that ends", () => {
  test("is reported once the host has finished with it", async () => {
    const hub = fakeHub(accepted({ windingDown: true, report: "Too early." }));
    const { code, out } = follow(hub);
    await shown(out, "Stage: accepted");
    hub.become(accepted());
    expect(await code).toBe(0);
    expect(out.written()).toMatch(/\nIt was accepted\.\n$/);
    expect(hub.listeners.size).toBe(0);
  });

  test.each(["failed", "canceled"])("as %s exits with 1", async (end) => {
    expect(await follow(fakeHub(status({ status: end, state: end, outcome: end }))).code).toBe(1);
  });

  test.each([{}, { json: true }])("without its change applied exits with 5, given %j", async (options) => {
    expect(await follow(fakeHub(notApplied()), options).code).toBe(5);
  });

  test("leaves stdout to the status under --json", async () => {
    const { code, out, err } = follow(fakeHub(accepted()), { json: true });
    expect(await code).toBe(0);
    expect(JSON.parse(out.written())).toEqual(accepted());
    expect(err.written()).toContain("Stage: accepted");
  });
});

describe("a provider's failure", () => {
  const budget = item("budget", "extend");
  test.each([
    ["a quota", failing("provider_quota_limited", inMinutes(240)), {}, 4],
    ["a quota, at a terminal", failing("provider_quota_limited", inMinutes(240)), { answers: [] }, 4],
    ["a quota that nothing waits for", failing("provider_quota_limited"), { wait: true }, 4],
    ["a long rate limit", failing("provider_rate_limited", inMinutes(30)), {}, 4],
    ["a missing login", failing("provider_auth"), { wait: true }, 3],
    [
      "a wait behind a used-up budget",
      { ...failing("provider_overloaded", inMinutes(1), [budget]), state: { blocker: "budget" } },
      { wait: true },
      3,
    ],
  ])("ends the command for %s", async (_, run, options, expected) => {
    expect(await follow(fakeHub(run), options).code).toBe(expected);
  });

  test.each([
    ["a quota, with --wait", failing("provider_quota_limited", inMinutes(240)), { wait: true }],
    ["a short retry", failing("provider_overloaded", inMinutes(0.5)), {}],
  ])("is waited out for %s", async (_, run, options) => {
    const hub = fakeHub(run);
    const { code, out } = follow(hub, options);
    await shown(out, "Stage: blocked");
    await new Promise(setImmediate);
    hub.become(accepted());
    expect(await code).toBe(0);
  });
});

describe("a worker's prompt", () => {
  test.each([
    ["--auto", { auto: true }, "once"],
    ["a yes", { answers: ["Y"] }, "once"],
    ["Enter", { answers: [""] }, "reject"],
  ])("for a permission is answered by %s", async (_, options, reply) => {
    const hub = fakeHub(prompting("permission"));
    const opencode = fakeOpenCode(hub);
    expect(await follow(hub, { opencode, ...options }).code).toBe(0);
    expect(opencode.replies).toEqual([{ id: "r1", reply }]);
  });

  test("is answered while other workers go on", async () => {
    const hub = fakeHub(status({ attentionItems: prompting("permission").attentionItems }));
    expect(await follow(hub, { opencode: fakeOpenCode(hub), auto: true }).code).toBe(0);
  });

  test.each([
    ["permission", {}],
    ["question", { auto: true }],
  ])("for a %s is named with exit code 3 when nobody can answer", async (kind, options) => {
    const hub = fakeHub(prompting(kind));
    const opencode = fakeOpenCode(hub);
    const { code, err } = follow(hub, { opencode, ...options });
    expect(await code).toBe(3);
    expect(err.written()).toContain(`The reason of ${kind}.`);
    expect(opencode.replies).toEqual([]);
  });

  test("with questions takes numbers and words", async () => {
    const options = [{ label: "Red" }, { label: "Blue" }];
    const questions = [
      { question: "One?", options },
      { question: "Some?", options, multiple: true },
      { question: "Else?", options },
    ];
    const hub = fakeHub(prompting("question"));
    const opencode = fakeOpenCode(hub, [{ id: "r1", questions }]);
    await follow(hub, { opencode, answers: ["", "2", "1, 2", "3 of each"] }).code;
    expect(opencode.replies[0].answers).toEqual([["Blue"], ["Red", "Blue"], ["3 of each"]]);
  });

  test("from an OpenCode that has closed is passed over", async () => {
    const hub = fakeHub(prompting("permission"));
    const { code, out } = follow(hub, { opencode: fakeOpenCode(hub, []) });
    await shown(out, "Stage: blocked");
    await new Promise(setImmediate);
    hub.become(accepted());
    expect(await code).toBe(0);
  });
});

describe("any other block", () => {
  const possibleActions = [
    pause,
    { action: "cancel" },
    { action: "unblock" },
    { action: "approve" },
    { action: "nudge", targetAlias: "planner" },
  ];
  const plan = blocked("plan", [item("plan_approval", "approve")], { detail: { possibleActions } });

  test.each([
    ["plan_approval", "approve"],
    ["already_failing", "waive"],
    ["budget", "extend"],
  ])("such as %s is never answered by --auto", async (kind, action) => {
    const hub = fakeHub(blocked(kind, [item(kind, action)], { detail: { possibleActions: [{ action }] } }));
    const { code, err } = follow(hub, { auto: true, opencode: fakeOpenCode(hub) });
    expect(await code).toBe(3);
    expect(err.written()).toContain(`team-relay intervene run-1 ${action}\n  team-relay resume run-1\n`);
    expect(hub.calls).toEqual([]);
  });

  test("offers what helps on a terminal, the suggested first, and takes no default", async () => {
    const hub = fakeHub(plan, () => accepted());
    const { code, err } = follow(hub, { answers: ["", "9", "2", "Smaller steps"] });
    expect(await code).toBe(0);
    expect(err.written()).toContain("  1) approve\n  2) unblock\n  3) cancel\n  4) leave it for later\n");
    expect(hub.calls).toEqual([
      { name: "team_intervene", runId: "run-1", action: "unblock", note: "Smaller steps" },
    ]);
  });

  test("asks again when the hub refuses the choice", async () => {
    const hub = fakeHub(plan, (_, { action }) => {
      if (action === "unblock") throw new RelayError("CONFLICT", "That needs a note.");
      return accepted();
    });
    const { code, err } = follow(hub, { answers: ["unblock", "", "approve"] });
    expect(await code).toBe(0);
    expect(err.written()).toContain("That needs a note.");
  });

  test("is asked anew when another question takes its place, and the answer names that one and is never blank", async () => {
    const asking = (id: string) =>
      blocked(
        "workers",
        [{ ...item("blocker", "unblock"), id, targetAlias: "planner", reason: `Is it ${id}?` }],
        {
          detail: { possibleActions: [{ action: "unblock", targetAlias: "planner" }] },
        },
      );
    const hub = fakeHub(asking("old"), () => accepted());
    const answers = [];
    const { code, err } = follow(hub, { answers });
    await shown(err, "1) unblock planner");

    answers.push("1", "", "Yes");
    hub.become(asking("new"));

    expect(await code).toBe(0);
    expect(err.written()).toContain("Is it new?");
    expect(hub.calls).toMatchObject([{ action: "unblock", itemId: "new", note: "Yes" }]);
  });

  test("can be left for later", async () => {
    expect(await follow(fakeHub(plan), { answers: ["4"] }).code).toBe(3);
  });

  test("is no longer asked about once it is fixed from elsewhere", async () => {
    const hub = fakeHub(plan);
    const { code, err } = follow(hub, { answers: [] });
    await shown(err, "1) approve");
    hub.become(accepted());
    expect(await code).toBe(0);
  });

  test("gives way to Ctrl-C, which pauses the run and says how to resume it", async () => {
    const paused = status({ status: "paused", state: "paused", attentionItems: [item("paused", "resume")] });
    const hub = fakeHub(plan, () => paused);
    const interruption = new AbortController();
    const { code, err } = follow(hub, { answers: [], signal: interruption.signal });
    await shown(err, "1) approve");
    interruption.abort();
    expect(await code).toBe(130);
    expect(hub.calls).toMatchObject([pause]);
    expect(err.written()).toMatch(/run-1 is paused\.[\s\S]*team-relay resume run-1\n$/);
  });
});

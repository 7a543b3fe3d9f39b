import { expect, test } from "vitest";
import { classifyFailure } from "../../../src/host/failures/index.ts";
import { Activity } from "../../../src/host/sessions/activity.ts";
import { Turn } from "../../../src/host/sessions/turn.ts";
import { Life, Timeline } from "../../simulation/time.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const usage = { cost: 0.01, tokens: 100 };
const idle = { type: "idle", graceMs: 0, stoppedByUser: false };

/** A worker's turn on virtual time, whose first request is out. */
async function startTurn({ replies = [], committed = async () => {}, ...queued } = {}) {
  const timeline = new Timeline(0);
  const clock = new Life(timeline);
  const activity = new Activity(clock);
  const halt = new AbortController();
  const take = (event) => activity.take("ses_1", event);
  const runtime = {
    abort: async () => take(idle),
    session: async () => ({}),
    readBack: async () => ({ replies, usage }),
  };
  const turn = {
    halt,
    take,
    told: [],
    /** When each request was let go while the turn was running. */
    requests: [],
    result: undefined,
    request: () =>
      activity.admit("ses_1").then(() => activity.isSettled("ses_1") || turn.requests.push(clock.now())),
    fails(error, waitMs = 2 * SECOND) {
      take({ type: "retrying", failure: classifyFailure(error, clock.now()), waitMs });
      clock.after(waitMs, turn.request);
    },
    async wait(ms) {
      let isOver = false;
      timeline.after(ms, () => (isOver = true));
      do await new Promise(setImmediate);
      while (!isOver && timeline.step());
    },
  };
  const order = {
    session: { id: "ses_1" },
    queued: { content: { kind: "work" }, guarded: true, quietAfterMs: 5 * MINUTE, ...queued },
    signal: halt.signal,
    tell: (progress) => turn.told.push(progress),
    committed,
  };
  const send = async () => take({ type: "busy" });
  void new Turn({ runtime, activity, clock }, order).follow(send).then((result) => (turn.result = result));
  await turn.request();
  return turn;
}

test.each([
  [0, 5],
  [2, 20],
])(
  "after %i silences, a provider that sends nothing is given up after %i minutes",
  async (silences, minutes) => {
    const turn = await startTurn({ silences });
    await turn.wait(minutes * MINUTE);
    expect(turn.result).toBeUndefined();
    await turn.wait(10 * SECOND);
    expect(turn.result).toMatchObject({
      outcome: { failure: { kind: "no_response" } },
      usage: { requests: 1 },
    });
  },
);

test("OpenCode's own timeout and retry do not begin the wait for a silent provider anew", async () => {
  const turn = await startTurn();
  await turn.wait(5 * MINUTE);
  turn.fails({ message: "Provider response headers timed out after 300000ms" });
  await turn.wait(20 * SECOND);
  expect(turn.result.outcome.failure.kind).toBe("no_response");
});

test("a tool that runs for an hour is reported once, and left running", async () => {
  const turn = await startTurn();
  turn.take({ type: "tool.started", id: "1", name: "bash" });
  await turn.wait(60 * MINUTE);
  expect([turn.result, turn.told.slice(1)]).toEqual([undefined, [{ kind: "quiet", tool: "bash" }]]);
});

test("a wait that only the error's text names is kept", async () => {
  const turn = await startTurn();
  turn.fails({ statusCode: 429, message: "Too many requests. Please retry in 25s." });
  await turn.wait(MINUTE);
  expect(turn.requests).toEqual([0, 25 * SECOND]);
});

test("the next request waits for the last one's cost, and for as long as the hub cannot count it", async () => {
  const turn = await startTurn({ committed: () => new Promise(() => {}) });
  void turn.request();
  await turn.wait(SECOND);
  turn.take({ type: "reply.ended", id: "1", end: "continues", usage });
  await turn.wait(60 * MINUTE);
  expect(turn.told.slice(1)).toEqual([{ kind: "usage", usage: { ...usage, requests: 1 } }]);

  turn.halt.abort();
  await turn.wait(SECOND);
  expect([turn.requests, turn.result.outcome]).toEqual([[0], { kind: "withdrawn" }]);
});

test.each([
  ["work", [{ end: "answer", text: " " }], "empty_reply"],
  [
    "work",
    [
      { end: "continues", text: "" },
      { end: "answer", text: "" },
    ],
    "finished",
  ],
  ["mail", [{ end: "answer", text: "" }], "finished"],
  ["work", [{ end: "truncated", text: "[TEAM_DONE] I have" }], "output_limit"],
  ["task", [{ end: "truncated", text: "The first half" }], "output_limit"],
])("a turn for %s with the replies %j ends as %s", async (kind, replies, expected) => {
  const turn = await startTurn({ content: { kind }, replies });
  turn.take(idle);
  await turn.wait(0);
  expect(turn.result.outcome.failure?.kind ?? turn.result.outcome.kind).toBe(expected);
});

test("a turn that never repeats itself and never ends makes no more requests than its prompt allows", async () => {
  const turn = await startTurn({ content: { kind: "task" }, maxRequests: 5 });
  for (let count = 0; !turn.result && count < 50; count++) {
    turn.take({ type: "reply.ended", id: `${count}`, end: "continues", usage });
    void turn.request();
    await turn.wait(SECOND);
  }
  expect([turn.requests.length, turn.result.outcome]).toEqual([5, { kind: "looped" }]);
});

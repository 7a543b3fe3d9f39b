import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from "vitest";
import { signInLink } from "../../../../src/cli/commands/dashboard.ts";
import { systemClock } from "../../../../src/contract/clock.ts";
import { SECRET_HEADER } from "../../../../src/contract/dashboard.ts";
import { findHome } from "../../../../src/contract/home.ts";
import { SignIn } from "../../../../src/relay/server/dashboard/sign-in.ts";
import { accepted } from "../../../dashboard/scenes.ts";
import { openStage } from "../../../dashboard/stage.ts";
import { eventually } from "../../../rig/eventually.ts";

let stage: Awaited<ReturnType<typeof openStage>>;
let cookie: string;
let secret: string;

function send(path: string, { body, ...headers }: { body?: object; [header: string]: unknown } = {}) {
  const options = {
    method: body ? "POST" : "GET",
    headers: { ...(body && { "content-type": "application/json" }), ...headers },
    agent: false,
  };
  return new Promise((resolve, reject) => {
    request(new URL(path, stage.address().url), options, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      const json = response.headers["content-type"]?.includes("json") ? JSON.parse(text) : undefined;
      resolve({ status: response.statusCode, headers: response.headers, text, json });
    })
      .on("error", reject)
      .end(JSON.stringify(body));
  });
}

const newCode = async () => (await signInLink(stage.env)).split("/").at(-1);
const redeem = (code: string) => send("/dashboard/sign-in", { body: { code }, origin: stage.address().url });
const signedIn = () => ({ cookie, [SECRET_HEADER]: secret });
const read = async (path: string) => (await send(`/dashboard${path}`, signedIn())).json;
const skipAhead = (ms: number) => vi.spyOn(systemClock, "now").mockReturnValue(Date.now() + ms);

beforeAll(async () => {
  stage = await openStage();
  const { headers, json } = await redeem(await newCode());
  [cookie, secret] = [headers["set-cookie"][0].split(";")[0], json.secret];
});
afterEach(() => vi.restoreAllMocks());
afterAll(() => stage.close());

describe("signing in", () => {
  it("trades a link for a cookie that scripts and other sites cannot use, once", async () => {
    const code = await newCode();

    const [first, second] = [await redeem(code), await redeem(code)];

    expect(first.headers["set-cookie"][0]).toMatch(/; Path=\/dashboard; HttpOnly; SameSite=Strict/);
    expect(second.status).toBe(401);
    expect(second.json.error.message).toContain("team-relay dashboard");
  });

  it("lets a link expire after five minutes, and a cookie after a week", async () => {
    const code = await newCode();
    skipAhead(5 * 60_000 + 1000);
    expect((await redeem(code)).status).toBe(401);
    expect((await send("/dashboard/session", signedIn())).status).toBe(200);
    skipAhead(7 * 24 * 3_600_000 + 1000);
    expect((await send("/dashboard/session", signedIn())).status).toBe(401);
  });

  it("gives links only for the owner's token", async () => {
    expect((await send("/dashboard/codes", { body: {}, cookie })).status).toBe(401);
  });

  it.skipIf(process.platform === "win32")("keeps the cookie's key from other users", () => {
    expect(statSync(join(stage.home.root, "dashboard.key")).mode & 0o777).toBe(0o600);
  });

  it.each([
    "/runs",
    "/runs/run-1",
    "/runs/run-1/files",
    "/runs/run-1/chart",
    "/changes",
    "/overview",
    "/workflows",
  ])("refuses %s without a cookie, with one that was edited, and with only the cookie", async (path) => {
    const accept = "text/event-stream";
    expect((await send(`/dashboard${path}`, { accept })).status).toBe(401);
    const edited = { ...signedIn(), cookie: cookie.replace("=", "=9") };
    expect((await send(`/dashboard${path}`, { accept, ...edited })).status).toBe(401);
    expect((await send(`/dashboard${path}`, { accept, cookie })).status).toBe(401);
  });
});

describe("a signed-in browser", () => {
  it("writes only from the page's own origin", async () => {
    const { runId } = await stage.startRun("Stay as you are");
    const pause = (headers) =>
      send("/dashboard/call/team_intervene", {
        body: { runId, action: "pause" },
        cookie,
        [SECRET_HEADER]: secret,
        ...headers,
      });

    for (const headers of [{}, { origin: "null" }, { origin: "http://127.0.0.1:1" }])
      expect((await pause(headers)).status).toBe(403);
    expect((await stage.call("team_status", { runId })).status).not.toBe("paused");
    expect((await pause({ origin: stage.address().url })).json.status).toBe("paused");
  });

  it("writes only with the secret of its own sign-in, since other ports get the cookie too", async () => {
    const { runId } = await stage.startRun("Stay as you are");
    skipAhead(1000);
    const { json: other } = await redeem(await newCode());
    const origin = stage.address().url;

    for (const given of [
      {},
      ...["", "undefined", cookie, other.secret].map((each) => ({ [SECRET_HEADER]: each })),
    ])
      for (const [path, body] of [
        ["/dashboard/call/team_intervene", { runId, action: "cancel" }],
        ["/dashboard/runs", { project: "/projects/shop", task: "Uninvited" }],
      ])
        expect((await send(path, { body, cookie, origin, ...given })).status).toBe(401);
    expect((await stage.call("team_status", { runId })).status).not.toBe("canceled");
    expect((await send("/dashboard/session", signedIn())).text).not.toContain(secret);
  });

  it("may put its secret in the URL, as an event stream must", async () => {
    expect((await send(`/dashboard/session?secret=${secret}`, { cookie })).status).toBe(200);
  });

  it("is refused once the hub has had to move to another port", () => {
    const signIn = new SignIn(findHome(stage.env), systemClock);
    const headers = signedIn();
    const admitAt = (localPort) => () => signIn.admit({ headers, query: {}, socket: { localPort } });
    const port = Number(new URL(stage.address().url).port);
    expect(admitAt(port)).not.toThrow();
    expect(admitAt(port + 1)).toThrow("team-relay dashboard");
  });

  it("is not answered under another host's name", async () => {
    expect((await send("/dashboard/runs", { ...signedIn(), host: "other.invalid" })).status).toBe(403);
    expect((await send("/dashboard/runs", { ...signedIn(), host: "localhost:1" })).status).toBe(200);
  });

  it("reaches only the page's operations", async () => {
    const options = { body: { name: "peer" }, cookie, [SECRET_HEADER]: secret, origin: stage.address().url };
    expect((await send("/dashboard/call/token_issue", options)).status).toBe(403);
    expect((await send("/api/run_list", options)).status).toBe(401);
  });

  it("gets the page under a policy that allows nothing inline or from outside", async () => {
    const policy = (await send("/")).headers["content-security-policy"];
    expect(policy).toContain("default-src 'none'; script-src 'self'; style-src 'self'");
    expect(policy).not.toMatch(/unsafe|http|\*/);
  });
});

describe("the page's data", () => {
  it("lists runs that need a user first and those that are over last, across pages", async () => {
    const blocked = await stage.startRun("Oldest");
    await blocked.say("planner", "[TEAM_BLOCKER] Which one?");
    const going = await stage.startRun("Going");
    const over = await stage.startRun("Newest");
    await stage.call("team_intervene", { runId: over.runId, action: "cancel" });

    const all = await read("/runs");
    const paged = await Promise.all(all.runs.map((_, offset) => read(`/runs?limit=1&offset=${offset}`)));

    const ids = all.runs.map(({ runId }) => runId);
    expect([ids[0], ids[1], ids.at(-1)]).toEqual([blocked.runId, going.runId, over.runId]);
    expect(all).toMatchObject({ total: ids.length });
    expect(paged.flatMap(({ runs }) => runs)).toEqual(all.runs);
  });

  it("shows a run at positions all along its journal in the state that was recorded there", async () => {
    const run = await stage.startRun("Go round");
    await run.say("planner", "[TEAM_DONE] One step.");
    for (const phase of [...Array(3).fill("changes-requested"), "final-acceptance-pass"]) {
      await run.say("implementer", "[TEAM_DONE] Done.");
      await run.say(
        "reviewer",
        `[TEAM_DONE] ${JSON.stringify({ phase, note: "Read.", findings: ["More."] })}`,
      );
    }
    await eventually(async () => (await read(`/runs/${run.runId}`)).status.status === "completed");
    for (let at = 1; at <= 12; at += 1)
      expect(await read(`/runs/${run.runId}?at=${at}`)).toMatchObject({ seq: at });
    const { events } = await stage.call("journal_events", { id: run.runId });
    // Long enough to hold whole snapshots as well as patches.
    expect(events.length).toBeGreaterThan(100);

    const sample = events.filter(({ seq, kind }) => seq % 10 === 0 || seq === 101 || kind === "created");
    for (const { seq, actorId, state } of sample) {
      const { status } = await read(`/runs/${run.runId}?at=${seq}`);
      const top = state?.split(".")[0];
      if (actorId !== run.runId) expect(status.workers.find(({ id }) => id === actorId).state).toBe(top);
      else if (state) expect(status.state[top] ? `${top}.${status.state[top]}` : status.state).toBe(state);
    }
  });

  it("says what is wrong with a run or a position that does not exist", async () => {
    const { runId } = await stage.startRun("Short");
    expect((await read("/runs/run-0")).error.message).toBe("There is no run run-0.");
    for (const position of ["?at=9999", "?at=0"])
      expect((await read(`/runs/${runId}${position}`)).error.message).toContain("Its journal runs from 1 to");
    expect((await read("/runs?limit=-1")).error.code).toBe("INVALID_INPUT");
  });

  it("reads a long diff from the run's own folder only", async () => {
    const elsewhere = join(stage.env.HOME, "changes.patch");
    writeFileSync(elsewhere, "not the run's");
    stage.checkReport.changes = { ...stage.checkReport.changes, diff: undefined, patchFile: elsewhere };
    const run = await stage.startRun("Change much");
    await run.say("planner", "[TEAM_DONE] One step.");
    await run.say("implementer", "[TEAM_DONE] Done.");
    await run.turn("reviewer");
    expect((await read(`/runs/${run.runId}/files`)).error.code).toBe("NOT_FOUND");

    mkdirSync(join(stage.home.runs, run.runId), { recursive: true });
    writeFileSync(join(stage.home.runs, run.runId, "changes.patch"), "diff --git a/own.js b/own.js\n");

    expect((await read(`/runs/${run.runId}/files`)).files).toMatchObject([{ path: "own.js" }]);
  });

  it("shows the change as it was last checked while the work is back for rework", async () => {
    const changes = { ...stage.checkReport.changes, fileCount: 1, diff: "diff --git a/sum.js b/sum.js\n" };
    stage.checkReport.changes = changes;
    const run = await stage.startRun("Rework it");
    await run.say("planner", "[TEAM_DONE] One step.");
    const implementer = await run.turn("implementer");
    expect((await read(`/runs/${run.runId}`)).lastChecked).toBeUndefined();
    await implementer.say("[TEAM_DONE] Done.");
    await run.say("reviewer", '[TEAM_DONE] {"phase": "changes-requested", "findings": ["Handle zero."]}');
    await run.turn("implementer");

    expect(await read(`/runs/${run.runId}`)).toMatchObject({ status: { round: 1 }, lastChecked: changes });
    expect((await read(`/runs/${run.runId}/files`)).files).toMatchObject([{ path: "sum.js" }]);
  });
});

describe("a run that lands or undoes another's change", () => {
  const ended = (runId: string) =>
    eventually(async () => {
      const view = await read(`/runs/${runId}`);
      return view.status.outcome && !view.status.detail.windingDown && view;
    });

  async function actOn(task: string, landing: object) {
    const { runId: parentRunId } = await accepted(stage, undefined, task);
    const { project } = (await ended(parentRunId)).status.detail;
    const body = { project, task, landing: { parentRunId, ...landing } };
    const headers = { cookie, [SECRET_HEADER]: secret, origin: stage.address().url };
    const { json } = await send("/dashboard/runs", { body, ...headers });
    return { parentRunId, ...(await ended(json.runId)) };
  }

  it("is told apart from that run in the lists", async () => {
    stage.answers["workspace.commit"] = () => ({ status: "committed", commit: "abc1234", message: "Oil" });

    await actOn("Oil the hinge", { as: "commit" });

    const { runs } = (await read("/overview?search=hinge")).finished;
    expect(runs.map(({ task }) => task)).toEqual(["Commit: Oil the hinge", "Oil the hinge"]);
  });

  it("can be tried again from its own page if it failed", async () => {
    stage.answers["workspace.undo"] = () => ({ status: "refused", reason: "Later edits overlap it." });

    const { status, deliveries, parentRunId } = await actOn("Mend the gate", { undo: true });

    expect(status.outcome).toBe("failed");
    expect(deliveries).toContainEqual({ form: "undo", parentRunId });
  });
});

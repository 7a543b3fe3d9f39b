import { beforeEach, expect, it } from "vitest";
import { signInLink } from "../../src/cli/commands/dashboard.ts";
import { failingCheck } from "../cli/doubles.ts";
import { litState, panel, useBrowser, violations } from "../dashboard/browser.ts";
import { copyRun, repeatUsage } from "../dashboard/bulk.ts";
import { changeOf, openStage, passed } from "../dashboard/stage.ts";
import { audited, question, solo } from "../dashboard/workflows.ts";
import { ACCEPT, DONE, PLAN } from "../machines/samples.ts";
import { done } from "../rig/team.ts";

const open = useBrowser();
let stage: Awaited<ReturnType<typeof openStage>>;

beforeEach(async () => {
  stage = await openStage();
  return () => stage.close();
});

async function signIn() {
  const page = await open(await signInLink(stage.env));
  await page.getByRole("link", { name: "Runs", exact: true }).click();
  return page;
}

it("follows a run with no reload, unblocks it, goes back in time and carries on after a hub restart", async () => {
  const page = await signIn();
  await page.getByText("No runs yet").waitFor();
  let loads = 0;
  page.on("load", () => loads++);

  const run = await stage.startRun("Paint the shed");
  await litState(page, "progress.planning");
  const steps = [
    { id: "sand", title: "Sand it", instructions: "By hand." },
    { id: "paint", title: "Paint it", instructions: "Twice.", dependsOn: ["sand"] },
  ];
  await run.say("planner", done({ note: "Two steps.", steps }));
  await litState(page, "progress.implementing");
  await run.say("implementer", "[TEAM_BLOCKER] Which grit?");
  await litState(page, "blocker.workers");
  await expect.poll(() => page.title()).toBe("(1) Team Relay");
  expect(await violations(page)).toEqual([]);

  await panel(page, "A worker needs help")
    .getByRole("button", { name: "Unblock implementer" })
    .press("Enter");
  await page.getByRole("dialog").waitFor();
  await page.keyboard.type("Use 120.");
  expect(await violations(page)).toEqual([]);
  await page.getByRole("dialog").getByRole("button", { name: "Unblock implementer" }).press("Enter");
  const answered = await run.turn("implementer");
  expect(JSON.stringify(answered.letter)).toContain("Use 120.");
  await litState(page, "progress.implementing");

  const { events } = await stage.call("journal_events", { id: run.runId });
  await page.getByRole("slider").fill(String(events.find(({ state }) => state === "blocker.workers").seq));
  await litState(page, "blocker.workers");
  await panel(page, "A worker needs help").getByText("Which grit?").waitFor();
  expect(await page.getByRole("button", { name: /Unblock|Cancel/ }).count()).toBe(0);
  await page.getByRole("slider").press("Home");
  await litState(page, "ready");
  await page.getByText("Snapshot after event 1").click();
  await page.getByText('"value": "ready"').waitFor();
  await page.getByRole("button", { name: "Back to live" }).click();
  await litState(page, "progress.implementing");

  await stage.stop();
  await page.getByText("Disconnected").waitFor();
  await stage.start();
  await answered.say("[TEAM_DONE] Sanded.");
  await run.say("implementer", "[TEAM_DONE] Painted.");
  await litState(page, "done.reviewing");
  await run.say("reviewer", done({ phase: "final-acceptance-pass", note: "Fine." }));
  await litState(page, "final-acceptance-pass");
  expect(await panel(page, "Plan").innerText()).toContain("2 of 2 merged");
  expect(await page.locator(".figures").innerText()).toMatch(/\$1\.25\s+Tokens\s+60K/);
  expect(await page.getByText("Disconnected").count()).toBe(0);
  expect(loads).toBe(0);

  await page.emulateMedia({ colorScheme: "dark" });
  expect(await violations(page)).toEqual([]);
});

it("gives a usage limit its own card and other failures the generic one, on a phone too", async () => {
  const resetAt = "2099-01-02T15:00:00.000Z";
  const [limited, refused] = [await stage.startRun("Limited"), await stage.startRun("Refused")];
  await (await limited.turn("planner")).fail({
    kind: "quota_limited",
    confidence: "high",
    resetAt,
    details: "Used up.",
  });
  await (await refused.turn("planner")).fail({ kind: "auth", confidence: "high", details: "Bad key." });
  const page = await signIn();
  await page.setViewportSize({ width: 360, height: 740 });
  const actionsOf = (card) => card.getByRole("button").allInnerTexts();

  await page.getByRole("link", { name: /Refused/ }).click();
  await panel(page, "The provider failed").getByText("is not logged in").waitFor();
  expect(await actionsOf(panel(page, "The provider failed"))).toEqual(["Retry", "Reassign", "Cancel"]);
  await page.getByRole("link", { name: "All runs" }).click();
  await page.getByRole("link", { name: /Limited/ }).click();

  const card = panel(page, "Usage limit reached");
  expect(await card.innerText()).toMatch(/acme\/large\s+Resets\s+Jan 2, 2099, 3:00\sPM/);
  expect(await card.innerText()).not.toContain("Used up.");
  expect(await actionsOf(card)).toEqual(["Retry", "Reassign", "Cancel"]);
  await card.getByText("Details from the provider").click();
  await card.getByText("Used up.").waitFor();
  expect(await page.locator("main").evaluate((main) => main.scrollWidth)).toBeLessThanOrEqual(360);
  expect(await violations(page)).toEqual([]);

  await card.getByRole("button", { name: "Retry" }).click();
  await page.getByLabel("Model").fill("small");
  await page.keyboard.press("Enter");
  await page.getByRole("dialog").getByText("Write it as provider/model").waitFor();
  await page.getByLabel("Model").fill("acme/small");
  await page.keyboard.press("Enter");
  expect((await limited.turn("planner")).letter.as.model).toBe("acme/small");
});

it("shows markup and terminal escapes as text in runs, rooms and tasks", async () => {
  const marked = (where: string) => `<img src=x><i id=foreign>${where}</i>\u001b[31m\u202e`;
  const shown = (where: string) => `<img src=x><i id=foreign>${where}</i>\\x1b[31m\\u202e`;
  const run = await stage.startRun(marked("task"));
  const steps = [{ id: "constructor", title: "<u>Step</u>", instructions: marked("step") }];
  await run.say("planner", done({ note: marked("plan"), steps }));
  const work = await run.turn("implementer");
  stage.checkReport.checks = [{ ...passed, output: marked("output") }];
  stage.checkReport.changes = changeOf("<u>.js", marked("diff"));
  await work.say(done({ note: marked("note") }));
  const review = await run.turn("reviewer");
  const page = await signIn();

  await panel(page, "Plan").getByText(shown("plan")).waitFor();
  await panel(page, "Plan").getByText("<u>Step</u>").click();
  await panel(page, "Checks").getByText("npm test").click();
  for (const where of ["task", "step", "note", "output", "diff"])
    await page.getByRole("main").getByText(shown(where)).first().waitFor();
  expect(await page.locator("#foreign, main img, main u").count()).toBe(0);
  await review.say(done({ phase: "changes-requested", note: "No.", findings: [marked("finding")] }));
  await panel(page, "Review").getByText(shown("finding")).waitFor();

  const inSession = (sessionID: string) => ({ as: "model", sessionID, hostId: "host" });
  await stage.report(...["ses_a", "ses_b"].map((sessionID) => ({ type: "session.opened", sessionID })));
  const { roomCode } = await stage.call("room_create", { kind: "group", alias: "front" }, inSession("ses_a"));
  const join = (alias: string) => stage.call("room_join", { roomCode, alias }, inSession("ses_b"));
  await expect(join(marked("alias"))).rejects.toMatchObject({ code: "INVALID_INPUT" });
  await join("back");
  await page.getByRole("link", { name: "Rooms" }).click();
  await page.getByRole("heading", { name: `Room ${roomCode}` }).waitFor();
  await stage.call("room_send", { message: marked("message") }, inSession("ses_a"));
  await page.getByText(shown("message")).waitFor();
  expect(await violations(page)).toEqual([]);

  await page.getByRole("link", { name: "Tasks" }).click();
  await page.getByText("No A2A tasks yet").waitFor();
  await stage.sendTask(marked("request"));
  await page.getByRole("heading", { name: shown("request") }).waitFor();
  await panel(page, "Journal").getByText("task.created").waitFor();
  expect(await violations(page)).toEqual([]);
});

it("sends a plan back, approves it, extends the rounds and waives a check, by keyboard", async () => {
  const run = await stage.startRun("Ask me first", { approvePlan: true, maxRounds: 0 });
  await run.say("planner", "[TEAM_DONE] Paint it red.");
  const page = await signIn();
  const press = (within, name: string) => within.getByRole("button", { name }).press("Enter");
  const [plan, rounds] = [panel(page, "The plan awaits approval"), panel(page, "The rounds are used up")];
  const dialog = page.getByRole("dialog");

  await press(plan, "Unblock");
  await dialog.getByText("The plan goes back to the planner.").waitFor();
  expect(await dialog.locator("textarea:invalid").count()).toBe(1);
  await page.keyboard.type("Blue, please.");
  await press(dialog, "Unblock");
  const again = await run.turn("planner");
  expect(JSON.stringify(again.letter)).toContain("Blue, please.");
  await again.say("[TEAM_DONE] Paint it blue.");
  await plan.getByText("Paint it blue.").waitFor();
  await press(plan, "Approve");

  const work = await run.turn("implementer");
  stage.checkReport.checks = [{ ...passed, status: "failed", exitCode: 1, output: "Still red." }];
  await work.say("[TEAM_DONE] Painted.");
  await press(rounds, "Extend");
  await run.say("implementer", "[TEAM_DONE] Painted again.");
  await rounds.getByText("After 1 round").waitFor();
  await press(rounds, "Waive");
  await press(dialog, "Waive");
  await litState(page, "done.reviewing");
  await panel(page, "Checks").getByText("waived").waitFor();

  await page.setViewportSize({ width: 1440, height: 300 });
  await page.route("**/team_intervene", (route) => route.abort());
  await press(panel(page, "Workers"), "Pause reviewer");
  await expect.poll(async () => (await page.getByRole("alert").boundingBox()).y).toBeGreaterThanOrEqual(0);
});

it("draws a run's own workflow, with failing tests, any role's workers, an approval and the confirmation", async () => {
  stage.answers["workspace.confirm"] = () => ({ status: "passed", checks: [passed] });
  const run = await stage.startRun("Audit it", { confirm: true }, audited);
  const work = await run.turn("implementer");
  stage.checkReport.checks = [failingCheck];
  await work.say("[TEAM_DONE] Built.");
  const rework = await run.turn("implementer");
  const page = await signIn();
  const [chart, checks] = [panel(page, "Statechart"), panel(page, "Checks")];

  await litState(page, "progress.building");
  expect(await chart.textContent()).toMatch(/building.*testing.*auditing.*signing_off.*rejected/);
  expect(await chart.textContent()).not.toMatch(/planning|implementing|reviewing/);
  await checks.getByText("197 passed, 2 failed (1 new)").waitFor();
  expect(await checks.getByRole("listitem").first().innerText()).toMatch(/fails\s+sum > adds\s+2 !== 9/);
  expect(await violations(page)).toEqual([]);

  stage.checkReport.checks = [passed];
  await rework.say("[TEAM_DONE] Fixed.");
  await panel(page, "Workers").getByRole("heading", { name: "security" }).waitFor();
  for (const alias of ["security", "reviewer"]) await run.say(alias, ACCEPT);
  await litState(page, "blocker.approval");
  expect(await chart.locator('[data-standing="held"]').textContent()).toBe("signing_off");
  await panel(page, "A stage awaits approval").getByRole("button", { name: "Approve" }).click();
  await checks.getByText("confirmed in your directory").waitFor();

  const { events } = await stage.call("journal_events", { id: run.runId });
  await page.getByRole("slider").fill(String(events.find(({ state }) => state === "done.auditing").seq));
  await litState(page, "done.auditing");
  expect(await checks.innerText()).not.toContain("confirmed");
});

it("names a test that is gone, and says what sending the change back means", async () => {
  const run = await stage.startRun("Tidy up", {}, solo);
  const work = await run.turn("implementer");
  const comparison = { ...failingCheck.comparison, newFailures: [], oldFailures: [] };
  stage.checkReport.checks = [{ ...passed, tests: { passed: 11, failed: 0, skipped: 0 }, comparison }];
  await work.say(DONE);
  await run.say(
    "implementer",
    done({ note: "Done.", removedTests: [{ name: "of none", reason: "It was obsolete." }] }),
  );
  const page = await signIn();
  const card = panel(page, "Tests were removed or changed");

  await card.getByText("sum > of none").waitFor();
  await card.getByRole("button", { name: "Unblock" }).click();
  await page.getByRole("dialog").getByText("The change goes back, to keep these tests").waitFor();
  await page.keyboard.type("Keep it.");
  await page.getByRole("dialog").getByRole("button", { name: "Unblock" }).click();
  expect(JSON.stringify((await run.turn("implementer")).letter)).toContain("Keep it.");
});

it("leads with a change that was not applied, and with the whole of an answer", async () => {
  const collided = { status: "collided", branch: "team/work", command: "git take", files: ["sum.js"] };
  stage.answers["workspace.land"] = () => collided;
  const run = await stage.startRun("Collide");
  await run.say("planner", PLAN);
  await run.say("implementer", DONE);
  await run.say("reviewer", ACCEPT);
  const page = await signIn();

  await panel(page, "Not applied").getByText(`team-relay land ${run.runId}`).waitFor();
  await litState(page, "final-acceptance-pass");
  for (const place of [".heading .badge", "nav .badge", '.state[data-standing="current"]'])
    expect([
      await page.locator(place).textContent(),
      await page.locator(place).getAttribute("data-tone"),
    ]).toEqual(["not applied", "warn"]);
  expect(await page.locator("body").innerText()).not.toMatch(/completed|was accepted/);
  expect(await violations(page)).toEqual([]);

  const asked = await stage.startRun("Why is it slow?", {}, question);
  const answer = `<b>It is quadratic.</b> ${"Each line is read again. ".repeat(100)}That is all.`;
  await asked.say("planner", done({ answer }));
  await page.getByRole("link", { name: /Why is it slow/ }).click();
  await panel(page, "Answer").getByText(answer, { exact: true }).waitFor();
  expect(await panel(page, "Change").count()).toBe(0);
});

it("asks for a new link when one was used by another browser, and when the cookie is gone", async () => {
  const link = await signInLink(stage.env);
  const first = await open(link);
  await first.getByText("No runs yet").waitFor();

  const second = await open(link);

  await second.getByText("This link has been used or has expired.").waitFor();
  expect(second.url()).not.toContain("sign-in");

  await first.context().clearCookies();
  await stage.startRun("Unseen");
  await first.getByText("Sign in from your terminal").waitFor();
});

it("shows only the states and events where a past context is unknown", async () => {
  const run = await stage.startRun("From long ago");
  await run.say("planner", "[TEAM_DONE] One step.");
  const page = await signIn();
  await litState(page, "progress.implementing");
  const json = { seq: 1, at: Date.now(), state: "ready", status: null };
  await page.route(/\?at=1$/, (route) => route.fulfill({ json }));

  await page.getByRole("slider").press("Home");

  await litState(page, "ready");
  await page.getByText("Only the states and events are known here").waitFor();
  expect([await panel(page, "Plan").count(), await page.locator(".figures").count()]).toEqual([0, 0]);
  await page.getByRole("button", { name: "Back to live" }).click();
  await panel(page, "Plan").waitFor();
});

it("loads 1,000 runs and a journal of 10,000 events by pages", async () => {
  const run = await stage.startRun("The long one");
  const turn = await run.turn("planner");
  await turn.tell({ kind: "usage", usage: { cost: 0, tokens: 1 } });
  const small = await stage.startRun("One of many");
  await stage.call("team_intervene", { runId: small.runId, action: "cancel" });
  await stage.stop();
  await copyRun(stage.home, small.runId, 998);
  await repeatUsage(stage.home, run.runId, 5000);
  await stage.start();
  await turn.say("[TEAM_BLOCKER] Are you there?");
  const page = await signIn();
  const sizes: Promise<number>[] = [];
  page.on("requestfinished", (sent) => {
    if (sent.resourceType() === "fetch") sizes.push(sent.sizes().then((size) => size.responseBodySize));
  });
  const list = page.getByRole("navigation", { name: "All runs" });

  await list.getByText("1–25 of 1,000").waitFor();
  await litState(page, "blocker.workers");
  await list.getByRole("button", { name: "Next runs" }).click();
  await list.getByText("26–50 of 1,000").waitFor();
  expect(await list.getByRole("link").count()).toBe(25);

  expect(Number(await page.getByRole("slider").getAttribute("max"))).toBeGreaterThan(10_000);
  await page.getByRole("slider").fill("3000");
  await litState(page, "progress.planning");
  await panel(page, "Journal")
    .getByRole("button", { name: /^3000 / })
    .waitFor();
  await page.getByRole("slider").fill("2000");
  await page.getByText(/As it was .* after event 2000/).waitFor();
  await page
    .locator(".figures")
    .getByText(/^9\d\d$/)
    .waitFor();

  await page.route(/\?at=9000$/, () => {});
  await page.getByRole("slider").fill("9000");
  await page.getByText("Reading the journal").waitFor();
  await page.getByRole("button", { name: "Back to live" }).click();
  await litState(page, "blocker.workers");

  expect(await page.locator("*").count()).toBeLessThan(1000);
  expect(Math.max(...(await Promise.all(sizes)))).toBeLessThan(30_000);
});

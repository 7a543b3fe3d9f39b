import { afterAll, beforeAll, beforeEach, describe, expect, it } from "vitest";
import { signInLink } from "../../src/cli/commands/dashboard.ts";
import { litState, panel, useBrowser, violations } from "../dashboard/browser.ts";
import { accepted, atWork, chosen, outOfRounds } from "../dashboard/scenes.ts";
import { openStage } from "../dashboard/stage.ts";
import { ACCEPT, DONE } from "../machines/samples.ts";
import { eventually } from "../rig/eventually.ts";

const open = useBrowser();
let stage: Awaited<ReturnType<typeof openStage>>;

beforeAll(async () => {
  stage = await openStage();
});
afterAll(() => stage.close());
beforeEach(() => {
  const usual = { ...stage.answers };
  return () => Object.assign(stage.answers, usual);
});

async function pageOf({ runId }) {
  const page = await open(await signInLink(stage.env));
  await page.waitForURL((url) => !url.hash.includes("sign-in"));
  await page.goto(`${stage.address().url}/#/runs/${runId}`);
  await panel(page, "Journal").waitFor();
  return page;
}

const button = (within, name: string) => within.getByRole("button", { name, exact: true });
const statusOf = ({ runId }) => stage.call("team_status", { runId, detail: true });
const notesIn = async (turn) => (await turn).letter.content.notes;

describe("an answer", () => {
  it("quotes its question, and is refused once the worker asks another", async () => {
    const run = await atWork(stage);
    await run.work.say("[TEAM_BLOCKER] Keep the old API?");
    const page = await pageOf(run);
    const dialog = page.getByRole("dialog");
    await button(panel(page, "A worker needs help"), "Unblock implementer").press("Enter");

    await page.keyboard.type("   ");
    await button(dialog, "Unblock implementer").click();
    await dialog.getByText("The note is blank").waitFor();

    await dialog.getByLabel("Note").fill("Yes");
    await stage.call("team_intervene", { runId: run.runId, action: "unblock", note: "No." });
    await run.say("implementer", "[TEAM_BLOCKER] Delete the customer table?");
    await page.getByRole("main", { includeHidden: true }).getByText("Delete the customer").first().waitFor();
    await button(dialog, "Unblock implementer").click();

    await dialog.getByRole("alert").getByText("nothing was done").waitFor();
    expect(await dialog.getByLabel("What this is about").innerText()).toContain("Keep the old API?");
    expect((await statusOf(run)).attentionItems[0].reason).toContain("Delete the customer table?");
    expect(await violations(page)).toEqual([]);
  });

  it("is a button for each option, for several questions too, and for a permission request", async () => {
    const run = await atWork(stage);
    const ask = (turn, requestId: string, ...questions: object[]) =>
      turn.tell({ kind: "waiting", on: "question", requestId, what: "Which?", questions });
    const options = (...labels: string[]) => labels.map((label) => ({ label }));
    await ask(run.work, "q1", { question: "Which?", options: options("Cents", "<b>Dollars</b>") });
    const page = await pageOf(run);
    const card = panel(page, "A question is waiting");

    await button(card, "<b>Dollars</b>").click();
    const second = await run.turn("implementer");
    expect(await notesIn(second)).toEqual([{ from: "person", text: "<b>Dollars</b>" }]);

    const taxes = { question: "Taxes?", options: options("VAT", "Duty"), multiple: true };
    await ask(second, "q2", { question: "Round?", options: options("Up", "Down") }, taxes);
    for (const label of ["Up", "Down", "VAT", "Duty"]) await button(card, label).press("Space");
    expect(await violations(page)).toEqual([]);
    await button(card, "Send the answer").press("Enter");
    const third = await run.turn("implementer");
    expect((await notesIn(third))[0].text).toBe("Question 1: Down\nQuestion 2: VAT, Duty");

    const replies = [];
    stage.answers["session.permit"] = (input) => replies.push(input) && {};
    await third.tell({ kind: "waiting", on: "permission", requestId: "p1", what: "bash: npm publish" });
    await button(panel(page, "A permission is needed"), "Allow once").click();
    await page.getByText("implementer may do that once.").waitFor();
    expect(replies).toMatchObject([{ requestId: "p1", allow: true }]);
  });

  it("loses its error once the hub is back, and keeps its note", async () => {
    const run = await atWork(stage);
    await run.work.say("[TEAM_BLOCKER] Red?");
    const page = await pageOf(run);
    const dialog = page.getByRole("dialog");
    await button(panel(page, "A worker needs help"), "Unblock implementer").click();
    await page.keyboard.type("Blue.");

    await stage.stop();
    await button(dialog, "Unblock implementer").click();
    await dialog.getByText("The hub does not answer").waitFor();
    await stage.start();

    await dialog.getByRole("alert").waitFor({ state: "detached" });
    await button(dialog, "Unblock implementer").click();
    expect((await notesIn(run.turn("implementer")))[0].text).toBe("Blue.");
  });
});

describe("a run that is going", () => {
  it("shows each worker's tool calls as they come, and that nobody has reviewed yet", async () => {
    const run = await atWork(stage);
    const page = await pageOf(run);
    const call = { id: "1", tool: "bash", subject: "npm test <i>", state: "running", startedAt: Date.now() };
    const workerId = `${run.runId}.implementer`;

    await stage.call("tool_calls_report", { workerId, calls: [call] }, { as: "host", hostId: "host" });

    await page.getByLabel("Latest steps of implementer").getByText("bash npm test <i>").waitFor();
    await panel(page, "Review").getByText("Not reviewed yet").waitFor();
    expect(await violations(page)).toEqual([]);
  });

  it("stays paused after a double click, stops its clock, and keeps the focus on the button", async () => {
    const run = await atWork(stage);
    const page = await pageOf(run);
    const heading = page.locator(".heading");

    await button(heading, "Pause the run").hover();
    await page.mouse.down();
    await page.mouse.up();
    await button(heading, "Resume the run").waitFor();
    await button(heading, "Resume the run").hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });

    await page.clock.setFixedTime(Date.now() + 3_600_000);
    await panel(page, "Journal").getByRole("listitem").last().getByRole("button").waitFor();
    await page.reload();
    expect(await page.locator(".figures").innerText()).toMatch(/Time\s+\d+ s/);
    expect((await statusOf(run)).interventionOutcomes.map(({ action }) => action)).toEqual(["pause"]);
    await button(heading, "Resume the run").press("Enter");
    await heading.locator(':focus[aria-label="Pause the run"]').waitFor();
  });

  it("keeps a position in the past through a reload, with no toast over the way back", async () => {
    const run = await atWork(stage);
    const page = await pageOf(run);
    await page.setViewportSize({ width: 360, height: 740 });
    await button(page.locator(".heading"), "Pause the run").click();
    await page.locator(".toast").waitFor();

    await page.getByRole("slider").fill("2");

    await page
      .getByText(/after event 2$/)
      .first()
      .waitFor();
    const [toast, bar] = [
      await page.locator(".toast").boundingBox(),
      await page.locator(".past").boundingBox(),
    ];
    expect(toast.y + toast.height).toBeLessThan(bar.y);
    await page.reload();
    await page
      .locator(".past")
      .getByText(/after event 2$/)
      .waitFor();
    await button(page, "Back to live").click();
    await litState(page, "paused");
    await expect.poll(() => page.url()).not.toContain("at=");
  });

  it("says that a worker's Cancel spares the run, and shows nothing as going once the run is canceled", async () => {
    const run = await atWork(stage);
    const page = await pageOf(run);
    await button(panel(page, "Workers"), "Cancel implementer").click();
    await page.getByRole("dialog").getByText("The run is not canceled").waitFor();
    await page.keyboard.press("Escape");

    await button(page.locator(".heading"), "Cancel the run").click();
    await button(page.getByRole("dialog"), "Cancel the run").click();

    await litState(page, "canceled");
    for (const name of ["Workers", "Plan", "Checks", "Review"])
      expect(await panel(page, name).innerText()).not.toMatch(/working|pending|waiting|\byet\b/);
  });

  it("offers the cancel that it advises, names what Waive waives, and never looks clean afterwards", async () => {
    const run = await outOfRounds(stage);
    const page = await pageOf(run);
    const card = panel(page, "The rounds are used up");
    await button(card, "Cancel the run").waitFor();

    await button(card, "Waive the run").click();
    expect(await page.getByRole("dialog").innerText()).toMatch(/npm test.*cart > rounds/s);
    await button(page.getByRole("dialog"), "Waive these failures").click();
    await run.say("reviewer", ACCEPT);

    await panel(page, "Verdict").getByText("You waived: cart > rounds").waitFor();
    expect(await panel(page, "Verdict").getAttribute("data-tone")).toBe("warn");
    expect(await page.locator(".heading .badge").innerText()).toContain("with waivers");
  });
});

describe("a run that is over", () => {
  it("opens on its verdict, its tests and each round's review, and marks the edges that it took", async () => {
    const page = await pageOf(await accepted(stage));
    await litState(page, "final-acceptance-pass");

    const order = await page
      .locator("article section")
      .evaluateAll((all) => all.map((each) => each.ariaLabel));
    expect(order.slice(0, 3)).toEqual(["Verdict", "Evidence", "Review"]);
    expect(await panel(page, "Evidence").innerText()).toMatch(
      /pass now \(1\)\s+cart > adds the prices.*Old failures \(1\)\s+dates > leap year.*Flaky \(1\)\s+network/s,
    );
    expect(await panel(page, "Review").innerText()).toMatch(
      /Rework 1\s+reviewer\s+approved.*First hand-in\s+reviewer\s+asked for changes.*An empty cart/s,
    );
    const edges = ["checking passed", "checking failed", "reviewing rejected", "reviewing accepted"];
    const times = edges.map((edge) => page.locator(`[data-edge="${edge}"]`).getAttribute("data-times"));
    expect(await Promise.all(times)).toEqual(["2", "0", "1", "1"]);
    for (const colorScheme of ["light", "dark"] as const) {
      await page.emulateMedia({ colorScheme });
      expect(await violations(page)).toEqual([]);
    }
  });

  it("has its candidates side by side", async () => {
    const run = await chosen(stage);
    await eventually(async () => (await statusOf(run)).outcome);
    const cards = panel(await pageOf(run), "Candidates").getByRole("listitem");

    expect(await cards.allInnerTexts()).toEqual([
      expect.stringMatching(/dropped.*41 passed, 1 failed.*cart > rounds/s),
      expect.stringContaining("not chosen"),
      expect.stringMatching(/C\s+chosen.*It is the shortest/s),
    ]);
    expect(new Set(await cards.evaluateAll((all) => all.map((card) => card.offsetTop))).size).toBe(1);
  });

  it("lists 2,000 files by pages, finds one, and highlights it as text", async () => {
    const paths = Array.from({ length: 2000 }, (_, index) => `src/part-${index}/total.ts`);
    const page = await pageOf(await accepted(stage, paths));
    const change = panel(page, "Change");
    await change.getByText("1–50 of 2,000").waitFor();

    await change
      .getByRole("button", { name: /part-0\// })
      .first()
      .press("ArrowDown");
    await change.getByLabel("Diff of src/part-1/total.ts").waitFor();
    await change.getByLabel("Filter the files").fill("PART-1999");

    const diff = change.getByLabel("Diff of src/part-1999/total.ts");
    expect(await diff.locator(".hljs-string").innerText()).toBe('"<b>src/part-1999/total.ts</b> is empty"');
    expect(await diff.locator(".hljs-comment").last().innerText()).toContain("in cents.");
  });
});

describe("comments on lines", () => {
  const expected = `Address these review comments.

src/cart/total.ts:4 (removed)
>   return prices.reduce((sum, price) => sum - price);
Why did this go?

src/tax.ts:3
> export function total(prices: number[]): number {
Call it taxOf.`;

  it("are written by keyboard, outlast a reload, and become one follow-up", async () => {
    const run = await accepted(stage);
    const page = await pageOf(run);
    const change = panel(page, "Change");
    const launches = [];
    const launch = stage.answers["run.launch"];
    stage.answers["run.launch"] = (input) => launches.push(input) && launch(input);

    await button(change, "Comment on src/cart/total.ts:1").focus();
    for (const key of ["ArrowDown", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await change.getByLabel("Your comment on").pressSequentially("Why did this go?");
    await page.keyboard.press("Escape");
    await change.locator(':focus[aria-label$=":4 (removed)"]').waitFor();
    await change.getByRole("button", { name: /^tax\.ts/ }).click();
    await button(change, "Comment on src/tax.ts:3").click();
    await change.getByLabel("Your comment on").fill("Call it taxOf.");
    expect(await violations(page)).toEqual([]);
    await page.reload();
    await button(change, "Send 2 comments as a follow-up").click();
    await button(page.getByRole("dialog"), "Send 2 comments as a follow-up").dblclick();

    await page.getByRole("heading", { name: /^Address these review comments/ }).waitFor();
    expect(launches).toMatchObject([{ follows: run.runId, task: expected }]);
    await page.goBack();
    await change.getByText("Choose a line's number").waitFor();
  });

  it("amend a run that is still going, as its Amend button does", async () => {
    const run = await outOfRounds(stage);
    const page = await pageOf(run);
    const dialog = page.getByRole("dialog");
    await button(page, "Comment on sum.js:2").click();
    await page.getByLabel("Your comment on").fill("Not this.");
    await button(page, "Send 1 comment as an amendment").click();
    await button(dialog, "Send 1 comment as an amendment").click();
    await page.getByText("1 amendment", { exact: true }).waitFor();

    await button(page, "Amend the run").click();
    await dialog.getByLabel("Note").fill("In euros.");
    await button(dialog, "Amend the task").click();

    await page.getByText("2 amendments").waitFor();
    expect((await statusOf(run)).amendments).toEqual([
      expect.stringContaining("> new\nNot this."),
      "In euros.",
    ]);
  });
});

describe("the buttons of a result", () => {
  const verdict = (page) => page.locator(".attention").first();
  const offered = (page) => verdict(page).getByRole("button").allInnerTexts();
  async function press(page, name: string) {
    const from = page.url();
    await button(verdict(page), name).press("Enter");
    await button(page.getByRole("dialog"), name).press("Enter");
    await page.waitForURL((url) => url.href !== from);
  }

  it("open a pull request for a change that is on a branch, and link to it", async () => {
    const pullRequest = { url: "https://forge.invalid/shop/pulls/7", number: 7 };
    const base = { remote: "origin", branch: "main" };
    stage.answers["workspace.land"] = ({ mode }) => ({
      ...{ status: "on_branch", branch: "team/work", command: "git merge team/work" },
      pushed: mode === "pr" ? { ...base, branch: "team/work", base, pullRequest } : undefined,
    });
    const run = await atWork(stage, "Propose it", { land: "branch" });
    await run.work.say(DONE);
    await run.say("reviewer", ACCEPT);
    const page = await pageOf(run);

    await press(page, "Open a pull request");

    expect(await page.getByRole("link", { name: "Pull request #7" }).getAttribute("href")).toBe(
      pullRequest.url,
    );
    expect(await offered(page)).not.toContain("Open a pull request");
  });

  it("land a change that was not applied, undo it, and commit it, each when it applies", async () => {
    const land = stage.answers["workspace.land"];
    const collided = { status: "collided", branch: "team/work", command: "git take", files: ["sum.js"] };
    stage.answers["workspace.land"] = () => collided;
    stage.answers["workspace.undo"] = () => ({ status: "undone", files: ["sum.js"], fileCount: 1 });
    stage.answers["workspace.commit"] = () => ({ status: "committed", commit: "abc1234", message: "Fix" });
    const page = await pageOf(await accepted(stage));
    await panel(page, "Not applied").waitFor();
    expect(await offered(page)).toEqual(["Land", "Commit", "Open a pull request", "Follow up"]);
    stage.answers["workspace.land"] = land;

    await press(page, "Land");
    await expect.poll(() => offered(page), { timeout: 30_000 }).toEqual(["Commit", "Undo", "Follow up"]);
    await press(page, "Undo");
    await verdict(page).getByRole("heading", { name: "Undone" }).waitFor();
    await press(page, "Commit");
    await verdict(page).getByRole("heading", { name: "Committed" }).waitFor();

    await button(verdict(page), "Follow up").click();
    await page.getByLabel("Note").fill("  ");
    await button(page.getByRole("dialog"), "Follow up").click();
    await page.getByRole("dialog").getByText("may not be empty").waitFor();
  });
});

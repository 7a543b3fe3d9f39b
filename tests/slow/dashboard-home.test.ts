import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { beforeEach, expect, it } from "vitest";
import { signInLink } from "../../src/cli/commands/dashboard.ts";
import { panel, useBrowser, violations } from "../dashboard/browser.ts";
import { openStage } from "../dashboard/stage.ts";
import { question } from "../dashboard/workflows.ts";
import { ACCEPT, DONE, PLAN } from "../machines/samples.ts";
import { done } from "../rig/team.ts";

const open = useBrowser();
let stage: Awaited<ReturnType<typeof openStage>>;

beforeEach(async () => {
  stage = await openStage();
  return () => stage.close();
});

const signIn = async (timezoneId?: string) => open(await signInLink(stage.env), timezoneId);
const soon = (read: () => unknown) => expect.poll(read, { timeout: 30_000 });
const goTo = (page: Page, section: string) =>
  page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: section }).click();
const rowsOf = (page: Page, name: string) => () => panel(page, name).locator("li strong").allInnerTexts();

async function accept(run) {
  await run.say("planner", PLAN);
  await run.say("implementer", DONE);
  await run.say("reviewer", ACCEPT);
}

function hide(page: Page) {
  return page.evaluate(`Object.defineProperty(document, "hidden", { value: true });
    document.dispatchEvent(new Event("visibilitychange"))`);
}

it("shows what needs the user, what runs, how runs ended and what they cost, by project and by search", async () => {
  await stage.visit("/projects/blog");
  const page = await signIn();
  await page.getByText("No runs yet").waitFor();
  await accept(await stage.startRun("Add a coupon"));
  await panel(page, "Finished").getByText("applied", { exact: true }).waitFor();
  stage.answers["workspace.land"] = () => ({ status: "collided", command: "git take", files: ["sum.js"] });
  await accept(await stage.startRun("Round the VAT"));
  await panel(page, "Finished").getByText("not applied").waitFor();
  await (await stage.startRun("Why <b>slow</b>?", {}, question)).say(
    "planner",
    done({ answer: "It loops." }),
  );
  await panel(page, "Finished").getByText("answered").waitFor();
  await (await stage.startRun("Move the orders")).say("planner", "[TEAM_BLOCKER] Keep the old API?");
  await stage.startRun("Round the corners", {}, undefined, { project: "/projects/blog" });

  await panel(page, "Needs you").getByText("Keep the old API?").waitFor();
  await soon(rowsOf(page, "Running")).toEqual(["Round the corners"]);
  expect(await rowsOf(page, "Finished")()).toEqual(["Why <b>slow</b>?", "Round the VAT", "Add a coupon"]);
  expect(await page.getByRole("table", { name: "By model" }).innerText()).toMatch(
    /acme\/large\s+96K\s+\$2\.00/,
  );
  expect(await violations(page)).toEqual([]);

  await page.getByRole("searchbox").fill("ROUND");
  await soon(rowsOf(page, "Finished")).toEqual(["Round the VAT"]);
  await page.getByLabel("Project").selectOption("blog");
  await page.reload();
  await panel(page, "Cost").getByText("Nothing was spent.").waitFor();
  expect([await rowsOf(page, "Running")(), await rowsOf(page, "Finished")()]).toEqual([
    ["Round the corners"],
    [],
  ]);
  expect(await page.getByRole("searchbox").inputValue()).toBe("ROUND");
});

it("counts and notifies in hidden tabs, on any page, over one connection", async () => {
  const page = await signIn();
  await page.getByText("No runs yet").waitFor();
  await accept(await stage.startRun("Ended before"));
  await panel(page, "Finished").getByText("Ended before").waitFor();
  await page.context().addInitScript(`window.shown = [];
    window.Notification = class {
      static permission = "default";
      static requestPermission = async () => (this.permission = "granted");
      constructor(title, { body }) { shown.push({ title, body, click: () => this.onclick() }); }
      close() {}
    }`);
  const other = await page.context().newPage();
  await other.goto(`${stage.address().url}/#/tasks`);
  await other.getByRole("button", { name: "Notify me" }).click();
  await other.getByRole("button", { name: "Stop notifying" }).waitFor();
  for (const tab of [page, other]) await hide(tab);
  const locks = () =>
    page.evaluate("navigator.locks.query().then((all) => [all.held.length, all.pending.length])");
  await soon(locks).toEqual([1, 1]);

  const run = await stage.startRun("Paint the shed");
  await run.say("planner", "[TEAM_BLOCKER] Which colour?");
  for (const tab of [page, other]) await soon(() => tab.title()).toBe("(1) Team Relay");
  await page.close();
  await stage.call("team_intervene", { runId: run.runId, action: "cancel" });

  await soon(() => other.title()).toBe("Team Relay");
  expect(await other.evaluate("shown.map(({ title, body }) => [title, body])")).toEqual([
    ["Needs you: Paint the shed", expect.stringContaining("Which colour?")],
    ["Canceled: Paint the shed", undefined],
  ]);
  await other.evaluate("shown[0].click()");
  expect(other.url()).toContain(`#/runs/${run.runId}`);
});

it("starts a run with the chosen workflow and landing, once, and keeps the task when that is refused", async () => {
  const launches = [];
  const launch = stage.answers["run.launch"];
  stage.answers["run.launch"] = () => Promise.reject(new Error("OpenCode has no model."));
  const page = await signIn();
  await goTo(page, "Workflows");
  await page.getByRole("link", { name: /^solo/ }).click();
  await page.getByRole("link", { name: "Use this workflow" }).click();

  await page.getByLabel("Task").fill("  ");
  await page.keyboard.press("Control+Enter");
  await page.getByRole("alert").getByText("The task is empty.").waitFor();
  await page.getByLabel("Task").fill("--land pr\nPaint `it`");
  await page.keyboard.press("Control+Enter");
  await page.getByRole("alert").getByText("OpenCode has no model.").waitFor();
  expect(await violations(page)).toEqual([]);

  stage.answers["run.launch"] = (input) => launches.push(input) && launch(input);
  await page.reload();
  await page.getByLabel("Landing").selectOption("branch");
  await page.getByRole("button", { name: "Start now" }).dblclick();
  await page.getByRole("heading", { name: "Paint `it`" }).waitFor();
  expect(launches).toMatchObject([{ task: "--land pr\nPaint `it`", workflow: "solo", land: "branch" }]);
  await page.getByRole("link", { name: "Start a run" }).click();
  expect(await page.getByLabel("Task").inputValue()).toBe("");
});

it("draws a project's own workflow beside the built-in ones, and says what is wrong with a broken one", async () => {
  const project = join(stage.env.HOME, "blog");
  const folder = join(project, ".opencode", "team-relay");
  mkdirSync(folder, { recursive: true });
  writeFileSync(
    join(folder, "tidy.yaml"),
    "description: <i>Tidy</i>\nstages:\n  writing: { kind: implement }\n  linting: { kind: check, commands: [make lint] }\n",
  );
  writeFileSync(join(folder, "broken.yaml"), "stages:\n  writing: { kind: implemnt }\n");
  await stage.visit(project);
  const page = await signIn();
  await goTo(page, "Workflows");
  await page.locator('[data-state="progress.planning"]').waitFor();

  await page.getByLabel("Project").selectOption("blog");
  await page.getByRole("link", { name: /^tidy/ }).click();
  await panel(page, "Stages").getByText("make lint").waitFor();
  expect(await panel(page, "Statechart").textContent()).toMatch(/writing.*linting.*landing.*failed/);
  await page.getByRole("main").getByText("<i>Tidy</i>").waitFor();
  expect(await violations(page)).toEqual([]);
  await page.getByRole("link", { name: /^broken/ }).click();
  await page
    .getByRole("alert")
    .getByText(/line 2: .*implement/)
    .waitFor();
});

it("shows all of an A2A task: its request, later messages and reply, or a team's report and patch", async () => {
  const request = `${"Explain this. ".repeat(40)}And that is the end.`;
  const taskId = await stage.sendTask(request);
  const first = await stage.turn(taskId);
  await stage.sendTask("One more thing.", { taskId });
  await first.say("It adds.");
  await (await stage.turn(taskId)).say("It also rounds.");
  const page = await signIn();
  await goTo(page, "Tasks");

  for (const text of [request, "One more thing."]) await panel(page, "Messages").getByText(text).waitFor();
  await panel(page, "Reply").getByText("It adds.").waitFor();
  await panel(page, "Reply 2").getByText("It also rounds.").waitFor();

  const patchFile = join(stage.env.HOME, "changes.patch");
  writeFileSync(patchFile, stage.checkReport.changes.diff);
  stage.checkReport.changes.patchFile = patchFile;
  const teamTask = await stage.sendTask("Fix the sum", { metadata: { skill: "team" } });
  const { runId } = await stage.call("task_status", { taskId: teamTask });
  await page.getByRole("link", { name: /Fix the sum/ }).click();
  await accept({ say: async (alias, text) => (await stage.turn(`${runId}.${alias}`)).say(text) });
  await panel(page, "Report").getByText(`Team run ${runId}`).waitFor();
  await panel(page, "Patch").getByText("+new").waitFor();
  expect(await violations(page)).toEqual([]);

  await goTo(page, "Rooms");
  await page.getByText("No rooms yet").waitFor();
});

it("fits a phone with links that a finger can hit, and gives a reset time in the reader's zone alone", async () => {
  const run = await stage.startRun("Unbroken".repeat(30));
  const failure = {
    kind: "quota_limited",
    confidence: "high",
    resetAt: "2099-01-02T15:00:00.000Z",
    details: "",
  };
  await (await run.turn("planner")).fail(failure);
  const taskId = await stage.sendTask("Explain.");
  const page = await signIn("Asia/Tokyo");
  await page.setViewportSize({ width: 360, height: 740 });
  await page.emulateMedia({ colorScheme: "dark" });

  const pages = {
    home: /resets at Jan 3, 2099, 12:00\sAM/,
    start: "Start now",
    [`runs/${run.runId}`]: "Usage limit reached",
    "workflows/team": "Use this workflow",
    [`tasks/${taskId}`]: "task.created",
  };
  for (const [path, text] of Object.entries(pages)) {
    await page.goto(`${stage.address().url}/#/${path}`);
    await page.getByText(text).first().waitFor();
    const low = await page
      .locator("a:visible")
      .evaluateAll((links) => links.filter((link) => link.offsetHeight < 44).map((link) => link.textContent));
    const width = await page
      .locator("main, header")
      .evaluateAll((all) => Math.max(...all.map((each) => each.scrollWidth)));
    expect({ path, low, fits: width <= 360 }).toEqual({ path, low: [], fits: true });
    expect(await page.locator("main").innerText()).not.toContain("UTC");
  }
});

it("finds a restarted hub again although no port is set, and takes a browser without the secret as signed out", async () => {
  const page = await signIn();
  await page.getByText("No runs yet").waitFor();

  await stage.stop();
  await page.getByText("Disconnected").waitFor();
  await stage.start();
  await stage.startRun("After the restart");
  await panel(page, "Running").getByText("After the restart").waitFor();

  await page.evaluate("localStorage.clear()");
  await page.reload();
  await page.getByText("Sign in from your terminal").waitFor();
});

it("queues tasks behind a run, reorders and removes them by keyboard, and gives the first its turn", async () => {
  const first = await stage.startRun("Going");
  for (const task of ["One", "Two"]) await stage.startRun(task, {}, undefined, { queue: true });
  const page = await signIn();
  await page.getByRole("link", { name: "Start a run" }).click();
  await page.getByLabel("Task").fill("Three");
  await page.getByRole("button", { name: "Add to the queue" }).click();
  const queue = rowsOf(page, "Queue of shop");
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  await soon(queue).toEqual(["One", "Two", "Three"]);
  await panel(page, "Queue of shop").getByText(`It waits for ${first.runId}.`).waitFor();
  expect(await violations(page)).toEqual([]);

  await button("Move down: One").press("Enter");
  await soon(queue).toEqual(["Two", "One", "Three"]);
  await page.keyboard.press("Enter");
  await soon(queue).toEqual(["Two", "Three", "One"]);
  await button("Move to the front: One").press("Enter");
  await soon(queue).toEqual(["One", "Two", "Three"]);
  await button("Move up: Three").press("Enter");
  await soon(queue).toEqual(["One", "Three", "Two"]);
  await button("Remove: One").dblclick();
  await button("Really remove: One").press("Enter");
  await soon(queue).toEqual(["Three", "Two"]);

  await accept(first);
  await soon(rowsOf(page, "Running")).toEqual(["Three"]);
  expect(await queue()).toEqual(["Two"]);
});

it("keeps a run's cost and age in view beside a long project name, and breaks event names only at dots", async () => {
  const project = `/projects/${"a-long-name-".repeat(6)}`;
  const run = await stage.startRun("Add a coupon", {}, undefined, { project });
  await run.turn("planner");
  const page = await signIn();
  await page.setViewportSize({ width: 360, height: 800 });
  await goTo(page, "Runs");

  const entry = page.getByRole("link", { name: "Add a coupon" });
  const [outer, age] = [await entry.boundingBox(), await entry.getByText(/just now|ago/).boundingBox()];
  expect(age.x + age.width).toBeLessThanOrEqual(outer.x + outer.width);

  await entry.click();
  await panel(page, "Journal").getByText("session.create.done").first().waitFor();
  const split = await page.evaluate(`[...document.querySelectorAll(".journal code")]
    .flatMap((code) => [...code.childNodes])
    .filter((part) => {
      const range = document.createRange();
      range.selectNode(part);
      return range.getClientRects().length > 1;
    })
    .map((part) => part.textContent)`);
  expect(split).toEqual([]);
});

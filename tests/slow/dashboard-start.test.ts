import { expect, it, onTestFinished } from "vitest";
import { panel, useBrowser } from "../dashboard/browser.ts";
import { eventually, gate, useRig } from "../rig/index.ts";
import { kill, processesOf } from "../rig/processes.ts";
import { obedient, plan } from "../rig/team.ts";

const rig = useRig();
const open = useBrowser();

it("starts and queues runs from the page in a project whose OpenCode is closed, with one in the background", async () => {
  const backgroundHosts = () => processesOf(rig.env, "host");
  onTestFinished(() => Promise.all(backgroundHosts().map(kill)));
  const project = await rig.project({ settings: { checks: ["node check.js"] } });
  const before = project.read("sum.js");
  const held = gate(plan);
  rig.script({ ...obedient, planner: [held] });
  await project.open();
  await eventually(() => rig.hub(), { what: "the hub that OpenCode starts" });
  const page = await open((await rig.cli(["dashboard"])).stdout.trim());
  page.setDefaultTimeout(150_000);
  await page.getByRole("link", { name: "Start a run" }).click();
  await page.getByText("It runs in the OpenCode that is open").waitFor();

  await rig.stopOpenCode();
  await page.getByText("No OpenCode is open").waitFor();
  await page.getByLabel("Task").fill("Fix the failing test.");
  await page.getByRole("button", { name: "Start now" }).click();
  await page.getByRole("heading", { name: "Fix the failing test." }).waitFor();
  await page.getByRole("link", { name: "Start a run" }).click();
  await page.getByLabel("Task").fill("And then this.");
  await page.getByRole("button", { name: "Add to the queue" }).click();
  await page.getByRole("button", { name: "Remove: And then this." }).click();
  expect(backgroundHosts()).toHaveLength(1);
  await page.getByRole("button", { name: "Really remove" }).press("Enter");
  await panel(page, "Finished").getByText("canceled").waitFor();

  held.open();
  await panel(page, "Finished").getByText("applied", { exact: true }).waitFor();
  expect(project.read("sum.js")).not.toBe(before);
  await eventually(() => backgroundHosts().length === 0, { what: "the OpenCode in the background to exit" });
});

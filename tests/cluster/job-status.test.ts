import { expect, test } from "vitest";
import { statusOfJob } from "../../src/cluster/job-status.ts";
import { RunStatus } from "../../src/contract/status.ts";

const workflow = { name: "solo", text: "" };
const data = {
  repository: "example.com/shop",
  commit: "a".repeat(40),
  task: "Fix it",
  workflow,
  land: "branch",
};
const statusOf = (row) =>
  statusOfJob({
    id: "run-0123456789ab",
    state: "waiting",
    data,
    addedAt: 0,
    finishedAt: 1,
    failure: null,
    ...row,
  });

test("what a worker has reported counts only while it has the job, and never ends the run", () => {
  const progress = { ...statusOf({}), status: "blocked" };

  expect(statusOf({ state: "active", progress }).status).toBe("blocked");
  expect(statusOf({ state: "waiting", progress }).nextStep).toContain("waits for a worker");
  expect(statusOf({ state: "active", progress: { ...progress, status: "completed" } }).status).toBe("ready");
});

test("a result that was published stands, even if a cancellation came at the same time", () => {
  const canceled = { ...data, canceledAt: 5 };
  const result = { ...statusOf({}), status: "completed", outcome: "on_branch" };

  expect(statusOf({ state: "completed", data: canceled, result }).outcome).toBe("on_branch");
  expect(RunStatus.parse(statusOf({ state: "completed", data: canceled })).outcome).toBe("canceled");
});

test("a run that ends without its worker says where that worker's work is", () => {
  const progress = { ...statusOf({}), remote: { ...statusOf({}).remote, worker: "ada" } };

  expect(statusOf({ state: "failed", failure: "Lost.", progress }).detail.report).toContain(
    "ada had done stays there",
  );
  expect(statusOf({ state: "failed", failure: "Refused." }).detail.report).not.toContain("stays");
});

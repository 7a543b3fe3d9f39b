import { expect, test } from "vitest";
import { withRemoteRuns } from "../../../src/relay/remote/handlers.ts";
import { Membership } from "../../../src/relay/remote/membership.ts";

const runId = "run-0123456789ab";

/** A hub whose clusters are named like their URLs. Each goes down as soon as it has stored a job. */
function hub() {
  const stored = [];
  const connect = async (name) => ({
    name,
    async submit(runId) {
      stored.push([name, runId]);
      return { runId, status: "queued" };
    },
    status: () => Promise.reject(new Error("The database is down.")),
    close: async () => {},
  });
  return { stored, ...withRemoteRuns({}, {}, new Membership(connect), { check() {} }) };
}

test("a job that was stored is acknowledged, whatever becomes of the database", async () => {
  const { cluster_join, cluster_submit } = hub();
  await cluster_join({ url: "ours" });

  expect(await cluster_submit({ runId, cluster: "ours" }, {})).toEqual({ runId, status: "queued" });
});

test("a job does not go to a cluster that another terminal has named meanwhile", async () => {
  const { cluster_join, cluster_submit, stored } = hub();
  await cluster_join({ url: "ours" });
  await cluster_join({ url: "theirs" });

  await expect(cluster_submit({ runId, cluster: "ours" }, {})).rejects.toThrow(/not submitted.*theirs.*ours/);
  expect(stored).toEqual([]);
});

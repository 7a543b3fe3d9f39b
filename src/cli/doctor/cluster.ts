import { plural } from "../../contract/text.ts";
import { version } from "../../contract/version.ts";
import { type Context, hubOf } from "../context.ts";
import { type Finding, ok, warning } from "./finding.ts";

/** Asks through the hub, as every command does. */
export async function checkCluster(context: Context): Promise<Finding> {
  const { parseAddress } = await import("../../cluster/address.ts");
  const { isExposed } = parseAddress(context.env.TEAM_RELAY_CLUSTER);
  const { cluster, workers } = await hubOf(context).call("cluster_workers", {});
  const total = (key: "running" | "concurrency"): number => workers.reduce((sum, each) => sum + each[key], 0);
  const summary = `${cluster} has ${plural(workers.length, "worker")}, with ${total("running")} of ${plural(total("concurrency"), "slot")} in use.`;
  const warnings = [
    workers.length === 0 && "Start one with `team-relay worker --repo <git URL>`.",
    ...workers.map(
      (each) => each.version !== version && `${each.name} runs ${each.version}, not ${version}.`,
    ),
    isExposed && "The connection is not encrypted: take sslmode=disable out of the URL.",
  ].filter(Boolean);
  return warnings.length === 0 ? ok(summary) : warning([summary, ...warnings].join(" "));
}

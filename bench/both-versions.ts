import { drivers } from "../tests/rig/drivers/index.ts";
import type { Finding, Row } from "./row.ts";
import { withScope } from "./stage/scope.ts";

/** Measures a row on each version of OpenCode in turn, whichever was asked for. */
export function onBothVersions(row: Row): Row {
  return async ({ samples }) => {
    const all: Finding[] = [];
    for (const driver of [drivers[2], drivers[1]]) {
      const findings = await withScope((scope) => row({ scope, driver, samples }));
      all.push(...findings.map((each) => ({ ...each, what: `OpenCode ${driver.version}: ${each.what}` })));
    }
    return all;
  };
}

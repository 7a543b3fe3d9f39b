import { probeSandbox } from "../../client/sandbox.ts";
import type { Context } from "../context.ts";
import { projectSettings } from "../opencode/plugin-config.ts";
import { type Finding, ok, warning } from "./finding.ts";

const RISK = "so workers, setup and checks could write to your checkout and read the hub's token";

export async function checkSandbox({ env, cwd }: Context): Promise<Finding> {
  if (isSwitchedOff({ env, cwd })) return warning(`The setting "sandbox" is "off", ${RISK}.`);
  const probe = await probeSandbox(env);
  if ("advice" in probe) return warning(`There is none, ${RISK}. ${probe.advice}`);
  return ok(`Workers' shells, setup and checks run under ${probe.command[0]}.`);
}

function isSwitchedOff({ env, cwd }: Pick<Context, "env" | "cwd">): boolean {
  try {
    return projectSettings(env, cwd).settings.sandbox === "off";
  } catch {
    // The line on the settings says what is wrong with them.
    return false;
  }
}

import { findHub, stopHub } from "../../client/hub/discovery.ts";
import { findHome } from "../../contract/home.ts";
import type { Context } from "../context.ts";

export async function stop({ env, out }: Context): Promise<void> {
  const home = findHome(env);
  const hub = await findHub(home);
  if (!hub) return out.text("No hub is running.");
  await stopHub(home, hub);
  out.text("The hub has stopped. An open OpenCode or the next command starts it again.");
}

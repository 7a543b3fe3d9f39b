import { z } from "zod";
import { ensureHub } from "../../client/hub/discovery.ts";
import { requestJson } from "../../client/hub/http.ts";
import { type Environment, findHome } from "../../contract/home.ts";
import type { Context } from "../context.ts";

const SignInCode = z.object({ code: z.string() });

export async function dashboard({ env, out, err }: Context, options: { open: boolean }): Promise<void> {
  const link = await signInLink(env);
  out.text(link);
  err.text("The link signs one browser in, once, within five minutes.");
  if (!options.open || !out.stream.isTTY) return;
  const { default: open } = await import("open");
  await open(link).catch(() => err.text("No browser could be started. Open the link yourself."));
}

/** Starts the hub if need be. The code is in the fragment, so a preview that fetches the link does not use it up. */
export async function signInLink(env: Environment): Promise<string> {
  const hub = await ensureHub(findHome(env), env);
  const { code } = SignInCode.parse(await requestJson(hub, "/dashboard/codes", { body: {} }));
  return `${hub.url}/#/sign-in/${code}`;
}

import type { Command } from "commander";
import { z } from "zod";
import { type Environment, findHome } from "../../contract/home.ts";
import { ensureHub } from "../../contract/hub/discovery.ts";
import { requestJson } from "../../contract/hub/http.ts";

const SignInCode = z.object({ code: z.string() });

export function registerDashboard(program: Command, env: Environment): void {
  program
    .command("dashboard")
    .description("open the live dashboard in a browser")
    .option("--no-open", "only print the sign-in link")
    .action(async (options: { open: boolean }) => {
      const link = await signInLink(env);
      console.log(link);
      console.error("The link signs one browser in, once, within five minutes.");
      if (options.open && process.stdout.isTTY) await openInBrowser(link);
    });
}

/** Starts the hub if need be. The code is in the fragment, so a preview that fetches the link does not use it up. */
export async function signInLink(env: Environment): Promise<string> {
  const hub = await ensureHub(findHome(env), env);
  const { code } = SignInCode.parse(await requestJson(hub, "/dashboard/codes", { body: {} }));
  return `${hub.url}/#/sign-in/${code}`;
}

async function openInBrowser(link: string): Promise<void> {
  const { default: open } = await import("open");
  await open(link).catch(() => console.error("No browser could be started. Open the link yourself."));
}

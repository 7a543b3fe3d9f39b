import type { Command } from "commander";
import type { Environment } from "../../contract/home.ts";
import { createHubClient } from "../../contract/hub/client.ts";

const person = { as: "person" } as const;

/** Adds `team-relay token` with `issue`, `list` and `revoke`. */
export function registerToken(program: Command, env: Environment): void {
  const hub = createHubClient(env);
  const token = program.command("token").description("issue, list and revoke tokens for A2A callers");

  token
    .command("issue <name>")
    .alias("create")
    .description("print a new token, which reaches only A2A and only its own tasks")
    .option("--json", "print JSON")
    .action(async (name: string, { json }: { json?: boolean }) => {
      const issued = await hub.call("token_issue", { name }, person);
      // The token alone goes to stdout, so that a script can take it.
      console.log(json ? JSON.stringify(issued) : issued.token);
      if (!json) console.error(`This is the token of ${issued.name}. It cannot be shown again.`);
    });

  token
    .command("list", { isDefault: true })
    .description("list the named tokens")
    .option("--json", "print JSON")
    .action(async ({ json }: { json?: boolean }) => {
      const listing = await hub.call("token_list", {}, person);
      const lines = listing.tokens.map(({ name, createdAt }) => `${name}\tissued ${createdAt}`);
      const none = "There are no named tokens. `team-relay token issue <name>` makes one.";
      console.log(json ? JSON.stringify(listing) : lines.join("\n") || none);
    });

  token
    .command("revoke <name>")
    .description("revoke a token, and end its streams and push notifications")
    .action(async (name: string) => {
      await hub.call("token_revoke", { name }, person);
      console.log(`The token of ${name} is revoked.`);
    });
}

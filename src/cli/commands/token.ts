import { type Context, hubOf } from "../context.ts";

export async function issueToken(
  context: Context,
  name: string,
  { json }: { json?: boolean },
): Promise<void> {
  const { out, err } = context;
  const issued = await hubOf(context).call("token_issue", { name });
  if (json) return out.json(issued);
  // The token alone goes to stdout, so that a script can take it.
  out.text(issued.token);
  err.text(`This is the token of ${issued.name}. It cannot be shown again.`);
}

export async function listTokens(context: Context, { json }: { json?: boolean }): Promise<void> {
  const { out } = context;
  const listing = await hubOf(context).call("token_list", {});
  if (json) return out.json(listing);
  const lines = listing.tokens.map(({ name, createdAt }) => `${name}\tissued ${createdAt}`);
  out.text(lines.join("\n") || "There are no named tokens. `team-relay token issue <name>` makes one.");
}

export async function revokeToken(context: Context, name: string): Promise<void> {
  await hubOf(context).call("token_revoke", { name });
  context.out.text(`The token of ${name} is revoked.`);
}

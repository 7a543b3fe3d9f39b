import { RelayError } from "../../contract/errors.ts";
import type { taskOperations } from "../../contract/operations/tasks.ts";
import { listed } from "../../contract/text.ts";
import type { Engine } from "../engine/engine.ts";
import type { Handlers } from "../services.ts";
import type { Db } from "../store/store.ts";
import { digestOf, newToken } from "./tokens.ts";

/** The caller that holds the token in hub.json. Every other is named after its token. */
export const OWNER = "owner";

export function maySee(caller: string, task: { caller: string }): boolean {
  return caller === OWNER || caller === task.caller;
}

/** `maySee`, as a filter on task rows. */
export function seenBy(caller: string): { caller?: string } {
  return caller === OWNER ? {} : { caller };
}

/** The journal stream that records who was given a token, and who lost it. */
export const TOKENS = "tokens";

/** The lookup is by digest, so its timing tells nothing about any token. */
export async function holderOf(db: Db, token: string): Promise<string | undefined> {
  return (await db.token.findUnique({ where: { digest: digestOf(token) } }))?.name;
}

type TokenOperations = Pick<typeof taskOperations, "token_issue" | "token_list" | "token_revoke">;

export function tokenHandlers(engine: Engine): Handlers<TokenOperations> {
  return {
    token_issue({ name }) {
      const token = newToken();
      // Not `transactOnce`: its receipt would hold the token in the clear.
      return engine.transact(async (tx) => {
        if (name === OWNER || (await tx.db.token.findUnique({ where: { name } })))
          throw new RelayError(
            "CONFLICT",
            `The name ${name} is taken. Choose another, or revoke its token first.`,
          );
        await tx.insert("token", { name, digest: digestOf(token), createdAt: tx.now });
        await tx.note(TOKENS, "token.issued", { name });
        return { name, token, createdAt: new Date(tx.now).toISOString() };
      });
    },

    async token_list() {
      const rows = await engine.store.db.token.findMany({ orderBy: { name: "asc" } });
      return {
        tokens: rows.map(({ name, createdAt }) => ({ name, createdAt: new Date(createdAt).toISOString() })),
      };
    },

    token_revoke: ({ name }) =>
      engine.transact(async (tx) => {
        const names = (await tx.db.token.findMany()).map((each) => each.name);
        if (!names.includes(name))
          throw new RelayError(
            "NOT_FOUND",
            `No token is named ${name}. There are: ${listed(names) || "none"}.`,
          );
        await tx.db.token.deleteMany({ where: { name } });
        await tx.db.webhook.deleteMany({ where: { caller: name } });
        await tx.note(TOKENS, "token.revoked", { name });
        return { name };
      }),
  };
}

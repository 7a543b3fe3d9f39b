import type { Prisma } from "../../../prisma/generated/client.ts";
import { upgradeEffect } from "../store/format.ts";
import type { Engine } from "./engine.ts";
import type { PendingEffect } from "./writes.ts";

/** Effects whose outcome is not committed yet, oldest first and in the current format. */
export async function readOutbox(
  { store }: Engine,
  where: Prisma.EffectWhereInput,
): Promise<(PendingEffect & { heldBy: string | null })[]> {
  const rows = await store.db.effect.findMany({ where, orderBy: { position: "asc" } });
  return rows.map(({ data, format, ...row }) => ({
    ...row,
    effect: upgradeEffect(JSON.parse(data), format),
  }));
}

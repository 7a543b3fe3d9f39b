import { randomInt } from "node:crypto";
import type { Unit } from "../engine/unit.ts";

/** Opens a run's group room and returns its code. */
export async function openTeamRoom(
  unit: Unit,
  { runId }: { runId: string; managerSessionID: string },
): Promise<string> {
  for (;;) {
    const code = String(randomInt(100_000, 1_000_000));
    if (await unit.db.room.findUnique({ where: { code } })) continue;
    await unit.db.room.createMany({ data: { code, kind: "group", runId, createdAt: unit.now } });
    return code;
  }
}

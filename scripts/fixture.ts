import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { version } from "../src/contract/version.ts";
import { inFlight } from "../tests/fixtures/in-flight.ts";
import { simulate } from "../tests/simulation/simulate.ts";
import type { World } from "../tests/simulation/world.ts";

// Stops a simulation while runs, room messages and tasks are under way, and keeps its database under this version.
// Every later version must open it and finish the work, so the folder of a released version is never made again.

const LATEST_MOMENT_MS = 15_000;
const folder = fileURLToPath(new URL(`../tests/fixtures/${version}`, import.meta.url));

async function isAllUnderWay({ disk: { owed }, store: { db } }: World) {
  const isAcknowledged =
    owed.runs.length === 1 &&
    owed.messages.length === inFlight.messages &&
    owed.tasks.length === inFlight.tasks + 1;
  if (!isAcknowledged) return false;
  const letters = (await db.effect.findMany()).map(({ data }) => JSON.parse(data).input.letter?.content);
  const kinds = letters.map((content) => content?.role ?? content?.kind);
  return ["implementer", "mail", "task"].every((kind) => kinds.includes(kind));
}

const stopWhen = async (world: World) => world.timeline.elapsed > LATEST_MOMENT_MS || isAllUnderWay(world);

for (let seed = 1; seed <= 200; seed++) {
  const world = await simulate({ ...inFlight, seed }, { stopWhen });
  if (world.referee.breach) throw new Error(world.referee.breach);
  if (!(await isAllUnderWay(world))) continue;
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  await world.store.db.$executeRaw`VACUUM INTO ${join(folder, "relay.sqlite")}`;
  // Not named .json, so that the formatter leaves it as it was written.
  writeFileSync(join(folder, "opencode.jsonl"), `${JSON.stringify(world.disk)}\n`);
  console.log(`Wrote ${folder} from seed ${seed}.`);
  process.exit(0);
}
throw new Error("In no seed were a run, a room message and a task under way at once.");

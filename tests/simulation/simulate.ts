import { setImmediate as nextTurn } from "node:timers/promises";
import { openStore, type Store } from "../../src/relay/store/store.ts";
import { audit, isFinished } from "./audit.ts";
import { type Disk, upgradeDisk } from "./disk.ts";
import type { Mutant } from "./mutants.ts";
import { seedIds } from "./random.ts";
import type { Scenario } from "./scenario.ts";
import { Users } from "./users.ts";
import { World } from "./world.ts";

const LOOK_EVERY_MS = 20_000;
const MOST_COMMITS = 900;
const PATIENCE_MS = 8 * 60 * 60_000;

interface Options {
  mutant?: Mutant;
  /** Instead of an empty store in memory. */
  store?: Store;
  /** Goes on from where an earlier simulation on that store was stopped. */
  disk?: Disk;
  /** Runs and tasks in that store which had failed or been canceled. The audit expects nothing of them. */
  unsuccessful?: string[];
  /** Called once the first OpenCode is open, before the first event. */
  onStart?(world: World): void;
  /** Asked after every event. Stops the simulation there, with no audit. */
  stopWhen?(world: World): Promise<boolean>;
}

/** Plays one scenario to its end. `referee.breach` of the result says what went wrong, if anything did. */
export async function simulate(scenario: Scenario, options: Options = {}) {
  const { mutant, store, disk, unsuccessful, onStart, stopWhen } = options;
  const world = new World(scenario, store ?? (await emptyStore()), disk && upgradeDisk(disk), mutant);
  const { referee, timeline } = world;
  // The first query loads Prisma's compiler, which takes real time.
  await world.store.db.actor.count();
  const restoreIds = seedIds(`${scenario.seed} ${world.disk.now}`);
  try {
    world.openOpenCode();
    onStart?.(world);
    if (scenario.bystander) world.outside.after(world.random.between(0, 10_000), () => world.openOpenCode());
    let finished = false;
    live(world, !disk).then(
      () => {
        finished = true;
      },
      (error) => referee.demand(false, `A request failed for good: ${error.stack}`),
    );
    while (!finished && !referee.breach) {
      referee.demand(timeline.step() && timeline.elapsed < PATIENCE_MS, "The work never finished.");
      referee.demand(referee.commits < MOST_COMMITS, "The work goes round in circles.");
      await comeToRest(world);
      if (await stopWhen?.(world)) return world;
    }
    Object.assign(world, { isOver: true, diskIsFull: false });
    if (!referee.breach) await audit(world, unsuccessful);
    return world;
  } finally {
    world.disk.now = timeline.now();
    restoreIds();
  }
}

async function live(world: World, isFresh: boolean) {
  const users = new Users(world);
  let hasAsked = !isFresh;
  const asking = isFresh && users.act().then(() => (hasAsked = true));
  const attending = (async () => {
    for (let waitMs = LOOK_EVERY_MS; ; ) {
      const before = world.referee.commits;
      await world.outside.sleep(waitMs);
      if (hasAsked && users.areContent && (await isFinished(world)) && world.hubs.current?.life.isAlive)
        return;
      await users.attend();
      waitMs = before === world.referee.commits ? Math.min(waitMs * 2, 600_000) : LOOK_EVERY_MS;
    }
  })();
  await Promise.all([asking, attending]);
}

/** Here the engine gathers work for two turns of the event loop at most, so three with no transaction mean rest. */
async function comeToRest({ hubs }: World) {
  for (let seen = -1; seen !== hubs.transactions || hubs.inTransaction > 0; ) {
    seen = hubs.inTransaction > 0 ? -1 : hubs.transactions;
    for (let turn = 0; turn < 3; turn++) await nextTurn();
  }
}

let shared: Store | undefined;

/** One store serves every seed, because a new client would compile all its queries again. */
async function emptyStore() {
  shared ??= await openStore(":memory:");
  const { db } = shared;
  const tables = await db.$queryRaw`SELECT name FROM sqlite_master WHERE type = 'table'`;
  for (const { name } of tables)
    if (!/migration/i.test(name)) await db.$executeRawUnsafe(`DELETE FROM "${name}"`);
  return shared;
}
